package airspace

import (
	"context"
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
// its episode reads, the vehicle's command, the event, and the pre-emption of what it displaces.
func (s *Service) book(ctx context.Context, tx Tx, caller scope.Caller, d *decision, retries int) (RouteRecord, error) {
	if !d.chosen.proof.Safe() {
		return RouteRecord{}, noSafeRoute(d.finding)
	}
	if s.ReceiptKey == nil {
		return RouteRecord{}, errors.New("this process has no receipt key, so it cannot commit routes")
	}
	// The clock is read after the sky, so a route is always stamped later than those that it saw.
	route := d.record(s.Now())
	// An extension holds only what is still ahead, but once overdue it blocks all of its path.
	route.Tiles = slices.Compact(slices.Sorted(slices.Values(slices.Concat(route.Tiles, geometry.Tiles(d.holds)))))
	route.DueAt, route.Uncleared = route.bookedUntil(), false
	route.Overdue, route.RetryCount, route.Warned, route.Leaving = false, &retries, nil, d.terms.Leaving
	route.ReceiptID = uuid.NewString()
	eventType := "route.extended"
	if !d.extends() {
		route.State, eventType = Committed, "route.committed"
	} else if d.replacing != "" {
		route.ReplacedAt, eventType = route.Version, d.replacing
	}
	command := newCommand(Move, route)
	route.CommandID = command.ID

	refs, err := d.evidenceRefs()
	if err != nil {
		return RouteRecord{}, err
	}
	issued, err := d.receipt(caller, route, refs)
	if err != nil {
		return RouteRecord{}, err
	}
	signed, err := issued.Sign(s.ReceiptKey)
	if err != nil {
		return RouteRecord{}, err
	}
	route.Token = signed.Token

	// The holds go first: if this attempt has lost a race, they are what fails.
	tx.PutHolds(caller.Tenant, route.ID, d.numberedHolds())
	if d.extends() {
		tx.LeaveCorridors(caller.Tenant, d.base)
	}
	for _, displaced := range d.displaced {
		tx.LeaveCorridors(caller.Tenant, displaced)
	}
	tx.UseCorridors(caller.Tenant, route.ID, d.chosen.proof.CorridorSlots)

	booked := routeEvent(caller, eventType, route)
	booked.Facts["receipt_id"], booked.Facts["receipt_sha256"], booked.Facts["command_id"] = route.ReceiptID, signed.ContentHash, command.ID
	if route.Priority == Emergency {
		booked.Facts["priority"], booked.Facts["reason"], booked.Facts["preempts"] = route.Priority, route.Reason, route.Preempts
	}
	if err := tx.PutCommand(command, booked); err != nil {
		return RouteRecord{}, err
	}
	if err := tx.PutRoute(route, booked); err != nil {
		return RouteRecord{}, err
	}
	err = tx.PutReceipt(ReceiptRecord{
		Signed: signed, ID: route.ReceiptID, Tenant: caller.Tenant, Project: route.Project, RouteID: route.ID,
		EventID: booked.ID, Evidence: refs,
	}, issued.EpisodeReads)
	if err != nil {
		return RouteRecord{}, err
	}
	return route, s.preempt(ctx, tx, caller.Tenant, d.displaced, route)
}

func (d *decision) numberedHolds() []Hold {
	holds := make([]Hold, len(d.holds))
	for i, key := range d.holds {
		holds[i] = Hold{CellSlot: key, Seq: d.surroundings.HighestSeq[key] + 1}
	}
	return holds
}

func (d *decision) evidenceRefs() (refs EvidenceRefs, err error) {
	refs.Salt = rand.Text()
	for _, neighbour := range d.surroundings.Neighbours {
		refs.Neighbours = append(refs.Neighbours, Version{ID: neighbour.RouteID, Version: neighbour.Version})
		if neighbour.Overdue {
			refs.Overdue = append(refs.Overdue, neighbour.RouteID)
		}
	}
	if len(d.surroundings.Ground.Patches) > 0 {
		refs.TerrainBlocks = d.surroundings.Blocks
	}
	refs.Policy, err = wire.Marshal(d.policy())
	return refs, err
}

func (d *decision) receipt(caller scope.Caller, route RouteRecord, refs EvidenceRefs) (receipt.Receipt, error) {
	evidence := receipt.Evidence{Policy: refs.Policy, Flight: d.chosen.flight, Sky: d.surroundings.Sky, Ground: d.surroundings.Ground, Salt: refs.Salt}
	proof, err := receipt.NewProof(d.chosen.proof.Results, d.chosen.terms, evidence)
	extends, replaces := d.base.ReceiptID, ""
	if d.replacing != "" {
		extends, replaces = replaces, extends
	}
	return receipt.Receipt{
		Format: receipt.Format(), ID: route.ReceiptID, RouteID: route.ID, RouteVersion: route.Version,
		Extends: extends, Replaces: replaces,
		Tenant: caller.Tenant, Project: caller.Project, Agent: caller.Agent, Region: route.Region,
		IssuedAt: route.UpdatedAt, RetryCount: *route.RetryCount,
		EpisodeReads: episodeReads(route.Finding),
		Decision: receipt.Decision{
			PolicyVersion: d.surroundings.InForce.Version, Verdict: string(route.Verdict), Maneuver: route.Maneuver, Adjustment: route.Adjustment,
			Considered: attempted(route.Candidates), Providers: route.Providers, Learned: route.Learned,
			EmergencyReason: route.Reason, Preempts: route.Preempts,
		},
		Proof: proof,
		Grant: receipt.Grant{
			Trajectory: route.Trajectory, Volumes: route.Volumes,
			TimeUncertaintyS: route.TimeUncertaintyS, GeoidOffsetM: route.GeoidOffsetM,
			NotBefore: flight.Time(d.chosen.flight.EarliestMS()), NotAfter: route.Flight.LatestEnd(),
			Holds: len(d.holds), CorridorSlots: d.chosen.proof.CorridorSlots, CommandID: route.CommandID,
		},
	}, err
}

// episodeReads says what part each recalled episode played.
func episodeReads(finding Finding) []episode.Read {
	var reads []episode.Read
	flown := valueOr(finding.Maneuver, receipt.Choice{})
	for _, memory := range finding.Memories {
		read := episode.Read{
			EpisodeID: memory.ID, Rank: memory.Rank, Similarity: memory.Similarity,
			ExactMatch: memory.ManeuverID == flown.ID,
		}
		if valueOr(flown.MemoryID, "") == memory.ID {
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
		if candidate.PutLast != nil {
			all[i].PutLastBy = candidate.PutLast.EpisodeID
		}
		for _, failure := range candidate.Failures {
			all[i].Failed = append(all[i].Failed, failure.Rule)
		}
	}
	return all
}
