package airspace

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/episode"
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/maneuver"
	"github.com/fleetline/fleetline/internal/airspace/policy"
	"github.com/fleetline/fleetline/internal/airspace/receipt"
	"github.com/fleetline/fleetline/internal/airspace/rules"
)

const (
	recallLimit = 3
	// maxSurveyed bounds the wider reads for maneuvers and later departures.
	maxSurveyed = 4 * flight.MaxHolds
)

// option is one trajectory with its proof.
type option struct {
	// maneuver is nil for the route as filed.
	maneuver   *policy.Maneuver
	trajectory []flight.Waypoint
	flight     flight.Flight
	terms      rules.Terms
	proof      rules.Proof
}

func (o option) candidate() Candidate {
	candidate := Candidate{ID: AsFiled, Name: "as filed", Safe: o.proof.Safe(), Failures: o.proof.Failures()}
	if o.maneuver != nil {
		candidate.ID, candidate.Name, candidate.EnergyPct = o.maneuver.ID, o.maneuver.Name, o.maneuver.EnergyPct
	}
	return candidate
}

// decision is one attempt's reading of the sky and what it chose. Nothing in it outlives the
// attempt: a retry reads and proves everything again.
type decision struct {
	proposal
	tenant  string
	now     time.Time
	inForce PolicyInForce
	survey  Survey

	// chosen is the filed route if nothing is safe. holds are what it needs.
	chosen  option
	holds   []geometry.CellSlot
	finding Finding
	lesson  *Lesson
}

// decide chooses how to fly a proposal: as filed if that is clear, or else by the best safe maneuver.
func decide(ctx context.Context, sky Reader, tenant string, p proposal, now time.Time, counsel *counsel) (d *decision, err error) {
	d = &decision{proposal: p.withUsualHolds(), tenant: tenant, now: now}
	if err := d.look(ctx, sky); err != nil {
		return nil, err
	}
	filed := d.judge(nil, slices.Concat(p.booked, p.open), p.filed)
	d.chosen = filed
	d.finding = Finding{
		Verdict:    Clear,
		Overlaps:   filed.proof.Overlaps(),
		Candidates: []Candidate{filed.candidate()},
		Providers:  builtInProviders,
	}
	d.finding.Counterfactual.FiledClosestApproach = d.closestApproach()

	if filed.proof.Safe() {
		d.finding.Counterfactual.WithoutMemory = new(AsFiled)
	} else if err := d.yield(ctx, sky, counsel); err != nil {
		return nil, err
	}
	d.finding.Trajectory = d.chosen.trajectory
	d.finding.Safety = Safety{
		Safe:            d.chosen.proof.Safe(),
		PolicyVersion:   d.inForce.Version,
		Rules:           d.chosen.proof.Results,
		ClosestApproach: d.closestApproach(),
	}
	return d, nil
}

// look reads the policy, and the sky around the filed route. How far to look depends on the policy,
// but most keep the default separation, and for them one round trip does both.
func (d *decision) look(ctx context.Context, sky Reader) (err error) {
	holds := d.usual()
	if d.survey, err = sky.Survey(ctx, d.tenant, holds, d.base.Route.RouteID, d.now); err != nil {
		return err
	}
	d.inForce, d.holds = d.survey.InForce, holds
	under := d.inForce.Policy
	if err := d.checkDeparture(under, d.now); err != nil {
		return err
	}
	if holds != nil && under.HorizontalSeparationM == policy.Default().HorizontalSeparationM {
		return nil
	}
	if d.holds, err = d.proposal.holds(d.filed, under); err == nil {
		d.survey, err = sky.Survey(ctx, d.tenant, d.holds, d.base.Route.RouteID, d.now)
	}
	return err
}

func (d *decision) closestApproach() *rules.Location {
	return rules.ClosestApproach(d.inForce.Policy, d.terms.Ahead(d.chosen.flight), d.survey.Neighbours)
}

func (d *decision) judge(m *policy.Maneuver, trajectory []flight.Waypoint, f flight.Flight) option {
	terms := d.terms
	if m != nil {
		terms.DelayS, terms.EnergyPct = m.DelayS, flight.Round(terms.EnergyPct+m.EnergyPct, 6)
	}
	return option{maneuver: m, trajectory: trajectory, flight: f, terms: terms, proof: rules.Judge(rules.Case{Policy: d.inForce.Policy, Terms: terms, Flight: f, Sky: d.survey.Sky})}
}

// yield finds another way for a route that cannot fly as filed, or else finds it blocked.
func (d *decision) yield(ctx context.Context, sky Reader, counsel *counsel) (err error) {
	scenario := d.scenario()
	safe, err := d.tryManeuvers(ctx, sky)
	if err != nil {
		return err
	}
	var preferred []string
	if scenario != nil && d.filing.UseMemory {
		if preferred, err = d.remember(ctx, sky, *scenario, safe, counsel); err != nil {
			return err
		}
	}
	if len(safe) == 0 {
		d.finding.Verdict = Blocked
		return d.findLaterDeparture(ctx, sky)
	}
	d.finding.Counterfactual.WithoutMemory = &safe[0].maneuver.ID
	d.choose(safe, preferred)
	if scenario != nil {
		d.lesson = &Lesson{
			Encounter: scenario.Encounter, Choice: *d.finding.Maneuver,
			Considered: d.finding.Candidates, Overlap: d.finding.Overlaps[0],
		}
	}
	d.holds, err = d.proposal.holds(d.chosen.flight, d.inForce.Policy)
	return err
}

