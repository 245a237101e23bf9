package airspace

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/cli/output"
)

const (
	clockLayout = "15:04:05Z"
	dateLayout  = "2006-01-02 " + clockLayout
	// maxLocationsShown keeps a refusal in a busy sky on one screen. --json has them all.
	maxLocationsShown = 3
)

func describeRoute(w io.Writer, route client.Route) {
	fmt.Fprintf(w, "%s is %s: %s.\n\n", cmp.Or(route.Label, "The route"), stateOf(route), verdictOf(route))

	var facts output.Table
	facts.Add("Route", route.RouteID)
	facts.Add("Vehicle", fmt.Sprintf("%s (class %s, region %s)", route.Vehicle.ID, route.Vehicle.Class, route.Region))
	if path := route.Trajectory; len(path) > 0 {
		start, end := path[0].Time, path[len(path)-1].Time
		facts.Add("Departs", fmt.Sprintf("%s, give or take %g s", start.Format(dateLayout), route.TimeUncertaintyS))
		facts.Add("Flies", fmt.Sprintf("%s in %s through %d waypoints, %s", lengthOf(path), end.Sub(start).Round(time.Second), len(path), heightsOf(route)))
		if lastS := path[len(path)-1].TimeUncertaintyS; lastS > route.TimeUncertaintyS {
			facts.Add("Arrives", fmt.Sprintf("%s, give or take %.0f s", end.Format(dateLayout), lastS))
		}
	}
	addLearned(&facts, route.Learned)
	if len(route.Volumes) > 0 {
		facts.Add("Reserves", fmt.Sprintf("%s from %s", output.Counted(len(route.Volumes), "volume"), departureOf(nil, route.Volumes).Format(dateLayout)))
	}
	if route.MovedS != 0 {
		facts.Add("Moved", fmt.Sprintf("by %+.0f s since it was first booked", route.MovedS))
	}
	if route.Priority == client.PriorityEmergency {
		facts.Add("Emergency", route.Reason)
	}
	if len(route.Preempts) > 0 {
		facts.Add("Pre-empts", strings.Join(route.Preempts, ", "))
	}
	if last := route.LastPosition; last != nil {
		facts.Add("Last seen", fmt.Sprintf("%s at %s", last.Time.Format(clockLayout), placeOf(*last)))
	}
	if route.Verdict != client.VerdictBlocked && len(route.BarredBy) == 0 && route.State != client.RouteStatePreempted && !route.Uncleared {
		addSafety(&facts, route.Safety)
	}
	if route.ReceiptID != "" {
		facts.Add("Receipt", route.ReceiptID)
	}
	if reason := cmp.Or(route.CancelReason, route.CompleteReason); reason != "" {
		facts.Add("Reason", reason)
	}
	if route.EndedBy != "" {
		facts.Add("Ended by", route.EndedBy)
	}
	if route.EpisodeID != "" {
		facts.Add("Outcome", "filed as episode "+route.EpisodeID)
	}
	facts.Print(w, "  ")

	if len(route.BarredBy) > 0 {
		fmt.Fprintln(w)
		describeObstacles(w, "In its way now:", route.BarredBy)
	} else if route.Verdict != client.VerdictClear {
		fmt.Fprintln(w)
		describeFinding(w, route)
	}
	for _, paragraph := range []string{changeWarning(route), nextStepOf(route)} {
		if paragraph != "" {
			fmt.Fprintf(w, "\n%s\n", paragraph)
		}
	}
}

func stateOf(route client.Route) string {
	state := string(route.State)
	if route.Overdue {
		state = "overdue"
	}
	if route.Conformance == client.ConformanceNonconforming {
		state += ", off its booking"
	}
	if route.Silent {
		state += ", silent"
	}
	return state
}

func verdictOf(route client.Route) string {
	switch {
	case len(route.BarredBy) > 0:
		return "barred"
	case route.Uncleared:
		return "it took off without clearance"
	case route.State == client.RouteStatePreempted:
		return "it gave way to an emergency"
	case route.Verdict == client.VerdictBlocked:
		return "blocked"
	case !route.DivertedAt.IsZero():
		return "diverted"
	case route.Maneuver != nil && route.Adjustment != nil:
		return "it " + adjustmentText(*route.Adjustment) + " and yields by " + route.Maneuver.Name
	case route.Maneuver != nil:
		return "it yields by " + route.Maneuver.Name
	case route.Adjustment != nil:
		return "it " + adjustmentText(*route.Adjustment)
	case isRetimed(route):
		return "clear as retimed"
	default:
		return "clear as filed"
	}
}

