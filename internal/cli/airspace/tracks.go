package airspace

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/output"
)

func tracksCommand() *cobra.Command {
	remove := removeCommand("tracks", "track", client.Client.RemoveTrack)
	remove.Short = "Forget a track, and what was learned from it"
	return command.Parent("tracks", "Learn from past flights how each class of vehicle flies",
		tracksImportCommand(), tracksListCommand(), tracksLessonsCommand(), remove)
}

func tracksListCommand() *cobra.Command {
	var options client.ListTracksOptions
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the project's tracks, the latest first",
		Example: "  fleetline tracks list --class survey",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return command.Call(cmd, func(api client.Client) (client.TrackList, error) {
				return api.ListTracks(cmd.Context(), options)
			}, func(w io.Writer, list client.TrackList) {
				describeTracks(w, list.Tracks)
				output.NextPage(w, list.Cursor)
			})
		},
	}
	cmd.Flags().StringVar(&options.Class, "class", "", "only this class of vehicle")
	command.AddPageFlags(cmd, &options.Limit, &options.Cursor)
	return cmd
}

func describeTracks(w io.Writer, tracks []client.Track) {
	var rows output.Table
	for _, t := range tracks {
		forecast, found := "none", fmt.Sprintf("%+.1f s off schedule", t.OffScheduleS)
		if t.Weather != nil {
			forecast = fmt.Sprintf("%g kn", t.Weather.WindKn)
		}
		if t.Pace > 0 {
			found += fmt.Sprintf("; %.0f%% of its planned speed at %.1f m/s through the air", 100*t.Pace, t.AirspeedMPS)
		}
		if t.Ignored != "" {
			found = "ignored: " + t.Ignored
		}
		rows.Add(t.ID, t.FlownAt.Format(dateLayout), t.VehicleID, t.Class, forecast, found)
	}
	rows.PrintUnder(w, "No tracks. To add some: fleetline tracks import FILE", "TRACK", "FLOWN", "VEHICLE", "CLASS", "FORECAST", "SHOWED")
}

func tracksLessonsCommand() *cobra.Command {
	var options client.ListLessonsOptions
	cmd := &cobra.Command{
		Use:     "lessons",
		Short:   "Show what has been learned of each class",
		Example: "  fleetline tracks lessons",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return command.Call(cmd, func(api client.Client) (client.LessonList, error) {
				return api.ListLessons(cmd.Context(), options)
			}, describeLessons)
		},
	}
	command.AddPageFlags(cmd, &options.Limit, &options.Cursor)
	return cmd
}

func describeLessons(w io.Writer, list client.LessonList) {
	var rows output.Table
	for _, lesson := range list.Lessons {
		if lesson.Airspeed != nil {
			rows.Add(lesson.Class, airspeedText(*lesson.Airspeed))
		}
		for _, timing := range lesson.Timing {
			rows.Add(lesson.Class, timingText(timing))
		}
	}
	rows.PrintUnder(w, "Nothing is learned yet: that takes five tracks of one class in like wind.", "CLASS", "LESSON")
	output.NextPage(w, list.Cursor)
}

func airspeedText(a client.LearnedAirspeed) string {
	return fmt.Sprintf("reaches %.1f m/s through the air, and can count on %.1f (%d flights)", a.TypicalMPS, a.SureMPS, len(a.TrackIDs))
}

func timingText(t client.LearnedTiming) string {
	return fmt.Sprintf("keeps within %g s over %g s of flight, in %g kn or more (%d flights)", t.WithinS, t.OverS, t.FromWindKn, len(t.TrackIDs))
}

func isRetimed(route client.Route) bool {
	return route.Learned != nil && route.Learned.RetimedS > 0
}

// addLearned says what past flights did to a booking.
func addLearned(facts *output.Table, learned *client.Learned) {
	if learned == nil {
		return
	}
	var changes []string
	if learned.RetimedS > 0 {
		changes = append(changes, fmt.Sprintf("arrives %.1f s later", learned.RetimedS))
	}
	if learned.WidenedS > 0 {
		changes = append(changes, fmt.Sprintf("has margins up to %.1f s wider", learned.WidenedS))
	}
	facts.Add("Learned", "it "+strings.Join(changes, " and ")+", since its class")
	if learned.Airspeed != nil {
		facts.Add("", airspeedText(*learned.Airspeed))
	}
	if learned.Timing != nil {
		facts.Add("", timingText(*learned.Timing))
	}
}
