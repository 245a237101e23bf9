// Package flight turns what an operator files, waypoints and volumes, into the rounded geometry that
// is judged and stored, and says which holds that geometry needs.
package flight

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/kernel/fault"
)

// The caps on one route, extensions included.
const (
	MaxWaypoints = 5000
	MaxVolumes   = 200
	MaxVertices  = 2000 // over all of a route's volumes
	MaxLengthM   = 1_000_000
	MaxDuration  = 48 * time.Hour
	MaxHolds     = 100_000
	// MaxTimeUncertainty bounds a whole route's, and MaxWaypointUncertainty what it may grow to.
	MaxTimeUncertainty     = 10 * time.Minute
	MaxWaypointUncertainty = time.Hour
)

// Flight is a path, some prisms or both, and how early or late the vehicle may be at the least.
// Beside a path, prisms are further space that the same vehicle may be in.
type Flight struct {
	Path          geometry.Path    `json:"path,omitempty"`
	Prisms        []geometry.Prism `json:"prisms,omitempty"`
	UncertaintyMS int64            `json:"uncertainty_ms"`
}

// New places checked waypoints and prisms. A prism takes on the path's uncertainty during its time.
func New(waypoints []Waypoint, prisms []geometry.Prism, uncertaintyS float64) Flight {
	f := Flight{Prisms: slices.Clone(prisms), UncertaintyMS: Milliseconds(uncertaintyS)}
	if len(waypoints) == 0 {
		return f
	}
	points := make([]geometry.Point, len(waypoints))
	for i, waypoint := range waypoints {
		points[i] = waypoint.Point()
		points[i].ExtraUncertaintyMS = max(Milliseconds(waypoint.TimeUncertaintyS)-f.UncertaintyMS, 0)
	}
	f.Path = geometry.NewPath(points)
	for i, prism := range f.Prisms {
		during := append(f.Path.Between(prism.StartMS, prism.EndMS), f.Path.At(prism.StartMS))
		f.Prisms[i].ExtraUncertaintyMS = during.MaxExtraUncertaintyMS()
	}
	return f
}

// StartMS is when the flight begins if it is on time.
func (f Flight) StartMS() int64 {
	start := int64(math.MaxInt64)
	if f.Path != nil {
		start = f.Path.StartMS()
	}
	for _, prism := range f.Prisms {
		start = min(start, prism.StartMS)
	}
	return start
}

// EndMS is when the flight ends if it is on time.
func (f Flight) EndMS() (end int64) {
	if f.Path != nil {
		end = f.Path.EndMS()
	}
	for _, prism := range f.Prisms {
		end = max(end, prism.EndMS)
	}
	return end
}

// EarliestMS is when the flight begins if it is as early as it may be.
func (f Flight) EarliestMS() int64 {
	earliest := int64(math.MaxInt64)
	for _, point := range f.Path {
		earliest = min(earliest, point.TimeMS-point.ExtraUncertaintyMS)
	}
	for _, prism := range f.Prisms {
		earliest = min(earliest, prism.StartMS-prism.ExtraUncertaintyMS)
	}
	return earliest - f.UncertaintyMS
}

// LatestMS is when the flight ends if it is as late as it may be.
func (f Flight) LatestMS() (latest int64) {
	for _, point := range f.Path {
		latest = max(latest, point.TimeMS+point.ExtraUncertaintyMS)
	}
	for _, prism := range f.Prisms {
		latest = max(latest, prism.EndMS+prism.ExtraUncertaintyMS)
	}
	return latest + f.UncertaintyMS
}

// LatestEnd is LatestMS as a time.
func (f Flight) LatestEnd() time.Time {
	return Time(f.LatestMS())
}

// MaxUncertaintyMS is how early or late the vehicle may be where that is least certain.
func (f Flight) MaxUncertaintyMS() int64 {
	return f.UncertaintyMS + f.Path.MaxExtraUncertaintyMS()
}

