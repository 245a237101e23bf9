package airspace

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/planner"
	"github.com/fleetline/fleetline/internal/airspace/policy"
	"github.com/fleetline/fleetline/internal/airspace/rules"
)

// option is one way to fly a proposal, with its proof.
type option struct {
	// maneuver is nil for the route as filed. Its delay is what it really adds.
	maneuver *policy.Maneuver
	// adjustment is set for the planner's way.
	adjustment *planner.Adjustment
	space      space
	flight     flight.Flight
	terms      rules.Terms
	proof      rules.Proof
}

func (o option) candidate() Candidate {
	candidate := Candidate{ID: AsFiled, Name: "as filed", Safe: o.proof.Safe(), Failures: o.proof.Failures()}
	if o.maneuver != nil {
		candidate.ID, candidate.Name, candidate.EnergyPct = o.maneuver.ID, o.maneuver.Name, o.maneuver.EnergyPct
	}
	if o.adjustment != nil {
		candidate.ID, candidate.Name = AsAdjusted, "within its flexibility"
	}
	return candidate
}

// decision is what one attempt at a transaction read and chose. Nothing in it outlives the
// attempt: a retry reads and proves everything again.
type decision struct {
	proposal
	tenant       string
	now          time.Time
	surroundings Surroundings
	// seen are the cell-slots that surroundings were read around.
	seen []geometry.CellSlot
	// wait is how much later than filed the maneuvers that are being tried set off.
	wait time.Duration
	// holdsMission is set once a bare line is wide enough for its mission, as any other way to fly it must then be.
	holdsMission bool

	// chosen is the filed route if nothing is safe. holds are what it needs.
	chosen  option
	holds   []geometry.CellSlot
	finding Finding
	draft   *EpisodeDraft
	// displaced are the routes that an emergency takes the space of. Its surroundings leave them out.
	displaced []RouteRecord
}

// decide chooses how to fly a proposal: as filed if that is clear, or else by the best other way.
func decide(ctx context.Context, from Reader, tenant string, p proposal, now time.Time, models *modelCalls) (d *decision, err error) {
	d = &decision{proposal: p, tenant: tenant, now: now}
	if err := d.readAroundFiled(ctx, from); err != nil {
		return nil, err
	}
	if d.filing.Vehicle, err = d.surroundings.Vehicle.complete(d.filing.Vehicle); err != nil {
		return nil, err
	}
	d.terms.Vehicle = d.filing.Vehicle
	if p.filing.Vehicle.Class == "" { // its profile gave the class, whose lesson has yet to be read
		if err := d.read(ctx, from, d.holds); err != nil {
			return nil, err
		}
	}
	if err := d.addClimbAndLanding(ctx, from); err != nil {
		return nil, err
	}
	learned, err := d.applyLesson(ctx, from)
	if err != nil {
		return nil, err
	}
	if err := d.widenForMission(ctx, from); err != nil {
		return nil, err
	}

	d.chosen = d.judge(option{space: d.fixed.then(d.open), flight: d.filed, terms: d.terms})
	d.finding = Finding{
		Verdict:    Clear,
		Overlaps:   d.chosen.proof.Overlaps(),
		Candidates: []Candidate{d.chosen.candidate()},
		Providers:  builtInProviders,
		Learned:    learned,

		HoldsMission: d.holdsMission,
	}
	closest := d.closestApproach()
	d.finding.Counterfactual.FiledClosestApproach = closest

	if d.chosen.proof.Safe() {
		d.finding.Counterfactual.WithoutMemory = new(AsFiled)
	} else {
		if err := d.findAnotherWay(ctx, from, models); err != nil {
			return nil, err
		}
		closest = d.closestApproach()
	}
	d.finding.Trajectory, d.finding.Volumes = d.chosen.space.waypoints, d.chosen.space.volumes
	d.finding.Changes = d.chosen.terms.Changes
	if d.extends() {
		d.finding.Changes = slices.Concat(d.base.Changes, d.finding.Changes)
		d.finding.Learned = cmp.Or(learned, d.base.Learned)
	}
	d.finding.Safety = d.safety(closest)
	return d, nil
}

func (d *decision) safety(closest *rules.Location) Safety {
	return Safety{
		Safe:            d.chosen.proof.Safe(),
		PolicyVersion:   d.surroundings.InForce.Version,
		Rules:           d.chosen.proof.Results,
		ClosestApproach: closest,
	}
}

func (d *decision) policy() policy.Policy {
	return d.surroundings.InForce.Policy
}

// readAroundFiled reads the policy, and the sky around the filed route. How far to read depends on
// the policy, so it reads as far as the default one asks, and again only if the tenant's differs.
func (d *decision) readAroundFiled(ctx context.Context, from SkyReader) (err error) {
	d.holds = d.defaultHolds
	if err := d.read(ctx, from, d.holds); err != nil {
		return err
	}
	if err := d.checkDeparture(d.policy(), d.now); err != nil {
		return err
	}
	if d.holds != nil && d.policy().ReachM() == policy.Default().ReachM() {
		return nil
	}
	if d.holds, err = d.holdsFor(d.filed, d.policy()); err != nil {
		return err
	}
	return d.read(ctx, from, d.holds)
}

func (d *decision) read(ctx context.Context, from SkyReader, around []geometry.CellSlot) (err error) {
	d.seen = around
	d.surroundings, err = d.look(ctx, from, around)
	return err
}

// readAlso adds the sky around a flight to what has been read.
func (d *decision) readAlso(ctx context.Context, from SkyReader, f flight.Flight) error {
	holds, err := d.holdsFor(f, d.policy())
	if err != nil {
		return err
	}
	both := geometry.NewCover(len(d.seen) + len(holds))
	for _, slot := range slices.Concat(d.seen, holds) {
		both.Add(slot)
	}
	if around := both.Sorted(); len(around) > len(d.seen) {
		return d.read(ctx, from, around)
	}
	return nil
}

func (d *decision) look(ctx context.Context, from SkyReader, around []geometry.CellSlot) (Surroundings, error) {
	query := SkyQuery{Around: around, Now: d.now, RouteID: d.base.ID}
	// What is known of the vehicle is only needed until the first proof.
	if d.chosen.proof.Results == nil {
		query.Project, query.VehicleID, query.Class = d.base.Project, d.filing.Vehicle.ID, d.filing.Vehicle.Class
	}
	seen, err := from.Surroundings(ctx, d.tenant, query)
	return seen, cmp.Or(err, checkTerrainSize(len(seen.Ground.Patches)))
}

func (d *decision) closestApproach() *rules.Location {
	return rules.ClosestApproach(d.caseOf(option{flight: d.terms.Ahead(d.chosen.flight), terms: d.terms}))
}

func (d *decision) caseOf(o option) rules.Case {
	return rules.Case{Policy: d.policy(), Terms: o.terms, Flight: o.flight, Sky: d.surroundings.Sky}
}

// judge gives an option its proof.
func (d *decision) judge(o option) option {
	o.proof = rules.Judge(d.caseOf(o))
	return o
}
