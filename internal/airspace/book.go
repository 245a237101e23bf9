package airspace

import (
	"crypto/rand"
	"errors"
	"slices"

	"github.com/google/uuid"

	"github.com/fleetline/fleetline/internal/airspace/episode"
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/receipt"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// book writes all that a commit consists of: the holds and corridor use, the route, the receipt with
// its episode reads, the vehicle's command and the event.
func (s *Service) book(tx Tx, caller scope.Caller, d *decision, retries int) (Route, error) {
	if d.finding.Verdict == Blocked {
		return Route{}, noSafeRoute(d.finding)
	}
	if s.ReceiptKey == nil {
		return Route{}, errors.New("this process has no receipt key, so it cannot commit routes")
	}
	// The clock is read after the sky, so a route is always stamped later than those that it saw.
	record := d.record(s.Now())
	// An extension holds only what is still ahead, but once overdue it blocks all of its path.
	record.Tiles = slices.Compact(slices.Sorted(slices.Values(slices.Concat(record.Tiles, geometry.Tiles(d.holds)))))
	route := &record.Route
	route.DueAt = record.Flight.LatestEnd()
	route.Overdue, route.RetryCount = false, &retries
	route.ReceiptID = uuid.NewString()
	eventType := "route.extended"
	if !d.extends() {
		route.State, eventType = Committed, "route.committed"
	}
	command := newCommand(Move, *route)
	route.CommandID = command.ID

	sources, err := d.sources()
	if err != nil {
		return Route{}, err
	}
	issued, err := d.receipt(caller, *route, sources)
	if err != nil {
		return Route{}, err
	}
	signed, err := issued.Sign(s.ReceiptKey)
	if err != nil {
		return Route{}, err
	}
	route.Token = signed.Token

	// The holds go first: if this attempt has lost a race, they are what fails.
	tx.PutHolds(caller.Tenant, route.RouteID, d.numberedHolds())
	if d.extends() {
		tx.LeaveCorridors(caller.Tenant, d.base)
	}
	tx.UseCorridors(caller.Tenant, route.RouteID, d.chosen.proof.CorridorSlots)

	booked := routeEvent(caller, eventType, *route)
	booked.Facts["receipt_id"], booked.Facts["receipt_sha256"], booked.Facts["command_id"] = route.ReceiptID, signed.ContentHash, command.ID
	if err := tx.PutCommand(command, booked); err != nil {
		return Route{}, err
	}
	if err := tx.PutRoute(record, booked); err != nil {
		return Route{}, err
	}
	return *route, tx.PutReceipt(ReceiptRecord{
		Signed: signed, ID: route.ReceiptID, Tenant: caller.Tenant, Project: route.Project, RouteID: route.RouteID,
		EventID: booked.ID, Sources: sources,
	}, issued.EpisodeReads)
}

func (d *decision) numberedHolds() []Hold {
	holds := make([]Hold, len(d.holds))
	for i, key := range d.holds {
		holds[i] = Hold{CellSlot: key, Seq: d.survey.HighestSeq[key] + 1}
	}
	return holds
}

func (d *decision) sources() (sources Sources, err error) {
	sources.Salt = rand.Text()
	for _, neighbour := range d.survey.Neighbours {
		sources.Neighbours = append(sources.Neighbours, Version{ID: neighbour.RouteID, Version: neighbour.Version})
		if neighbour.Overdue {
			sources.Overdue = append(sources.Overdue, neighbour.RouteID)
		}
	}
	sources.Policy, err = wire.Marshal(d.inForce.Policy)
	return sources, err
}

func (d *decision) receipt(caller scope.Caller, route Route, sources Sources) (receipt.Receipt, error) {
	evidence := receipt.Evidence{Policy: sources.Policy, Flight: d.chosen.flight, Sky: d.survey.Sky, Salt: sources.Salt}
	proof, err := receipt.NewProof(d.chosen.proof.Results, d.chosen.terms, evidence)
	return receipt.Receipt{
		Format: receipt.Format(), ID: route.ReceiptID, RouteID: route.RouteID, RouteVersion: route.Version,
		Extends: d.base.Route.ReceiptID,
		Tenant:  caller.Tenant, Project: caller.Project, Agent: caller.Agent, Region: route.Region,
		IssuedAt: route.UpdatedAt, RetryCount: *route.RetryCount,
		EpisodeReads: episodeReads(route.Finding),
		Decision: receipt.Decision{
			PolicyVersion: d.inForce.Version, Verdict: string(route.Verdict), Maneuver: route.Maneuver,
			Considered: attempted(route.Candidates), Providers: route.Providers,
		},
		Proof: proof,
		Grant: receipt.Grant{
			Trajectory: route.Trajectory, Volumes: route.Volumes,
			TimeUncertaintyS: route.TimeUncertaintyS, GeoidOffsetM: route.GeoidOffsetM,
			NotBefore: flight.Time(d.chosen.flight.StartMS() - d.chosen.flight.UncertaintyMS), NotAfter: route.DueAt,
			Holds: len(d.holds), CorridorSlots: d.chosen.proof.CorridorSlots, CommandID: route.CommandID,
		},
	}, err
}

// episodeReads says what part each recalled episode played. Only a maneuver has any.
func episodeReads(finding Finding) []episode.Read {
	var reads []episode.Read
	for _, memory := range finding.Memories {
		read := episode.Read{
			EpisodeID: memory.ID, Rank: memory.Rank, Similarity: memory.Similarity,
			ExactMatch: memory.ManeuverID == finding.Maneuver.ID,
		}
		if valueOr(finding.Maneuver.MemoryID, "") == memory.ID {
			read.CausalWeight = 1
		}
		reads = append(reads, read)
	}
	return reads
}

func attempted(candidates []Candidate) []receipt.Attempted {
	all := make([]receipt.Attempted, len(candidates))
	for i, candidate := range candidates {
		all[i].ID = candidate.ID
		for _, failure := range candidate.Failures {
			all[i].Failed = append(all[i].Failed, failure.Rule)
		}
	}
	return all
}
