package main

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
)

const (
	metresPerKnot    = 0.514444
	stepsPerSecond   = 10
	accelerationMPS2 = 3
	// gustShare is how far the wind varies around its mean, over about half a minute.
	gustShare = 0.05
)

// spot is a place in the town, at a time after skyOpens.
type spot struct {
	place       complex128
	heightM, tS float64
}

// simulate flies a line as a multirotor flies a mission, and gives where it is at each whole second.
// It leaves up to a second late, holds each leg's speed over the ground as far as its top airspeed
// allows, brakes for corners, and never makes up lost time. It does not leave the line.
func simulate(line []spot, topAirspeedMPS float64, windMPS complex128, random *rand.Rand) (track []spot) {
	tick, speedMPS, gustPhase := int(math.Ceil((line[0].tS+random.Float64())*stepsPerSecond)), 0.0, 2*math.Pi*random.Float64()
	for i, to := range line[1:] {
		from := line[i]
		lengthM, plannedMPS := legOf(from, to)
		var exitMPS float64
		if i+2 < len(line) {
			nextM, nextMPS := legOf(to, line[i+2])
			ahead := real((to.place-from.place)*cmplx.Conj(line[i+2].place-to.place)) + (to.heightM-from.heightM)*(line[i+2].heightM-to.heightM)
			exitMPS = min(plannedMPS, nextMPS) * max(ahead/(lengthM*nextM), 0)
		}
		for flownM, elapsedS := 0.0, 0.0; flownM < lengthM || plannedMPS < 0.05 && elapsedS < to.tS-from.tS; tick, elapsedS = tick+1, elapsedS+1.0/stepsPerSecond {
			tS, share := float64(tick)/stepsPerSecond, min(flownM/lengthM, 1)
			if tick%stepsPerSecond == 0 {
				track = append(track, spot{from.place + (to.place-from.place)*complex(share, 0), from.heightM + (to.heightM-from.heightM)*share, tS})
			}
			gust := windMPS * complex(1+gustShare*math.Sin(tS/5+gustPhase), 0)
			brakingMPS := math.Sqrt(exitMPS*exitMPS + 2*accelerationMPS2*max(lengthM-flownM, 0))
			speedMPS = min(speedMPS+accelerationMPS2/float64(stepsPerSecond), plannedMPS, brakingMPS, fastestMPS(to.place-from.place, topAirspeedMPS, gust))
			flownM += speedMPS / stepsPerSecond
		}
	}
	return track
}

// legOf gives a hover a millimetre, so that nothing is divided by zero.
func legOf(from, to spot) (lengthM, speedMPS float64) {
	lengthM = max(math.Hypot(cmplx.Abs(to.place-from.place), to.heightM-from.heightM), 0.001)
	return lengthM, lengthM / (to.tS - from.tS)
}

// fastestMPS is the greatest speed over the ground along a way.
func fastestMPS(way complex128, topAirspeedMPS float64, windMPS complex128) float64 {
	if cmplx.Abs(way) < 1 {
		return topAirspeedMPS
	}
	tail := windMPS * cmplx.Conj(way) / complex(cmplx.Abs(way), 0)
	return real(tail) + math.Sqrt(topAirspeedMPS*topAirspeedMPS-imag(tail)*imag(tail))
}

// losses counts the pairs of tracks that came within 30 m both across and in height.
func losses(tracks [][]spot) (count int) {
	for i, one := range tracks {
		for _, other := range tracks[:i] {
			for _, at := range one {
				n := int(math.Round(at.tS - other[0].tS))
				if n >= 0 && n < len(other) && cmplx.Abs(at.place-other[n].place) < 30 && math.Abs(at.heightM-other[n].heightM) < 30 {
					count++
					break
				}
			}
		}
	}
	return count
}
