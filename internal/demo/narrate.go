package demo

import (
	"fmt"
	"slices"
	"strings"
)

// Narrate tells a race in a few lines, the winner first.
func (r Race) Narrate() []string {
	racers := slices.Clone(r.Racers)
	if racers[0].Route.Maneuver != nil {
		slices.Reverse(racers)
	}
	var lines []string
	for _, racer := range racers {
		lines = append(lines, racer.narrate()...)
	}
	return lines
}

func (r Racer) narrate() (lines []string) {
	route, name := r.Route, r.Route.Vehicle.ID
	if len(r.RefusedBy) > 0 {
		lines = append(lines, fmt.Sprintf("%s was refused by the failed broker of %s, and went through %s.", name, strings.Join(r.RefusedBy, " and "), r.Broker))
	}
	if route.Maneuver == nil {
		return append(lines, name+" got through first, and flies as filed.")
	}

	came := name + " came second"
	if retries := route.RetryCount; retries != nil && *retries > 0 {
		came += fmt.Sprintf(" (retries: %d)", *retries)
	}
	if filed := route.Counterfactual.FiledClosestApproach; filed != nil {
		came += fmt.Sprintf(". As filed, the two would have passed %.1f m apart", *filed.HorizontalM)
	}
	lines = append(lines, came+".")

	why := "the cheapest safe maneuver"
	for _, memory := range route.Memories {
		if guide := route.Maneuver.MemoryID; guide != nil && *guide == memory.ID {
			why = fmt.Sprintf("as in episode %s (similarity %.3f)", memory.ID, memory.Similarity)
		}
	}
	lines = append(lines, fmt.Sprintf("It yields by %s, %s: %s.", route.Maneuver.Name, route.Maneuver.ID, why))
	if other := route.Counterfactual.WithoutMemory; other != nil && *other != route.Maneuver.ID {
		lines = append(lines, fmt.Sprintf("Without memory it would have flown %s.", *other))
	}
	return lines
}