// MayHaveReached gives the first and the last time on the path at whose place the vehicle may be now.
func (f Flight) MayHaveReached(nowMS int64) (fromMS, toMS int64) {
	fromMS = min(max(nowMS, f.Path.StartMS()), f.Path.EndMS())
	toMS = fromMS
	for i, b := range f.Path[1:] {
		a := f.Path[i]
		// crossing is the time on the leg at which a gap that changes steadily along it is zero.
		crossing := func(atA, atB int64) int64 { return a.TimeMS + (b.TimeMS-a.TimeMS)*atA/(atA-atB) }
		doubtA, doubtB := f.UncertaintyMS+a.ExtraUncertaintyMS, f.UncertaintyMS+b.ExtraUncertaintyMS
		if lateA, lateB := a.TimeMS+doubtA-nowMS, b.TimeMS+doubtB-nowMS; lateA >= 0 {
			fromMS = min(fromMS, a.TimeMS)
		} else if lateB >= 0 {
			fromMS = min(fromMS, crossing(lateA, lateB))
		}
		if earlyA, earlyB := a.TimeMS-doubtA-nowMS, b.TimeMS-doubtB-nowMS; earlyB <= 0 {
			toMS = max(toMS, b.TimeMS)
		} else if earlyA <= 0 {
			toMS = max(toMS, crossing(earlyA, earlyB))
		}
	}
	return fromMS, toMS
}

// SplitAt divides the leg that is being flown at a time, so that Remaining can leave out its start.
func (f Flight) SplitAt(nowMS int64) Flight {
	if overMS := nowMS - f.MaxUncertaintyMS() - 1; f.Path != nil && overMS > f.Path.StartMS() && overMS < f.Path.EndMS() {
		f.Path = slices.Concat(f.Path.Between(f.Path.StartMS(), overMS), f.Path.Between(overMS, f.Path.EndMS())[1:])
	}
	return f
}

// WaypointOn gives a point of the flight's path with its allowances and uncertainty.
func (f Flight) WaypointOn(point geometry.Point) Waypoint {
	waypoint := WaypointAt(point)
	waypoint.HorizontalAllowanceM, waypoint.VerticalAllowanceM = geometry.Metres(point.HorizontalAllowanceMM), geometry.Metres(point.VerticalAllowanceMM)
	if point.ExtraUncertaintyMS > 0 {
		waypoint.TimeUncertaintyS = float64(f.UncertaintyMS+point.ExtraUncertaintyMS) / 1000
	}
	return waypoint
}

// Remaining leaves out the legs and prisms that were surely over before a time.
func (f Flight) Remaining(fromMS int64) Flight {
	fromMS = min(fromMS-f.MaxUncertaintyMS(), f.EndMS())
	remaining := Flight{UncertaintyMS: f.UncertaintyMS}
	if f.Path != nil {
		remaining.Path = f.Path.LegsFrom(fromMS)
	}
	for _, prism := range f.Prisms {
		if prism.EndMS >= fromMS {
			remaining.Prisms = append(remaining.Prisms, prism)
		}
	}
	return remaining
}

// InVolumeDuring reports whether one of the flight's prisms applies at some time strictly between two.
func (f Flight) InVolumeDuring(fromMS, toMS int64) bool {
	return slices.ContainsFunc(f.Prisms, func(p geometry.Prism) bool { return p.StartMS < toMS && p.EndMS > fromMS })
}

// Delayed is the same flight made later.
func (f Flight) Delayed(delayMS int64) Flight {
	delayed := Flight{Path: f.Path.Delayed(delayMS), UncertaintyMS: f.UncertaintyMS}
	for _, prism := range f.Prisms {
		prism.StartMS += delayMS
		prism.EndMS += delayMS
		delayed.Prisms = append(delayed.Prisms, prism)
	}
	return delayed
}

// AnywhereAt is the flight of a vehicle that may be at any point of it at a time.
func (f Flight) AnywhereAt(timeMS int64) Flight {
	anywhere := f.Delayed(timeMS - f.StartMS())
	anywhere.UncertaintyMS = f.EndMS() - f.StartMS()
	return anywhere
}

