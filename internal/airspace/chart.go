package airspace

import (
	"context"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

const (
	chartSamples = 120
	// maxMarginShown hides how far away a route is once that no longer matters.
	maxMarginShown = 4
)

// SeparationChart is a receipt's separation over time. It is sampled, and is not the proof.
type SeparationChart struct {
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

// SeparationChart samples how far a receipt's trajectory keeps from the paths that it was proved against.
func (s *Service) SeparationChart(ctx context.Context, caller scope.Caller, id string) (SeparationChart, error) {
	if err := caller.Require(scope.Read); err != nil {
		return SeparationChart{}, err
	}
	record, issued, err := s.visibleReceipt(ctx, caller, id)
	if err != nil {
		return SeparationChart{}, err
	}
	evidence, err := s.evidence(ctx, record, issued)
	if err != nil {
		return SeparationChart{}, err
	}
	proved, err := evidence.Case(issued.Proof.Terms)
	if err != nil {
		return SeparationChart{}, err
	}
	chart := SeparationChart{HorizontalMinimumM: proved.Policy.HorizontalSeparationM, VerticalMinimumM: proved.Policy.VerticalSeparationM}
	path := proved.Flight.Path
	if path == nil {
		return chart, nil
	}
	var timesMS []int64
	for i := range int64(chartSamples + 1) {
		timesMS = append(timesMS, path.StartMS()+(path.EndMS()-path.StartMS())*i/chartSamples)
	}
	if closest := rules.ClosestApproach(proved); closest != nil {
		timesMS = append(timesMS, closest.Time.UnixMilli())
	}
	slices.Sort(timesMS)
	for _, timeMS := range slices.Compact(timesMS) {
		chart.Samples = append(chart.Samples, sample(caller, proved, path.At(timeMS)))
	}
	return chart, nil
}

func sample(caller scope.Caller, proved rules.Case, at geometry.Point) Sample {
	taken := Sample{Time: flight.Time(at.TimeMS), Margin: maxMarginShown}
	proved.Flight = flight.Flight{Path: geometry.Path{at, at}, UncertaintyMS: proved.Flight.UncertaintyMS}
	closest := rules.ClosestApproach(proved)
	if closest == nil {
		return taken
	}
	taken.Margin = min(flight.Round(closest.Margin(), 1), maxMarginShown)
	visible := func(n rules.Neighbour) bool { return n.RouteID == closest.RouteID && sees(caller, n.Project) }
	if slices.ContainsFunc(proved.Sky.Neighbours, visible) {
		taken.HorizontalM, taken.VerticalM = closest.HorizontalM, closest.VerticalM
	}
	return taken
}
