package airspace

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/cli/output"
)

const (
	clockLayout = "15:04:05Z"
	dateLayout  = "2006-01-02 " + clockLayout
	// maxWitnessesShown keeps a refusal in a busy sky on one screen. --json has them all.
	maxWitnessesShown = 3
)

func describeRoute(w io.Writer, route airspace.Route) {
	fmt.Fprintf(w, "%s is %s: %s.\n\n", cmp.Or(route.Label, "The route"), stateOf(route), verdictOf(route.Finding))

	var facts output.Table
	facts.Add("Route", route.RouteID)
	facts.Add("Vehicle", fmt.Sprintf("%s (class %s, region %s)", route.Vehicle.ID, route.Vehicle.Class, route.Region))
	if path := route.Trajectory; len(path) > 0 {
		start, end := path[0].Time, path[len(path)-1].Time
		facts.Add("Departs", fmt.Sprintf("%s, give or take %g s", start.Format(dateLayout), route.TimeUncertaintyS))
		facts.Add("Flies", fmt.Sprintf("%s in %s through %d waypoints, %s", lengthOf(path), end.Sub(start).Round(time.Second), len(path), heightsOf(route)))
	} else {
		facts.Add("Reserves", fmt.Sprintf("%s from %s", output.Counted(len(route.Volumes), "volume"), departureOf(route).Format(dateLayout)))
	}
	if route.Verdict != airspace.Blocked {
		addSafety(&facts, route.Safety)
	}
	if route.ReceiptID != "" {
		facts.Add("Receipt", route.ReceiptID)
	}
	if route.CancelReason != "" {
		facts.Add("Reason", route.CancelReason)
	}
	if route.EpisodeID != "" {
		facts.Add("Outcome", "filed as episode "+route.EpisodeID)
	}
	facts.Print(w, "  ")

	if route.Verdict != airspace.Clear {
		fmt.Fprintln(w)
		describeFinding(w, route.Finding)
	}
	if next := nextStepOf(route); next != "" {
		fmt.Fprintf(w, "\n%s\n", next)
	}
}

func stateOf(route airspace.Route) string {
	if route.Overdue {
		return "overdue"
	}
	return string(route.State)
}

func verdictOf(finding airspace.Finding) string {
	switch {
	case finding.Verdict == airspace.Blocked:
		return "blocked"
	case finding.Maneuver != nil:
		return "it yields by " + finding.Maneuver.Name
	default:
		return "clear as filed"
	}
}

func departureOf(route airspace.Route) time.Time {
	if len(route.Trajectory) > 0 {
		return route.Trajectory[0].Time
	}
	startsFirst := func(a, b flight.Volume) int { return a.TimeStart.Value.Compare(b.TimeStart.Value) }
	return slices.MinFunc(route.Volumes, startsFirst).TimeStart.Value.UTC()
}

func lengthOf(path []flight.Waypoint) string {
	metres := geometry.Metres(int64(flight.PathThrough(path).LengthMM()))
	if metres < 1000 {
		return fmt.Sprintf("%.0f m", metres)
	}
	return fmt.Sprintf("%.1f km", metres/1000)
}