// CheckSize refuses a flight that is too long in space or in time.
func (f Flight) CheckSize() error {
	if lengthM := f.Path.LengthMM() / 1000; lengthM > MaxLengthM {
		return TooLarge("the route is %.0f km long; the limit is %d km", lengthM/1000, MaxLengthM/1000)
	}
	if hours := float64(f.EndMS()-f.StartMS()) / float64(time.Hour.Milliseconds()); hours > MaxDuration.Hours() {
		return TooLarge("the route lasts %.1f hours; the limit is %.0f", hours, MaxDuration.Hours())
	}
	return nil
}

// TooLarge refuses a route that is over a cap.
func TooLarge(format string, args ...any) error {
	return fault.New(fault.Invalid, "route_too_large", format+"; split it into several routes", args...)
}

// Reach is how far around a flight to look: a distance, and a time by which it might be delayed.
type Reach struct {
	HorizontalM float64
	DelayMS     int64
	// UncertaintyMS is added to the flight's own, before and after.
	UncertaintyMS int64
}

// vehicleSlots is how many slots one hold on a vehicle spans.
const vehicleSlots = 10

// Holds lists the cell-slots within reach of the flight, in a fixed order. It reports false if
// there are more than limit.
//
// The vehicle is held too, as if it were a cell. Its other routes are then found, and raced
// against, exactly as neighbours are.
func (f Flight) Holds(project, vehicleID string, reach Reach, limit int) ([]geometry.CellSlot, bool) {
	pad := geometry.Padding{
		HorizontalMM: geometry.Millimetres(reach.HorizontalM),
		BeforeMS:     f.UncertaintyMS + reach.UncertaintyMS,
		AfterMS:      f.UncertaintyMS + reach.UncertaintyMS + reach.DelayMS,
	}
	cover := geometry.NewCover(limit)
	if f.Path != nil {
		cover.AddPath(f.Path, pad)
	}
	for _, prism := range f.Prisms {
		cover.AddPrism(prism, pad)
	}
	first, last := geometry.SlotOf(f.StartMS()), geometry.SlotOf(f.EndMS()+reach.DelayMS)
	for block := first / vehicleSlots; block <= last/vehicleSlots; block++ {
		// A block goes by its last slot, so that pruning never takes it early.
		cover.Add(geometry.CellSlot{Cell: vehicleCell(project, vehicleID), Slot: (block+1)*vehicleSlots - 1})
	}
	return cover.Sorted(), !cover.Overflowed()
}

// vehicleCell is negative, unlike any real cell. A collision only makes a route read a stranger's.
func vehicleCell(project, vehicleID string) int64 {
	hash := sha256.Sum256([]byte(project + "\x00" + vehicleID))
	return int64(binary.BigEndian.Uint64(hash[:]) | 1<<63)
}

// Time converts Unix milliseconds.
func Time(unixMS int64) time.Time {
	return time.UnixMilli(unixMS).UTC()
}

// Milliseconds rounds a duration in seconds.
func Milliseconds(seconds float64) int64 {
	return int64(math.Round(seconds * 1000))
}

// Highest is the highest that the vehicle may be, allowances included.
func (f Flight) Highest() geometry.Point {
	top := geometry.Point{HeightMM: -geometry.UnboundedMM}
	raise := func(to geometry.Point, allowanceMM int64) {
		if to.HeightMM += allowanceMM; to.HeightMM > top.HeightMM {
			top = to
		}
	}
	for i := 1; i < len(f.Path); i++ {
		raise(f.Path[i-1], f.Path[i].VerticalAllowanceMM)
		raise(f.Path[i], f.Path[i].VerticalAllowanceMM)
	}
	for _, prism := range f.Prisms {
		raise(geometry.Point{Ground: prism.Area.Centre, HeightMM: prism.UpperMM, TimeMS: prism.StartMS}, 0)
	}
	return top
}
