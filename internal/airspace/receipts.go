package airspace

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/receipt"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// Receipt returns one of the project's receipts, with what the feed has added to it.
func (s *Service) Receipt(ctx context.Context, caller scope.Caller, id string) (receipt.Reply, error) {
	if err := caller.Require(scope.Read); err != nil {
		return receipt.Reply{}, err
	}
	record, _, err := s.visibleReceipt(ctx, caller, id)
	if err != nil {
		return receipt.Reply{}, err
	}
	status, err := s.Ledger.ReceiptStatus(ctx, record.Tenant, record.EventID, record.ID)
	return receipt.Reply{Signed: record.Signed, Status: status}, err
}

// Export gives an auditor a receipt with all that is needed to prove it again with no server.
func (s *Service) Export(ctx context.Context, caller scope.Caller, id string) (export receipt.Export, err error) {
	if err := caller.Require(scope.Audit); err != nil {
		return export, err
	}
	record, issued, err := s.visibleReceipt(ctx, caller, id)
	if err != nil {
		return export, err
	}
	export.Signed = record.Signed
	if export.Evidence, err = s.evidence(ctx, record, issued); err != nil {
		return export, err
	}
	// The proof is read first, so that the status cannot be from before the sealing that it proves.
	if export.Inclusion, err = s.Ledger.Proof(ctx, record.Tenant, record.EventID); err != nil {
		return export, err
	}
	export.Status, err = s.Ledger.ReceiptStatus(ctx, record.Tenant, record.EventID, record.ID)
	return export, err
}

func (s *Service) visibleReceipt(ctx context.Context, caller scope.Caller, id string) (record ReceiptRecord, issued receipt.Receipt, err error) {
	found, err := s.Store.Receipt(ctx, caller.Tenant, id)
	if err != nil {
		return record, issued, err
	}
	if found == nil || !sees(caller, found.Project) {
		return record, issued, fault.Missing("receipt %q", id)
	}
	if err := wire.Unmarshal(found.Receipt, &issued); err != nil {
		return record, issued, fmt.Errorf("read receipt %s: %w", id, err)
	}
	return *found, issued, nil
}

// evidence gathers the stored versions that a receipt cites.
func (s *Service) evidence(ctx context.Context, record ReceiptRecord, issued receipt.Receipt) (*receipt.Evidence, error) {
	evidence := &receipt.Evidence{Policy: record.Sources.Policy, Salt: record.Sources.Salt}
	evidence.CorridorUse = issued.Proof.CorridorUse

	own := Version{ID: issued.RouteID, Version: issued.RouteVersion}
	routes, err := s.Store.RouteVersions(ctx, record.Tenant, append(record.Sources.Neighbours, own))
	if err != nil {
		return nil, err
	}
	for _, route := range routes {
		if route.Route.RouteID == own.ID {
			evidence.Flight = route.Flight
			continue
		}
		neighbour := route.Neighbour()
		neighbour.Overdue = slices.Contains(record.Sources.Overdue, neighbour.RouteID)
		evidence.Neighbours = append(evidence.Neighbours, neighbour)
	}

	var cited []Version
	for _, structure := range issued.Proof.Structures {
		cited = append(cited, Version{ID: structure.ID, Version: structure.Version})
	}
	structures, err := s.Store.StructureVersions(ctx, record.Tenant, cited)
	for _, structure := range structures {
		evidence.Structures = append(evidence.Structures, structure.Placed)
	}
	return evidence, err
}

const (
	profileSamples = 120
	// maxMarginShown hides how far away a route is once that no longer matters.
	maxMarginShown = 4
)

// Profile is a receipt's separation over time, for a chart. It is sampled, and is not the proof.
type Profile struct {
	HorizontalMinimumM float64  `json:"horizontal_minimum_m"`
	VerticalMinimumM   float64  `json:"vertical_minimum_m"`
	Samples            []Sample `json:"samples"`
}

// Sample is the separation from the nearest neighbour's path at an instant.
type Sample struct {
	Time   time.Time `json:"time"`
	Margin float64   `json:"margin" doc:"The greater of the two distances as a multiple of its minimum, up to 4. One is the limit."`
	// The distances are given only where the caller may see that neighbour.
	HorizontalM *float64 `json:"horizontal_m,omitzero"`
	VerticalM   *float64 `json:"vertical_m,omitzero"`
}

// Profile samples how far a receipt's trajectory keeps from the paths that it was proved against.
func (s *Service) Profile(ctx context.Context, caller scope.Caller, id string) (Profile, error) {
	if err := caller.Require(scope.Read); err != nil {
		return Profile{}, err
	}
	record, issued, err := s.visibleReceipt(ctx, caller, id)
	if err != nil {
		return Profile{}, err
	}
	evidence, err := s.evidence(ctx, record, issued)
	if err != nil {
		return Profile{}, err
	}
	proved, err := evidence.Case(issued.Proof.Terms)
	if err != nil {
		return Profile{}, err
	}
	profile := Profile{HorizontalMinimumM: proved.Policy.HorizontalSeparationM, VerticalMinimumM: proved.Policy.VerticalSeparationM}
	path := proved.Flight.Path
	if path == nil {
		return profile, nil
	}
	var timesMS []int64
	for i := range int64(profileSamples + 1) {
		timesMS = append(timesMS, path.StartMS()+(path.EndMS()-path.StartMS())*i/profileSamples)
	}
	if closest := rules.ClosestApproach(proved.Policy, proved.Flight, proved.Sky.Neighbours); closest != nil {
		timesMS = append(timesMS, closest.Time.UnixMilli())
	}
	slices.Sort(timesMS)
	for _, timeMS := range slices.Compact(timesMS) {
		profile.Samples = append(profile.Samples, sample(caller, proved, path.At(timeMS)))
	}
	return profile, nil
}

func sample(caller scope.Caller, proved rules.Case, at geometry.Point) Sample {
	taken := Sample{Time: flight.Time(at.TimeMS), Margin: maxMarginShown}
	instant := flight.Flight{Path: geometry.Path{at, at}, UncertaintyMS: proved.Flight.UncertaintyMS}
	closest := rules.ClosestApproach(proved.Policy, instant, proved.Sky.Neighbours)
	if closest == nil {
		return taken
	}
	taken.Margin = min(flight.Round(rules.Margin(proved.Policy, closest.Approach()), 1), maxMarginShown)
	visible := func(n rules.Neighbour) bool { return n.RouteID == closest.RouteID && sees(caller, n.Project) }
	if slices.ContainsFunc(proved.Sky.Neighbours, visible) {
		taken.HorizontalM, taken.VerticalM = closest.HorizontalM, closest.VerticalM
	}
	return taken
}

// Policy returns the policy in force.
func (s *Service) Policy(ctx context.Context, caller scope.Caller) (PolicyInForce, error) {
	if err := caller.Require(scope.Read); err != nil {
		return PolicyInForce{}, err
	}
	return s.Store.Policy(ctx, caller.Tenant)
}