func heightsOf(route airspace.Route) string {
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

func addSafety(facts *output.Table, safety airspace.Safety) {
	var unchecked []string
	for _, result := range safety.Rules {
		if result.Status == rules.NotEvaluated {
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
func describeFinding(w io.Writer, finding airspace.Finding) {
	var ways output.Table
	for _, candidate := range finding.Candidates {
		if candidate.ID == airspace.AsFiled {
			describeObstacles(w, candidate.Failures)
			continue
		}
		mark, outcome := "✓", "safe"
		if finding.Maneuver != nil && finding.Maneuver.ID == candidate.ID {
			mark, outcome = "→", "chosen: "+reasonForChoice(finding)
		}
		if !candidate.Safe {
			mark, outcome = "✗", failureText(candidate.Failures[0])
		}
		ways.Add(mark+" "+candidate.ID, candidate.Name, outcome)
		for _, failure := range candidate.Failures[min(1, len(candidate.Failures)):] {
			ways.Add("", "", failureText(failure))
		}
	}
	if len(ways) > 0 {
		fmt.Fprintln(w, "\nManeuvers:")
		ways.Print(w, "  ")
	}

	if len(finding.Memories) > 0 {
		fmt.Fprintln(w, "\nEpisodes recalled:")
		var episodes output.Table
		for _, memory := range finding.Memories {
			episodes.Add(memory.ID, fmt.Sprintf("%.3f", memory.Similarity), memory.ManeuverID, memory.Title)
		}
		episodes.Print(w, "  ")
	}
	for _, fallback := range []string{finding.Providers.EmbedderFallback, finding.Providers.RankerFallback} {
		if fallback != "" {
			fmt.Fprintf(w, "\nThe built-in path served in place of %s.\n", fallback)
		}
	}
	if at := finding.EarliestDeparture; !at.IsZero() {
		fmt.Fprintf(w, "\nIt would be clear leaving later: --depart %s\n", at.Format(time.RFC3339Nano))
	}
}

func describeObstacles(w io.Writer, failures []rules.Result) {
	fmt.Fprintln(w, "As filed:")
	for _, failure := range failures {
		fmt.Fprintf(w, "  ✗ %s: %s\n", ruleName(failure.Rule), failure.Detail)
		for _, location := range failure.Locations[:min(len(failure.Locations), maxWitnessesShown)] {
			fmt.Fprintf(w, "      %s\n        near %.5f, %.5f at %.0f m W84\n", locationText(location), location.Lat, location.Lon, location.AltM)
		}
		if more := len(failure.Locations) - maxWitnessesShown; more > 0 {
			fmt.Fprintf(w, "      and %d more\n", more)
		}
	}
}

func reasonForChoice(finding airspace.Finding) string {
	switch {
	case finding.Providers.RankerReason != "":
		return fmt.Sprintf("%s says %q", finding.Providers.Ranker, finding.Providers.RankerReason)
	case finding.Maneuver.MemoryID != nil:
		return "it worked in episode " + *finding.Maneuver.MemoryID
	default:
		return "the cheapest that is safe"
	}
}

func failureText(failure rules.Result) string {
	if len(failure.Locations) == 0 {
		return ruleName(failure.Rule) + ": " + failure.Detail
	}
	location := failure.Locations[0]
	if location.RouteID+location.Name == "" {
		return fmt.Sprintf("%s: %s, at %s", ruleName(failure.Rule), failure.Detail, location.Time.Format(clockLayout))
	}
	return ruleName(failure.Rule) + ": " + locationText(location)
}

// locationText says what is met, how closely, and when.
func locationText(location rules.Location) string {
	when := "at " + location.Time.Format(clockLayout)
	other := "route " + location.RouteID
	if location.Overdue {
		other = "overdue " + other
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

func ruleName(rule rules.Rule) string {
	return strings.ReplaceAll(string(rule), "_", " ")
}

func nextStepOf(route airspace.Route) string {
	switch id := route.RouteID; {
	case route.State == airspace.Planned && route.Verdict == airspace.Blocked:
		return "Nothing is reserved."
	case route.State == airspace.Planned:
		return "Nothing is reserved yet. To book it: fleetline route commit " + id
	case route.State == airspace.Committed && route.Maneuver != nil:
		return "Fly this trajectory, not the filed one: fleetline route export " + id + " --output flown.plan"
	case route.State == airspace.Committed:
		return "At take-off: fleetline route activate " + id
	case route.State == airspace.Active:
		return "After landing: fleetline route complete " + id
	case route.State == airspace.Completed && route.Maneuver != nil && route.EpisodeID == "":
		return "Tell the fleet how the maneuver went: fleetline route outcome " + id + " safe"
	case route.State == airspace.Cancelled && route.CommandID != "":
		return "Its token still verifies. Once the vehicle has the revocation: fleetline route acknowledge " + route.CommandID
	default:
		return ""
	}
}

func describeRoutes(w io.Writer, routes []airspace.Route) {
	slices.SortStableFunc(routes, func(a, b airspace.Route) int { return departureOf(a).Compare(departureOf(b)) })
	var rows output.Table
	for _, route := range routes {
		rows.Add(route.RouteID, stateOf(route), departureOf(route).Format(dateLayout), route.Vehicle.ID, strings.TrimPrefix(verdictOf(route.Finding), "it "), route.Label)
	}
	rows.PrintUnder(w, "No routes.", "ROUTE", "STATE", "DEPARTS", "VEHICLE", "VERDICT", "LABEL")
}
