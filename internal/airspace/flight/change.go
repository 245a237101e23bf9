package flight

import "time"

// Change is a point that a maneuver adds to the filed line, and that the autopilot must be given.
// Between two changes, the offset from the filed line changes steadily with filed time.
type Change struct {
	FiledTime time.Time `json:"filed_time" doc:"The instant of the filed line that this point stands for."`
	Time      time.Time `json:"time" doc:"When it is reached, as booked."`
	Lat       float64   `json:"lat"`
	Lon       float64   `json:"lon"`
	AltM      float64   `json:"alt_m" doc:"W84."`
	// EastM, NorthM and UpM are its offset from the filed line.
	EastM    float64 `json:"east_m"`
	NorthM   float64 `json:"north_m"`
	UpM      float64 `json:"up_m"`
	HoldS    float64 `json:"hold_s" doc:"How long the vehicle stands still here. Braking and starting are booked besides."`
	SpeedMPS float64 `json:"speed_mps" doc:"Over the ground, from the change before. Zero is the filed speed."`
}

// Sideways reports whether the point lies to one side of the filed line.
func (c Change) Sideways() bool {
	return c.EastM != 0 || c.NorthM != 0
}

// OnFiledLine reports whether the point has no offset.
func (c Change) OnFiledLine() bool {
	return !c.Sideways() && c.UpM == 0
}

// DelayedChanges are the same changes in a flight that leaves later.
func DelayedChanges(changes []Change, by time.Duration) (later []Change) {
	for _, change := range changes {
		change.Time = change.Time.Add(by)
		later = append(later, change)
	}
	return later
}

// DelayedWaypoints are the same places, reached later.
func DelayedWaypoints(waypoints []Waypoint, by time.Duration) (later []Waypoint) {
	for _, waypoint := range waypoints {
		waypoint.Time = waypoint.Time.Add(by)
		later = append(later, waypoint)
	}
	return later
}

// DelayedVolumes are the same spaces, taken up later.
func DelayedVolumes(volumes []Volume, by time.Duration) (later []Volume) {
	for _, volume := range volumes {
		volume.TimeStart.Value, volume.TimeEnd.Value = volume.TimeStart.Value.Add(by), volume.TimeEnd.Value.Add(by)
		later = append(later, volume)
	}
	return later
}