// departureOf is when a flight starts, whether it has waypoints or volumes.
func departureOf(waypoints []client.Waypoint, volumes []client.Volume) time.Time {
	if len(waypoints) > 0 {
		return waypoints[0].Time
	}
	startsFirst := func(a, b client.Volume) int { return a.TimeStart.Value.Compare(b.TimeStart.Value) }
	return slices.MinFunc(volumes, startsFirst).TimeStart.Value.UTC()
}

func lengthOf(waypoints []client.Waypoint) string {
	var path geometry.Path
	for _, waypoint := range waypoints {
		path = append(path, pointOf(waypoint))
	}
	metres := geometry.Metres(int64(path.LengthMM()))
	if metres < 1000 {
		return fmt.Sprintf("%.0f m", metres)
	}
	return fmt.Sprintf("%.1f km", metres/1000)
}

func heightsOf(route client.Route) string {
	lowM, highM := math.Inf(1), math.Inf(-1)
	for _, waypoint := range route.Trajectory {
		lowM, highM = min(lowM, waypoint.AltM), max(highM, waypoint.AltM)
	}
	heights := fmt.Sprintf("at %.0f to %.0f m W84", lowM, highM)
	if highM-lowM < 1 {
		heights = fmt.Sprintf("at %.0f m W84", highM)
	}
	if route.GeoidOffsetM != nil {
		heights += fmt.Sprintf(" (AMSL %+.1f m)", *route.GeoidOffsetM)
	}
	return heights
}

func addSafety(facts *output.Table, safety client.Safety) {
	var unchecked []string
	for _, result := range safety.Rules {
		if result.Status == client.RuleStatusNotEvaluated {
			unchecked = append(unchecked, ruleName(result.Rule))
		}
	}
	summary := fmt.Sprintf("%d pass", len(safety.Rules)-len(unchecked))
	if len(unchecked) > 0 {
		summary += "; not evaluated for want of input: " + strings.Join(unchecked, ", ")
	}
	facts.Add("Rules", summary)
	if closest := safety.ClosestApproach; closest != nil {
		facts.Add("Closest", locationText(*closest))
	}
}

// describeFinding says what stood in the filed path's way, and how each way around it fared.
func describeFinding(w io.Writer, route client.Route) {
	var ways output.Table
	for _, candidate := range route.Candidates {
		if candidate.ID == airspace.AsFiled {
			describeObstacles(w, "As filed:", candidate.Failures)
			continue
		}
		mark, outcome := "✓", "safe"
		if route.Maneuver != nil && route.Maneuver.ID == candidate.ID {
			mark, outcome = "→", "chosen: "+reasonForChoice(route)
		}
		if route.Adjustment != nil && candidate.ID == airspace.AsAdjusted {
			mark, outcome = "→", "chosen: "+landingText(*route.Adjustment)
		}
		if !candidate.Safe {
			mark, outcome = "✗", failureText(candidate.Failures[0])
		}
		ways.Add(mark+" "+candidate.ID, candidate.Name, outcome)
		if candidate.PutLast != nil {
			ways.Add("", "", "put last: "+candidate.PutLast.Detail)
		}
		for _, failure := range candidate.Failures[min(1, len(candidate.Failures)):] {
			ways.Add("", "", failureText(failure))
		}
	}
	if len(ways) > 0 {
		fmt.Fprintln(w, "\nManeuvers:")
		ways.Print(w, "  ")
	}

	if len(route.Memories) > 0 {
		fmt.Fprintln(w, "\nEpisodes recalled:")
		var episodes output.Table
		for _, memory := range route.Memories {
			episodes.Add(memory.ID, fmt.Sprintf("%.3f", memory.Similarity), memory.ManeuverID, memory.Title)
		}
		episodes.Print(w, "  ")
	}
	for _, fallback := range []string{route.Providers.EmbedderFallback, route.Providers.RankerFallback} {
		if fallback != "" {
			fmt.Fprintf(w, "\nThe built-in path served in place of %s.\n", fallback)
		}
	}
	if at := route.EarliestClearDeparture; !at.IsZero() {
		fmt.Fprintf(w, "\nIt would be clear leaving later: --depart %s\n", at.Format(time.RFC3339Nano))
	}
	if len(route.Alternatives) > 0 {
		fmt.Fprintln(w, "\nIt can be booked by planning it again with:")
		var alternatives output.Table
		for _, alternative := range route.Alternatives {
			alternatives.Add(flagsOf(alternative.Flexibility), "it "+adjustmentText(alternative.Adjustment), landingText(alternative.Adjustment))
		}
		alternatives.Print(w, "  ")
	}
}

