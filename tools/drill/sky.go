package main

import (
	"math"
	"math/rand/v2"
	"time"
)

// The drill flies around 0° N 0° E. There, degrees turn into metres by two
// constants, and the checker needs none of the product's geometry.
const (
	metersPerDegreeEast  = 111_319.49
	metersPerDegreeNorth = 110_574.28

	// The corridor is a square column at the middle of the sky.
	corridorHalfWidthM = 40
	corridorCapacity   = 2
)

type waypoint struct {
	Lat  float64   `json:"lat"`
	Lon  float64   `json:"lon"`
	AltM float64   `json:"alt_m"`
	Time time.Time `json:"time"`
}

// sky fills one period after another, so that a long run meets as many crowds and races as a short one.
type sky struct {
	opens               time.Time
	operationsPerPeriod int
}

func newSky(operations int) sky {
	return sky{opens: time.Now().Add(24 * time.Hour).Truncate(time.Minute), operationsPerPeriod: min(operations, 5000)}
}

// someTime is in the period that is filling once so many operations have started.
func (s sky) someTime(random *rand.Rand, started int) time.Time {
	const timePerOperation = 2 * time.Second
	period := time.Duration(s.operationsPerPeriod) * timePerOperation
	return s.opens.Add(time.Duration((started-1)/s.operationsPerPeriod)*period + time.Duration(random.Int64N(int64(period))))
}

// flight books a straight, level minute that passes a point near the middle at a time.
func (s sky) flight(random *rand.Rand, key string, passes time.Time) map[string]any {
	between := func(low, high float64) float64 { return low + random.Float64()*(high-low) }
	// Bookings that are near in time share a layer, and so contend. Those that take off together are of
	// many times, and so find room. Each layer has its own ground, 120 m below its top.
	const layers, layerS = 5, 300
	groundAltM := 420 + 150*float64(passes.Unix()/layerS%layers)
	eastM, northM, altM := between(-200, 200), between(-200, 200), groundAltM+80+10*float64(random.IntN(5))
	heading, speedMPS := between(0, 2*math.Pi), between(8, 20)
	var waypoints []waypoint
	for _, offset := range []time.Duration{-30 * time.Second, 30 * time.Second} {
		flownM := speedMPS * offset.Seconds()
		waypoints = append(waypoints, waypoint{
			Lat: (northM + flownM*math.Cos(heading)) / metersPerDegreeNorth, Lon: (eastM + flownM*math.Sin(heading)) / metersPerDegreeEast,
			AltM: altM, Time: passes.Add(offset).Truncate(time.Millisecond),
		})
	}
	return map[string]any{
		"label": key, "vehicle": map[string]any{"id": key, "class": "medium-cargo", "battery_pct": 80},
		"region": "af-south-1", "altitude_reference": "W84", "waypoints": waypoints, "commit": true, "ground_alt_m": groundAltM,
	}
}

// placeAt is where a trajectory is at a time, or its nearer end.
func placeAt(trajectory []waypoint, t time.Time) waypoint {
	next := 1
	for next < len(trajectory)-1 && trajectory[next].Time.Before(t) {
		next++
	}
	from, to := trajectory[next-1], trajectory[next]
	share := min(max(t.Sub(from.Time).Seconds()/to.Time.Sub(from.Time).Seconds(), 0), 1)
	mix := func(a, b float64) float64 { return a + share*(b-a) }
	return waypoint{mix(from.Lat, to.Lat), mix(from.Lon, to.Lon), mix(from.AltM, to.AltM), t}
}

// diversion turns a flight off its line now, for half a minute in any direction.
func diversion(random *rand.Rand, trajectory []waypoint, now time.Time) map[string]any {
	const lengthM = 300
	here, heading := placeAt(trajectory, now), 2*math.Pi*random.Float64()
	there := waypoint{
		here.Lat + lengthM*math.Cos(heading)/metersPerDegreeNorth, here.Lon + lengthM*math.Sin(heading)/metersPerDegreeEast,
		here.AltM, now.Add(30 * time.Second),
	}
	return map[string]any{"altitude_reference": "W84", "waypoints": []waypoint{here, there}}
}

// report gives a flight's last two seconds, on its line or well above it.
func report(trajectory []waypoint, now time.Time, stray bool) map[string]any {
	var fixes []waypoint
	for ago := 2 * time.Second; ago >= 0; ago -= time.Second {
		fix := placeAt(trajectory, now.Add(-ago))
		if stray {
			fix.AltM += 80
		}
		fixes = append(fixes, fix)
	}
	return map[string]any{"positions": fixes}
}

func corridor() map[string]any {
	var outline []map[string]float64
	for _, corner := range [][2]float64{{-1, -1}, {1, -1}, {1, 1}, {-1, 1}} {
		outline = append(outline, map[string]float64{
			"lon": corner[0] * corridorHalfWidthM / metersPerDegreeEast, "lat": corner[1] * corridorHalfWidthM / metersPerDegreeNorth,
		})
	}
	return map[string]any{
		"name": "Middle", "capacity": corridorCapacity,
		"layers": []any{map[string]any{"outline": outline, "lower_m": 0, "upper_m": 2000}},
	}
}

// position is where a route is at one instant.
type position struct {
	eastM, northM, altM float64
	timeMS              int64
}

// sampleMS is 5 m of flight at the top filed speed.
const sampleMS = 250

// positions samples a trajectory. Sampling can miss a graze, but never invents an overlap.
func positions(trajectory []waypoint) (sampled []position) {
	for i := 1; i < len(trajectory); i++ {
		from, to := trajectory[i-1], trajectory[i]
		startMS, endMS := from.Time.UnixMilli(), to.Time.UnixMilli()
		for timeMS := startMS; timeMS < endMS; timeMS += sampleMS {
			share := float64(timeMS-startMS) / float64(endMS-startMS)
			mix := func(a, b float64) float64 { return a + share*(b-a) }
			sampled = append(sampled, position{
				mix(from.Lon, to.Lon) * metersPerDegreeEast, mix(from.Lat, to.Lat) * metersPerDegreeNorth, mix(from.AltM, to.AltM), timeMS,
			})
		}
	}
	return sampled
}