// tryManeuvers judges every maneuver of the policy, and returns the safe ones, cheapest first.
func (d *decision) tryManeuvers(ctx context.Context, sky Reader) (safe []option, err error) {
	if !d.filing.AllowManeuvers || len(d.open) == 0 {
		return nil, nil
	}
	under := d.inForce.Policy
	obstructions := d.chosen.proof.Obstructions(flight.Flight{Path: flight.PathThrough(d.open), UncertaintyMS: d.filed.UncertaintyMS})
	if len(obstructions) == 0 {
		return nil, nil
	}
	// One wider read serves every candidate.
	var reach flight.Reach
	for _, m := range under.Maneuvers {
		reach.HorizontalM = max(reach.HorizontalM, under.HorizontalSeparationM+math.Abs(m.RightM)+1)
		reach.DelayMS = max(reach.DelayMS, flight.Milliseconds(m.DelayS))
	}
	if surveyed, err := d.widenSurvey(ctx, sky, reach); !surveyed {
		return nil, err
	}
	for _, m := range under.Maneuvers {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		tried := d.place(m, obstructions)
		d.finding.Candidates = append(d.finding.Candidates, tried.candidate())
		if tried.proof.Safe() {
			safe = append(safe, tried)
		}
	}
	slices.SortStableFunc(safe, func(a, b option) int { return cmp.Compare(a.maneuver.EnergyPct, b.maneuver.EnergyPct) })
	return safe, nil
}

// place gives the first safe placement of a maneuver, or the first of all if none is safe.
func (d *decision) place(m policy.Maneuver, obstructions []rules.Window) (first option) {
	for i, placement := range maneuver.Placements(d.open, m, d.inForce.Policy, obstructions) {
		trajectory := slices.Concat(d.booked, placement)
		tried := d.judge(&m, trajectory, flight.Flight{Path: flight.PathThrough(trajectory), UncertaintyMS: d.filed.UncertaintyMS})
		if tried.proof.Safe() {
			return tried
		}
		if i == 0 {
			first = tried
		}
	}
	return first
}

// widenSurvey reads the sky within reach of the filed route, unless that is too much to read.
func (d *decision) widenSurvey(ctx context.Context, sky Reader, reach flight.Reach) (surveyed bool, err error) {
	around, within := d.around(d.filed, reach, maxSurveyed)
	if !within {
		return false, nil
	}
	d.survey, err = sky.Survey(ctx, d.tenant, around, d.base.Route.RouteID, d.now)
	return err == nil, err
}

// remember recalls the episodes most like the scenario, and returns maneuver ids in the order that
// they, or a model that has read them, prefer.
func (d *decision) remember(ctx context.Context, sky Reader, scenario Scenario, safe []option, counsel *counsel) (preferred []string, err error) {
	var maneuvers []policy.Maneuver
	for _, o := range safe {
		maneuvers = append(maneuvers, *o.maneuver)
	}
	advice, err := counsel.on(scenario, maneuvers)
	if err != nil {
		return nil, err
	}
	if d.finding.Memories, err = sky.Recall(ctx, d.tenant, scenario, advice.vector, recallLimit); err != nil {
		return nil, err
	}
	preferred, d.finding.Providers = advice.order(d.finding.Memories)
	return preferred, nil
}

// choose takes the first preferred maneuver that is safe, or else the cheapest.
func (d *decision) choose(safe []option, preferred []string) {
	d.chosen = safe[0]
	for _, id := range preferred {
		if i := slices.IndexFunc(safe, func(o option) bool { return o.maneuver.ID == id }); i >= 0 {
			d.chosen = safe[i]
			break
		}
	}
	d.finding.Verdict = Maneuvered
	d.finding.Maneuver = &receipt.Choice{Maneuver: *d.chosen.maneuver}
	flewIt := func(memory episode.Recalled) bool { return memory.ManeuverID == d.chosen.maneuver.ID }
	if i := slices.IndexFunc(d.finding.Memories, flewIt); i >= 0 {
		d.finding.Maneuver.MemoryID = &d.finding.Memories[i].ID
	}
}

func (d *decision) findLaterDeparture(ctx context.Context, sky Reader) error {
	if d.extends() {
		return nil
	}
	reach := flight.Reach{HorizontalM: d.inForce.Policy.HorizontalSeparationM, DelayMS: rules.DepartureSearch.Milliseconds()}
	if surveyed, err := d.widenSurvey(ctx, sky, reach); !surveyed {
		return err
	}
	d.finding.EarliestDeparture, _ = rules.EarliestDeparture(rules.Case{Policy: d.inForce.Policy, Terms: d.terms, Flight: d.filed, Sky: d.survey.Sky})
	return nil
}