func describeObstacles(w io.Writer, heading string, failures []client.RuleResult) {
	fmt.Fprintln(w, heading)
	for _, failure := range failures {
		fmt.Fprintf(w, "  ✗ %s: %s\n", ruleName(failure.Rule), failure.Detail)
		for _, location := range failure.Witnesses[:min(len(failure.Witnesses), maxLocationsShown)] {
			fmt.Fprintf(w, "      %s\n        near %.5f, %.5f at %.0f m W84\n", locationText(location), location.Lat, location.Lon, location.AltM)
		}
		if more := len(failure.Witnesses) - maxLocationsShown; more > 0 {
			fmt.Fprintf(w, "      and %d more\n", more)
		}
	}
}

func reasonForChoice(route client.Route) string {
	switch {
	case route.Providers.RankerReason != "":
		return fmt.Sprintf("%s says %q", route.Providers.Ranker, route.Providers.RankerReason)
	case route.Maneuver.MemoryID != "":
		return "it worked in episode " + route.Maneuver.MemoryID
	default:
		return "the cheapest that is safe"
	}
}

func failureText(failure client.RuleResult) string {
	if len(failure.Witnesses) == 0 {
		return ruleName(failure.Rule) + ": " + failure.Detail
	}
	location := failure.Witnesses[0]
	if location.RouteID+location.Name == "" {
		return fmt.Sprintf("%s: %s, at %s", ruleName(failure.Rule), failure.Detail, location.Time.Format(clockLayout))
	}
	return ruleName(failure.Rule) + ": " + locationText(location)
}

// locationText says what is met, how closely, and when.
func locationText(location client.Location) string {
	when := "at " + location.Time.Format(clockLayout)
	other := "route " + location.RouteID
	if location.Overdue {
		other = "overdue " + other
	}
	if location.Nonconforming {
		other = "stray " + other
	}
	switch {
	case location.ZoneID != "":
		return fmt.Sprintf("enters %q (%s) %s", location.Name, location.ZoneID, when)
	case location.CorridorID != "":
		return fmt.Sprintf("enters corridor %q %s", location.Name, when)
	case location.RouteID == "":
		return when
	case location.HorizontalM == nil || location.VerticalM == nil:
		return other + " " + when
	default:
		return fmt.Sprintf("%g m across and %g m in height from %s %s", *location.HorizontalM, *location.VerticalM, other, when)
	}
}

func ruleName(rule client.Rule) string {
	return strings.ReplaceAll(string(rule), "_", " ")
}

func nextStepOf(route client.Route) string {
	switch id := route.RouteID; {
	case route.State == client.RouteStatePlanned && route.Verdict == client.VerdictBlocked:
		return "Nothing is reserved."
	case route.State == client.RouteStatePlanned:
		return "Nothing is reserved yet. To book it: fleetline route commit " + id
	case route.State == client.RouteStateCommitted && len(route.BarredBy) > 0:
		return "Do not take off. To give it up: fleetline route cancel " + id
	case len(route.BarredBy) > 0:
		return "Lead it away: fleetline route divert " + id + " FILE"
	case route.State == client.RouteStateCommitted:
		return "At take-off: fleetline route activate " + id
	case route.State == client.RouteStateActive:
		return "After landing: fleetline route complete " + id
	case route.State == client.RouteStateCompleted && route.Maneuver != nil && route.EpisodeID == "":
		return "Tell the fleet how the maneuver went: fleetline route outcome " + id + " safe"
	case route.State == client.RouteStatePreempted && route.Preemption.OfferedDeparture.IsZero():
		return "Do not take off. It is not clear again within an hour, so plan another."
	case route.State == client.RouteStatePreempted:
		return "Do not take off. To leave at " + route.Preemption.OfferedDeparture.Format(dateLayout) + " instead: fleetline route commit " + id
	case route.State == client.RouteStateCancelled && route.CommandID != "":
		return "Its token still verifies. Once the vehicle has the revocation: fleetline route acknowledge " + route.CommandID
	default:
		return ""
	}
}

func describeRoutes(w io.Writer, routes []client.Route) {
	slices.SortStableFunc(routes, func(a, b client.Route) int {
		return departureOf(a.Trajectory, a.Volumes).Compare(departureOf(b.Trajectory, b.Volumes))
	})
	var rows output.Table
	for _, route := range routes {
		rows.Add(route.RouteID, stateOf(route), departureOf(route.Trajectory, route.Volumes).Format(dateLayout), route.Vehicle.ID, strings.TrimPrefix(verdictOf(route), "it "), route.Label)
	}
	rows.PrintUnder(w, "No routes.", "ROUTE", "STATE", "DEPARTS", "VEHICLE", "VERDICT", "LABEL")
}
