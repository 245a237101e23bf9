package airspace_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/episode"
	"github.com/fleetline/fleetline/internal/airspace/policy"
	"github.com/fleetline/fleetline/internal/app"
)

// scripted plays both models.
type scripted struct {
	embed func(airspace.Scenario) ([]float32, error)
	rank  func(context.Context) (airspace.Ranking, error)
}

func (*scripted) Space() string { return "scripted-space" }
func (*scripted) Name() string  { return "scripted-ranker" }

func (m *scripted) Embed(_ context.Context, scenario airspace.Scenario) ([]float32, error) {
	return m.embed(scenario)
}

func (m *scripted) Rank(ctx context.Context, _ airspace.Scenario, _ []episode.Recalled, _ []policy.Maneuver) (airspace.Ranking, error) {
	return m.rank(ctx)
}

func TestARankerOrdersOnlyWhatIsSafe(t *testing.T) {
	model, here := &scripted{}, site{10, 10}
	s := newSky(t, func(parts *app.Parts) { parts.Models = airspace.Models{Ranker: model, Deadline: 20 * time.Millisecond} })
	s.learn(merge("MEM-1", climb))
	s.book(s.kestrel, here.crossing(0, 100))
	answering := func(ids ...string) func(context.Context) (airspace.Ranking, error) {
		return func(context.Context) (airspace.Ranking, error) {
			return airspace.Ranking{ManeuverIDs: ids, Reason: "gusts aloft"}, nil
		}
	}

	for mention, rank := range map[string]func(context.Context) (airspace.Ranking, error){
		"MANEUVER-99": answering("MANEUVER-99"),
		descend:       answering(descend, right),
		"no maneuver": answering(),
		"throttled":   func(context.Context) (airspace.Ranking, error) { return airspace.Ranking{}, errors.New("throttled") },
		"in time": func(ctx context.Context) (airspace.Ranking, error) {
			<-ctx.Done()
			return airspace.Ranking{}, ctx.Err()
		},
	} {
		model.rank = rank
		route := s.plan(s.orbital, overGround(here.crossing(87, 100)))
		wantChoice(t, route, climb, "MEM-1")
		if route.Providers.Ranker == model.Name() || !strings.Contains(route.Providers.RankerFallback, mention) {
			t.Errorf("want a fallback that mentions %q, got %+v", mention, route.Providers)
		}
	}

	model.rank = answering(right, climb)
	route := s.book(s.orbital, overGround(here.crossing(87, 100)))
	wantChoice(t, route, right, "")
	if served := s.verifiedExport(route).Decision.Providers; served.Ranker != model.Name() || served.RankerReason != "gusts aloft" {
		t.Errorf("the receipt says %+v", served)
	}
}

func TestARankingIsDroppedIfItsEpisodeIsDisputedMeanwhile(t *testing.T) {
	model, here := &scripted{}, site{10, 10}
	s := newSky(t, func(parts *app.Parts) { parts.Models.Ranker = model })
	s.learn(merge("MEM-1", climb))
	s.book(s.kestrel, here.crossing(0, 100))
	model.rank = func(context.Context) (airspace.Ranking, error) {
		if open := s.count("pg_stat_activity WHERE datname = current_database() AND state LIKE 'idle in%'"); open != 0 {
			t.Errorf("the model was called with %d transactions open", open)
		}
		s.review("second", "MEM-1", episode.Rejected)
		return airspace.Ranking{ManeuverIDs: []string{climb}}, nil
	}
	wantChoice(t, s.book(s.orbital, overGround(here.crossing(87, 100))), hold, "")
}

func TestAnEmbedderHasASpaceOfItsOwn(t *testing.T) {
	model, here := &scripted{}, site{10, 10}
	s := newSky(t, func(parts *app.Parts) { parts.Models.Embedder = model })
	alike, wider, headOn := merge("ALIKE", climb), merge("WIDER", right), merge("HEAD-ON", hold)
	wider.Encounter.MergeAngleDeg, headOn.Encounter.MergeAngleDeg = 110, 179
	s.learn(alike)
	s.learn(wider)
	s.learn(headOn)
	s.book(s.kestrel, here.crossing(0, 100))

	// This model finds only the angle of 85° unlike the rest. The head-on episode still guides nothing.
	model.embed = func(scenario airspace.Scenario) ([]float32, error) {
		if scenario.Encounter.MergeAngleDeg == 85 {
			return []float32{0, 1}, nil
		}
		return []float32{1, 0}, nil
	}
	route := s.plan(s.orbital, overGround(here.crossing(87, 100)))
	wantChoice(t, route, right, "WIDER")
	if route.Providers.Embedder != model.Space() {
		t.Errorf("served by %+v", route.Providers)
	}

	model.embed = func(airspace.Scenario) ([]float32, error) { return []float32{0, 0}, nil }
	route = s.plan(s.orbital, overGround(here.crossing(87, 100)))
	wantChoice(t, route, climb, "ALIKE")
	if route.Providers.Embedder != episode.FeatureSpace || route.Providers.EmbedderFallback == "" {
		t.Errorf("served by %+v", route.Providers)
	}
}
