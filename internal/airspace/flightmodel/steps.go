package flightmodel

import (
	"fmt"
	"slices"
)

// maxSteps bounds a mission with its jumps unrolled.
const maxSteps = 200_000

// sequence is the order in which a mission's items are flown.
type sequence struct {
	// steps are indexes of items. Jumps are among them, whether taken or not.
	steps []int
	// lap is how many of the last steps repeat for ever, or 0 if the mission ends.
	lap int
}

// unroll follows the jumps from an item on. An endless circuit is flown twice, so that the second
// lap holds the leg that closes it. As on an autopilot, a jump that is used up stays used up.
func unroll(items []Item, first int) (sequence, error) {
	var steps []int
	taken := map[int]int{}
	for next := first; next < len(items); {
		index, item := next, items[next]
		next++
		if item.Kind == Jump && item.Endless && taken[index] > 0 {
			lap := len(steps) - slices.Index(steps, index)
			return sequence{append(steps, index), lap}, nil
		}
		if item.Kind == Jump && (item.Endless || taken[index] < item.Repeats) {
			taken[index]++
			next = item.Target
		}
		if steps = append(steps, index); len(steps) > maxSteps {
			return sequence{}, fmt.Errorf("%s: the mission unrolls to more than %d items", item.Label, maxSteps)
		}
		if item.Kind == Return || item.Kind == Parachute || item.Kind == Loiter && item.Endless {
			break
		}
	}
	return sequence{steps: steps}, nil
}

// item is the one being flown.
func (f *flyer) item() Item {
	return f.mission.Items[f.steps[min(f.step, len(f.steps)-1)]]
}

// nextMove finds the next item that takes the vehicle anywhere.
func (f *flyer) nextMove() (Item, bool) {
	for _, index := range f.steps[min(f.step+1, len(f.steps)):] {
		if item := f.mission.Items[index]; item.moves() {
			return item, true
		}
	}
	return Item{}, false
}
