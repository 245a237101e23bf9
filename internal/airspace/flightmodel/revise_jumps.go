package flightmodel

import "slices"

// A maneuver belongs to one pass over an item. If jumps fly that item more than once, the mission is
// written out pass by pass. Otherwise it keeps its jumps.

func (r *reviser) canEditInPlace(byStep [][]Revised) bool {
	passes := map[int]int{}
	for _, index := range r.steps {
		passes[index]++
	}
	for step, items := range byStep {
		if isEdited := len(items) > 1 || items[0].Changed; isEdited && passes[r.steps[step]] > 1 {
			return false
		}
	}
	return true
}

func (r *reviser) editedInPlace(byStep [][]Revised) (revised []Revised) {
	firstPass, repeats := map[int][]Revised{}, map[int]bool{}
	for step, index := range slices.Backward(r.steps) {
		firstPass[index], repeats[index] = byStep[step], firstPass[index] != nil
	}
	positions := make([]int, len(r.mission.Items))
	for index, item := range r.mission.Items {
		positions[index] = len(revised)
		if items, isFlown := firstPass[index]; isFlown {
			revised = append(revised, items...)
		} else {
			revised = append(revised, Revised{Item: item, Original: index})
		}
		if repeats[index] {
			// What was put before it, such as the vehicle's own speed, is for the first pass alone.
			positions[index] = len(revised) - 1
		}
	}
	for i, item := range revised {
		if item.Kind == Jump {
			revised[i].Target = positions[item.Target]
		}
	}
	return revised
}

func (r *reviser) unrolled(byStep [][]Revised) (revised []Revised) {
	lapStart, isFlown := 0, map[int]bool{}
	for step, items := range byStep {
		isFlown[r.steps[step]] = true
		if step == len(byStep)-r.lap {
			lapStart = len(revised)
		}
		revised = append(revised, items...)
		if last := len(revised) - 1; revised[last].Kind == Jump {
			revised[last].Target = lapStart
			if closesCircuit := r.lap > 0 && step == len(byStep)-1; !closesCircuit {
				revised = revised[:last]
			}
		}
	}
	// Items that are never reached, such as a landing for a return to use, stay where nothing runs on into them.
	if last := revised[len(revised)-1]; last.Kind == Return || last.Endless {
		for index, item := range r.mission.Items {
			if item.Kind != Jump && !isFlown[index] {
				revised = append(revised, Revised{Item: item, Original: index})
			}
		}
	}
	return revised
}
