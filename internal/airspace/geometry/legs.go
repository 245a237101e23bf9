package geometry

import "slices"

// leg is one straight piece of a path.
type leg struct{ from, to Point }

// allowancesMM is how much nearer to each other than their legs two vehicles may be.
func allowancesMM(a, b leg) (horizontal, vertical int64) {
	return a.to.HorizontalAllowanceMM + b.to.HorizontalAllowanceMM, a.to.VerticalAllowanceMM + b.to.VerticalAllowanceMM
}

// progress says how far along each of two legs the vehicles are, from 0 to 1.
type progress[N number[N]] struct{ a, b N }

func (p progress[N]) towards(q progress[N], share N) progress[N] {
	return progress[N]{p.a.add(q.a.sub(p.a).mul(share)), p.b.add(q.b.sub(p.b).mul(share))}
}

// offset is a coordinate of one vehicle less the other's. It is affine in their progress.
type offset[N number[N]] struct{ initial, perA, perB N }

func newOffset[N number[N]](aFrom, aTo, bFrom, bTo int64) offset[N] {
	return offset[N]{whole[N](aFrom - bFrom), whole[N](aTo - aFrom), whole[N](bFrom - bTo)}
}

func (o offset[N]) at(p progress[N]) N {
	return o.initial.add(o.perA.mul(p.a)).add(o.perB.mul(p.b))
}

// within gives two offsets that are both at least zero exactly where |o| is at most limit.
func (o offset[N]) within(limit offset[N]) []offset[N] {
	return []offset[N]{
		{limit.initial.add(o.initial), limit.perA.add(o.perA), limit.perB.add(o.perB)},
		{limit.initial.sub(o.initial), limit.perA.sub(o.perA), limit.perB.sub(o.perB)},
	}
}

// groundOffset is the horizontal vector between the vehicles.
type groundOffset[N number[N]] [3]offset[N]

func (g groundOffset[N]) at(p progress[N]) triple[N] {
	return triple[N]{g[0].at(p), g[1].at(p), g[2].at(p)}
}

// nearest finds where two legs come closest horizontally, among the pairs of instants that are
// within the time minimum and short of the vertical one. It reports false if there is no such pair.
func nearest[N number[N]](a, b leg, minima Minima) (at progress[N], distance2 N, found bool) {
	zero, one := whole[N](0), whole[N](1)
	// The time limit is affine in the vehicles' progress too, so uncertainty that grows stays exact.
	timeLimit := offset[N]{
		initial: whole[N](minima.TimeMS + a.from.ExtraUncertaintyMS + b.from.ExtraUncertaintyMS),
		perA:    whole[N](a.to.ExtraUncertaintyMS - a.from.ExtraUncertaintyMS),
		perB:    whole[N](b.to.ExtraUncertaintyMS - b.from.ExtraUncertaintyMS),
	}
	_, allowanceMM := allowancesMM(a, b)
	heightLimit := offset[N]{whole[N](minima.VerticalMM + allowanceMM), zero, zero}
	inTime := newOffset[N](a.from.TimeMS, a.to.TimeMS, b.from.TimeMS, b.to.TimeMS).within(timeLimit)
	inHeight := newOffset[N](a.from.HeightMM, a.to.HeightMM, b.from.HeightMM, b.to.HeightMM).within(heightLimit)

	polygon := clip([]progress[N]{{zero, zero}, {one, zero}, {one, one}, {zero, one}}, inTime)
	for _, side := range inHeight {
		// Strictly inside, because exactly the minimum is clear.
		if !slices.ContainsFunc(polygon, func(p progress[N]) bool { return side.at(p).sign() > 0 }) {
			return at, distance2, false
		}
	}
	polygon = clip(polygon, inHeight)

	var ground groundOffset[N]
	for axis := range ground {
		ground[axis] = newOffset[N](a.from.Ground[axis], a.to.Ground[axis], b.from.Ground[axis], b.to.Ground[axis])
	}
	consider := func(p progress[N]) {
		between := ground.at(p)
		if d2 := between.dot(between); !found || d2.sub(distance2).sign() < 0 {
			at, distance2, found = p, d2, true
		}
	}
	for i, corner := range polygon {
		consider(ground.nearestOnEdge(corner, polygon[(i+1)%len(polygon)]))
	}
	if p, ok := ground.stationaryPoint(); ok && p.onBothLegs() && p.satisfies(inTime) && p.satisfies(inHeight) {
		consider(p)
	}
	return at, distance2, found
}

// clip keeps the part of a convex polygon where every side is at least zero.
func clip[N number[N]](polygon []progress[N], sides []offset[N]) []progress[N] {
	for _, side := range sides {
		kept := make([]progress[N], 0, len(polygon)+1)
		for i, corner := range polygon {
			next := polygon[(i+1)%len(polygon)]
			here, there := side.at(corner), side.at(next)
			if here.sign() >= 0 {
				kept = append(kept, corner)
			}
			if here.sign()*there.sign() < 0 {
				kept = append(kept, corner.towards(next, here.div(here.sub(there))))
			}
		}
		polygon = kept
	}
	return polygon
}

func (g groundOffset[N]) nearestOnEdge(from, to progress[N]) progress[N] {
	start := g.at(from)
	back := start.sub(g.at(to))
	along, length2 := start.dot(back), back.dot(back)
	switch {
	case along.sign() <= 0:
		return from
	case along.sub(length2).sign() >= 0:
		return to
	default:
		return from.towards(to, along.div(length2))
	}
}

// stationaryPoint is where the two lines pass closest. Parallel lines and hovers have no single
// such point, and then an edge of the polygon attains the minimum.
func (g groundOffset[N]) stationaryPoint() (progress[N], bool) {
	var initial, perA, perB triple[N]
	for axis, o := range g {
		initial[axis], perA[axis], perB[axis] = o.initial, o.perA, o.perB
	}
	aa, ab, bb := perA.dot(perA), perA.dot(perB), perB.dot(perB)
	ia, ib := initial.dot(perA), initial.dot(perB)
	determinant := aa.mul(bb).sub(ab.mul(ab))
	if determinant.sign() <= 0 {
		return progress[N]{}, false
	}
	return progress[N]{
		a: ab.mul(ib).sub(bb.mul(ia)).div(determinant),
		b: ab.mul(ia).sub(aa.mul(ib)).div(determinant),
	}, true
}

func (p progress[N]) onBothLegs() bool {
	one := whole[N](1)
	return p.a.sign() >= 0 && p.b.sign() >= 0 && one.sub(p.a).sign() >= 0 && one.sub(p.b).sign() >= 0
}

func (p progress[N]) satisfies(sides []offset[N]) bool {
	return !slices.ContainsFunc(sides, func(side offset[N]) bool { return side.at(p).sign() < 0 })
}
