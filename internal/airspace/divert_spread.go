package airspace

import (
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/flightmodel"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
)

// spread is what a diversion needs for a vehicle that may be anywhere that its booking allows.
type spread struct {
	// from is the part of the booking that the vehicle may be in.
	from flight.Flight
	// volume holds that part, and the straight way from all of it to the diversion's start.
	volume flight.Volume
	// lateS is how much later than a punctual vehicle it may get there.
	lateS float64
}

// spreadTo leaves out the booking up to keptToMS, which the diversion keeps. It is nil if the vehicle cannot be past that,
// or if its positions say where it sets off.
func (w whereabouts) spreadTo(line space, keptToMS int64) *spread {
	if len(w.recent) > 0 && w.loadTime == 0 {
		return nil
	}
	booked, start := w.booked.Flight, line.waypoints[0].Point()
	nowMS, loadedMS := w.now.UnixMilli(), w.now.Add(w.loadTime).UnixMilli()
	s := spread{from: flight.Flight{UncertaintyMS: booked.UncertaintyMS}}
	if booked.Path != nil {
		fromMS, _ := booked.MayHaveReached(nowMS)
		_, toMS := booked.MayHaveReached(loadedMS)
		if toMS < keptToMS {
			return nil
		}
		s.from.Path = booked.Path.Between(max(fromMS, keptToMS), toMS)
	}
	points := slices.Concat(geometry.Path{start}, s.from.Path)
	for i, prism := range booked.Prisms {
		if doubtMS := booked.UncertaintyMS + prism.ExtraUncertaintyMS; prism.StartMS-doubtMS > loadedMS || prism.EndMS+doubtMS < nowMS || prism.EndMS < keptToMS {
			continue
		}
		s.from.Prisms = append(s.from.Prisms, prism)
		for _, corner := range flightmodel.Corners(w.booked.Volumes[i]) {
			ground := geometry.GroundAt(corner.Lat, corner.Lon)
			points = append(points, geometry.Point{Ground: ground, HeightMM: prism.LowerMM}, geometry.Point{Ground: ground, HeightMM: prism.UpperMM})
		}
	}
	var longest time.Duration
	speedMPS := w.speedMPS(line)
	for _, point := range points {
		longest = max(longest, w.loadTime+timeToReach(start, point, speedMPS))
	}
	s.volume = flightmodel.VolumeAround(points, w.now, longest)
	s.lateS = max(w.now.Add(longest).Sub(line.waypoints[0].Time).Seconds()-min(w.booked.TimeUncertaintyS, flightmodel.DepartureErrorS), 0)
	return &s
}

// spreadPastTurn is the spread of a line that turns off the booking later.
func (w whereabouts) spreadPastTurn(line space) *spread {
	if w.loadTime > 0 {
		// The file that is loaded starts where the vehicle is now, so it will come back here.
		return w.spreadTo(startingAt(w.bookedPlace(), line), 0)
	}
	return w.spreadTo(line, line.waypoints[0].Time.UnixMilli())
}

// addTo puts the volume first among a line's, and widens the line's times, the least of which is uncertaintyS.
func (s *spread) addTo(line space, uncertaintyS float64) space {
	if s == nil {
		return line
	}
	line = space{volumes: []flight.Volume{s.volume}}.then(line)
	for i := 0; i < len(line.waypoints) && s.lateS > 0; i++ {
		line.waypoints[i].TimeUncertaintyS = flight.Round(max(line.waypoints[i].TimeUncertaintyS, uncertaintyS)+s.lateS, 3)
	}
	return line
}
