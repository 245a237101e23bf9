package planner

import (
	"context"
	"math"
	"reflect"
	"slices"
	"sort"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/maneuver"
	"github.com/fleetline/fleetline/internal/airspace/rules"
)

// detour is what the search has learned of the zones in the way.
type detour struct {
	areas []geometry.Area
	// distanceMM is how far the line must keep from them.
	distanceMM int64
}

// learn adds the zones and reserved volumes that a flight meets, and reports whether that calls for another detour.
func (d *detour) learn(c rules.Case, spareM float64) (learned bool) {
	met, marginM := rules.AreasMet(c), c.Policy.ZoneMarginM
	if reserved := rules.VolumesMet(c); len(reserved) > 0 {
		met, marginM = append(met, reserved...), c.Policy.ReachM()
	}
	for _, area := range met {
		if !slices.ContainsFunc(d.areas, func(known geometry.Area) bool { return reflect.DeepEqual(known, area) }) {
			d.areas, learned = append(d.areas, area), true
		}
	}
	// A detour's corners widen a wing's line, which must then pass further out.
	if neededMM := geometry.Millimetres(marginM+spareM) + c.Flight.Path.MaxHorizontalAllowanceMM(); len(met) > 0 && neededMM > d.distanceMM {
		d.distanceMM, learned = neededMM, true
	}
	return learned
}

// bends gives detours that swing the middle of the longest leg out to either side, and so past other traffic.
func (s Search) bends() (bends []detour) {
	var from, to geometry.Ground
	for _, corners := range maneuver.Corners(s.Filed, s.Case) {
		for i, corner := range corners[1:] {
			if corners[i].Ground.DistanceMM(corner.Ground) > from.DistanceMM(to) {
				from, to = corners[i].Ground, corner.Ground
			}
		}
	}
	leg := from.To(to)
	middle := from.Moved(leg.Mul(0.5))
	_, _, up := middle.Axes()
	for _, outMM := range []float64{100_000, -100_000, 300_000, -300_000} {
		// The shortest way round a circle that lies mostly to one side of the leg is on its other side.
		if radiusMM := 1.25 * math.Abs(outMM); leg.Norm() > 4*radiusMM {
			circle := geometry.Area{Centre: middle.Moved(leg.Cross(up).Normalize().Mul(-outMM / 4)), RadiusMM: int64(radiusMM)}
			bends = append(bends, detour{areas: []geometry.Area{circle}})
		}
	}
	return bends
}

// bypasses leads each cruise round the zones, through all of its filed corners that are clear of them.
// It gives nil if there is no way round.
func (d *detour) bypasses(ctx context.Context, filed maneuver.Route, c rules.Case) (bypasses []geometry.Path) {
	var all []obstacle
	for _, area := range d.areas {
		all = append(all, newObstacle(area, d.distanceMM))
	}
	for _, corners := range maneuver.Corners(filed, c) {
		// There is no way round a zone over either end. A wait or another height may still clear it.
		start, end := corners[0].Ground, corners[len(corners)-1].Ground
		obstacles := slices.DeleteFunc(slices.Clone(all), func(o obstacle) bool { return o.isNear(start, start) || o.isNear(end, end) })
		var turningPoints []geometry.Ground
		for _, o := range obstacles {
			turningPoints = append(turningPoints, o.turningPoints...)
		}
		isBarred := func(from, to geometry.Ground) bool {
			return slices.ContainsFunc(obstacles, func(o obstacle) bool { return o.isNear(from, to) })
		}
		isClear := func(from, to geometry.Ground) bool {
			return ctx.Err() == nil && !isBarred(from, to) && keepsFence(c, from, to)
		}

		corners = slices.DeleteFunc(corners, func(p geometry.Point) bool { return isBarred(p.Ground, p.Ground) })
		for i, to := range corners[1:] {
			stretch := c.Flight.Path.Between(corners[i].TimeMS, to.TimeMS)
			if !anyLeg(stretch, isBarred) {
				continue
			}
			way := shortestWay(corners[i].Ground, to.Ground, turningPoints, isClear)
			if len(way) < 2 {
				return nil
			}
			bypasses = append(bypasses, spread(way, stretch))
		}
	}
	return bypasses
}

func keepsFence(c rules.Case, from, to geometry.Ground) bool {
	if len(c.Terms.Fence.KeepInside)+len(c.Terms.Fence.KeepOutside) == 0 {
		return true
	}
	c.Flight = flight.Flight{Path: geometry.Path{{Ground: from}, {Ground: to, TimeMS: 1, HorizontalAllowanceMM: slackMM}}}
	return rules.JudgeOne(rules.Fence, c).Status != rules.Failed
}

func anyLeg(path geometry.Path, is func(from, to geometry.Ground) bool) bool {
	for i, to := range path[1:] {
		if is(path[i].Ground, to.Ground) {
			return true
		}
	}
	return false
}

// spread makes a bypass of a line. Each of its places stands for the one as far through the filed stretch.
func spread(line []geometry.Ground, filed geometry.Path) geometry.Path {
	bypass := make(geometry.Path, len(line))
	for i, place := range line {
		bypass[i].Ground = place
	}
	for i := range bypass {
		alongMM := filed.LengthMM() * bypass[:i+1].LengthMM() / bypass.LengthMM()
		afterMS := sort.Search(int(filed.EndMS()-filed.StartMS()), func(ms int) bool {
			return filed.Between(filed.StartMS(), filed.StartMS()+int64(ms)).LengthMM() >= alongMM
		})
		bypass[i].TimeMS = filed.StartMS() + int64(afterMS)
	}
	return slices.CompactFunc(bypass, func(a, b geometry.Point) bool { return a.TimeMS == b.TimeMS })
}
