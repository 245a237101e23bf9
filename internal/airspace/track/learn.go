package track

import (
	"cmp"
	"math"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/flight"
)

const (
	// Kept is how many of a class's latest tracks count in each band of wind. As many again of those
	// that fell short count too, or a class would forget its limit once its bookings kept within it.
	Kept = 60
	// Bands is how many bands of wind there are. Each is bandKn wide, and the last has no top.
	Bands  = 4
	bandKn = 10

	// leastTracks is the fewest that anything is learned from.
	leastTracks = 5
	// A vehicle fell short if its pace was under shortPace, and kept up if it was keptPace or more.
	shortPace = 0.9
	keptPace  = 0.99
	// forecastErrorMPS is the 2 kn by which any forecast may be wrong, however good the past ones were.
	forecastErrorMPS = 1.03
	// sameLimitMPS is how far apart the errors of forecasts can put two sightings of one top airspeed.
	sameLimitMPS = 2.5
	// departureErrorS is how closely a take-off is timed.
	departureErrorS = 1
)

// Lesson is what a class's tracks show.
type Lesson struct {
	Class    string    `json:"class"`
	Airspeed *Airspeed `json:"airspeed,omitzero" doc:"Absent unless several flights could not keep their planned speed."`
	Timing   []Timing  `json:"timing,omitempty" doc:"For each band of wind with enough flights, the calmest first."`
}

// Airspeed is what a class achieves when it flies as fast as it can.
type Airspeed struct {
	TypicalMPS float64  `json:"typical_mps"`
	SureMPS    float64  `json:"sure_mps" doc:"What it can count on when the forecast is wrong. No leg is booked to need more."`
	TrackIDs   []string `json:"track_ids"`
}

// Timing is how far off schedule a class runs, other than for want of airspeed.
type Timing struct {
	FromWindKn float64  `json:"from_wind_kn" doc:"It applies to forecasts of this much wind or more."`
	WithinS    float64  `json:"within_s" doc:"19 flights in 20 kept this close to their times."`
	OverS      float64  `json:"over_s" doc:"How long such flights last. Past that, the margin grows in proportion."`
	TrackIDs   []string `json:"track_ids"`
}

// Band is the band of wind that the track was forecast to meet.
func (t Track) Band() int {
	if t.Weather == nil {
		return 0
	}
	return min(int(math.Round(t.Weather.WindKn/bandKn)), Bands-1)
}

// FellShort reports whether the vehicle flew clearly slower than it was asked to.
func (m Measures) FellShort() bool {
	return m.Pace > 0 && m.Pace < shortPace
}

// Learn draws a class's lesson from its tracks, the latest first.
func Learn(class string, tracks []Track) Lesson {
	tracks = slices.DeleteFunc(slices.Clone(tracks), func(t Track) bool { return t.Ignored != "" })
	lesson := Lesson{Class: class, Airspeed: learnAirspeed(tracks)}
	var bands [Bands][]Track
	for _, t := range tracks {
		bands[t.Band()] = append(bands[t.Band()], t)
	}
	for band, latest := range bands {
		if latest = slices.DeleteFunc(latest[:min(len(latest), Kept)], lesson.Airspeed.explains); len(latest) >= leastTracks {
			lesson.Timing = append(lesson.Timing, learnTiming(band, latest))
		}
	}
	return lesson
}

func learnAirspeed(tracks []Track) *Airspeed {
	limited := slices.DeleteFunc(slices.Clone(tracks), func(t Track) bool { return !t.metLimit(tracks) })
	if len(limited) < leastTracks {
		return nil
	}
	limited = usual(limited, func(t Track) float64 { return -t.AirspeedMPS }, sameLimitMPS/2)
	typicalMPS, slowMPS := quantile(limited, 0.5).AirspeedMPS, quantile(limited, 0.9).AirspeedMPS
	return &Airspeed{TypicalMPS: typicalMPS, SureMPS: flight.Round(min(slowMPS-forecastErrorMPS/2, typicalMPS-forecastErrorMPS), 2), TrackIDs: idsOf(limited)}
}

// metLimit reports whether the track fell short because its class can go no faster, and not for a
// reason of its own: of the flights that were as fast, a third fell short at about that airspeed.
func (t Track) metLimit(all []Track) bool {
	var asFast, stopped int
	for _, other := range all {
		if other.AirspeedMPS >= t.AirspeedMPS {
			asFast++
			if other.FellShort() && other.AirspeedMPS <= t.AirspeedMPS+sameLimitMPS {
				stopped++
			}
		}
	}
	return t.FellShort() && 3*stopped >= asFast
}

// explains reports whether a track ran late for want of airspeed, which retiming allows for.
func (a *Airspeed) explains(t Track) bool {
	return a != nil && t.Pace < keptPace && (t.AirspeedMPS >= a.SureMPS || slices.Contains(a.TrackIDs, t.ID))
}

func learnTiming(band int, tracks []Track) Timing {
	const leastSpreadS = 5
	tracks = usual(tracks, func(t Track) float64 { return math.Abs(t.OffScheduleS) }, leastSpreadS)
	timing := Timing{
		FromWindKn: max(float64(band)-0.5, 0) * bandKn,
		WithinS:    flight.Round(math.Abs(quantile(tracks, 0.95).OffScheduleS)+departureErrorS, 1),
		TrackIDs:   idsOf(tracks),
	}
	slices.SortFunc(tracks, func(a, b Track) int { return cmp.Compare(a.DurationS, b.DurationS) })
	timing.OverS = max(quantile(tracks, 0.95).DurationS, 1)
	return timing
}

// usual sorts tracks from best to worst and drops those that are far worse than the rest, as long as
// they are few: two, or a fifth. More than that are how the class flies.
func usual(tracks []Track, badness func(Track) float64, leastSpread float64) []Track {
	slices.SortStableFunc(tracks, func(a, b Track) int { return cmp.Compare(badness(a), badness(b)) })
	middle := badness(quantile(tracks, 0.5))
	fence := middle + max(3*(middle-badness(quantile(tracks, 0.1))), leastSpread)
	if first := slices.IndexFunc(tracks, func(t Track) bool { return badness(t) > fence }); first >= len(tracks)-max(2, len(tracks)/5) {
		return tracks[:first]
	}
	return tracks
}

// quantile is the first of some sorted tracks by which a share of them have been passed.
func quantile(sorted []Track, share float64) Track {
	return sorted[int(math.Ceil(share*float64(len(sorted))))-1]
}

func idsOf(tracks []Track) (ids []string) {
	for _, t := range tracks {
		ids = append(ids, t.ID)
	}
	slices.Sort(ids)
	return ids
}
