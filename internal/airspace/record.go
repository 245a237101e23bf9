package airspace

import (
	"time"

	"github.com/fleetline/fleetline/internal/airspace/episode"
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/receipt"
	"github.com/fleetline/fleetline/internal/airspace/rules"
)

// RouteRecord is one version of a route, as the service works with it. The store keeps it in a
// format of its own, and callers see it as a Route.
type RouteRecord struct {
	ID      string
	Version int64
	State   State
	Overdue bool
	Project string
	Agent   string
	Filing
	Finding
	Amendments

	ReceiptID    string
	Token        string
	RetryCount   *int
	CommandID    string
	EpisodeID    string
	CancelReason string
	DueAt        time.Time
	UpdatedAt    time.Time

	Flight flight.Flight
	// EnergyPct is what all its maneuvers use, over every extension.
	EnergyPct float64
	// Draft is its latest maneuver. The encounter tells of another route, so no reply shows it.
	Draft *EpisodeDraft
	// Tiles are the large cells by which it is found once the times of its holds have passed.
	Tiles []int64
	// ReplacedAt is the version that last moved or diverted it. The receipts of earlier ones are revoked.
	ReplacedAt int64
	// Warned has the keys of the barriers that its operator has been told of.
	Warned []string
	// Stray is where the vehicle may soon be, while it is off its booking.
	Stray *geometry.Prism
}

// isLive reports whether others must keep clear of the route.
func (r RouteRecord) isLive() bool {
	return r.State == Committed || r.State == Active
}

// isWithdrawn reports whether the route was given up before it flew.
func (r RouteRecord) isWithdrawn() bool {
	return r.State == Cancelled || r.State == Preempted
}

// EpisodeDraft is what a route keeps of a maneuver, until its outcome is filed as an episode.
type EpisodeDraft struct {
	Encounter  episode.Encounter `json:"encounter"`
	Choice     receipt.Choice    `json:"choice"`
	Considered []Candidate       `json:"considered"`
	Overlap    rules.Location    `json:"overlap"`
}

// Neighbour is the route as other routes are judged against it.
func (r RouteRecord) Neighbour() rules.Neighbour {
	return rules.Neighbour{
		RouteID: r.ID, Version: r.Version, Project: r.Project,
		VehicleID: r.Vehicle.ID, BatteryPct: r.Vehicle.BatteryPct, Flight: r.blocked(), Nonconforming: r.Straying(),
	}
}

// at applies the passing of time, so that no answer waits for a sweep.
func (r RouteRecord) at(now time.Time) RouteRecord {
	if now.After(r.DueAt) {
		switch r.State {
		case Planned, Committed:
			r.State = Expired
		case Active:
			r.Overdue = true
		}
	}
	return r
}

// next is the version that follows this one.
func (r RouteRecord) next(now time.Time) RouteRecord {
	r.Version, r.UpdatedAt = r.Version+1, now
	return r
}

func (r RouteRecord) reply() Route {
	return Route{
		RouteID: r.ID, Version: r.Version, State: r.State, Overdue: r.Overdue, Project: r.Project, Agent: r.Agent,
		Filing: r.Filing, Finding: r.Finding, Amendments: r.Amendments, Following: r.following(),
		ReceiptID: r.ReceiptID, Token: r.Token, RetryCount: r.RetryCount, CommandID: r.CommandID,
		EpisodeID: r.EpisodeID, CancelReason: r.CancelReason, DueAt: r.DueAt, UpdatedAt: r.UpdatedAt,
	}
}
