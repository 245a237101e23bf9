package airspace

import (
	"context"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/airspace/track"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

// LessonList is a page of lessons, by class.
type LessonList struct {
	Lessons []track.Lesson `json:"lessons"`
	Cursor  string         `json:"cursor,omitempty"`
}

// Lessons lists what the project's tracks show of each class.
func (s *Service) Lessons(ctx context.Context, caller scope.Caller, page Page) (LessonList, error) {
	if err := caller.Require(scope.Read); err != nil {
		return LessonList{}, err
	}
	lessons, more, err := s.Store.Lessons(ctx, caller.Tenant, caller.Project, page)
	return LessonList{Lessons: lessons, Cursor: nextCursor(lessons, more, func(l track.Lesson) string { return l.Class })}, err
}

// relearn stores a class's lesson whenever its tracks change, so that a commit reads one row.
func relearn(ctx context.Context, tx Tx, caller scope.Caller, class string) error {
	tracks, err := tx.TracksThatCount(ctx, caller.Tenant, caller.Project, class)
	if err != nil {
		return err
	}
	return tx.PutLesson(caller.Tenant, caller.Project, track.Learn(class, tracks))
}

// applyLesson retimes and widens the open waypoints by what their class has shown. The result then
// stands for the filed route, so no rule counts it as a maneuver's delay.
func (d *decision) applyLesson(ctx context.Context, from SkyReader) (*track.Learned, error) {
	// A mission sets its own speeds, a wing must keep its airspeed, and a volume keeps its times.
	fixedSpeeds := geofile.Format(d.filing.SourceFormat).IsMission() || d.filing.Vehicle.CruisesOnWings() || len(d.open.volumes) > 0
	open, learned := d.taught(d.open, fixedSpeeds)
	if learned == nil {
		return nil, nil
	}
	return learned, d.refile(ctx, from, open)
}

// taught gives a line as its class's lesson leaves it. What is learned is nil if that changes nothing.
func (d *decision) taught(line space, fixedSpeeds bool) (_ space, learned *track.Learned) {
	if lesson := d.surroundings.Lesson; lesson != nil && d.filing.UseMemory && len(line.waypoints) > 0 {
		line.waypoints, learned = lesson.Apply(track.Line{
			Waypoints: line.waypoints, Weather: d.filing.Weather,
			Departure: flight.Time(d.filed.StartMS()), UncertaintyS: d.filing.TimeUncertaintyS, FixedSpeeds: fixedSpeeds,
		})
	}
	return line, learned
}
