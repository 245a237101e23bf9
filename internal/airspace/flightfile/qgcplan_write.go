package flightfile

import (
	"encoding/json"
	"math"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/flightmodel"
)

// object is a JSON object that keeps the members which it does not understand.
type object map[string]any

// objectOf leaves each member as it is written.
func objectOf(text []byte) (object, error) {
	var members map[string]json.RawMessage
	err := json.Unmarshal(text, &members)
	o := object{}
	for name, member := range members {
		o[name] = member
	}
	return o, err
}

// rewritePlan puts revised rows in the place of a plan's items. A pattern whose rows are all still
// there, together and unchanged, stays a pattern. Any other is written out as its commands.
func rewritePlan(text []byte, planItems []json.RawMessage, originals, revised []row) ([]byte, error) {
	lengths := map[int]int{}
	for _, r := range originals {
		lengths[r.planItem]++
	}
	var items []any
	for len(revised) > 0 {
		first := revised[0]
		run := 1
		for run < min(lengths[first.planItem], len(revised)) && revised[run].planItem == first.planItem {
			run++
		}
		if isPattern := first.planItem != flightmodel.Added && !slices.Equal(first.json, planItems[first.planItem]); isPattern && run == lengths[first.planItem] {
			items, revised = append(items, planItems[first.planItem]), revised[run:]
		} else {
			items, revised = append(items, first.simpleItem()), revised[1:]
		}
	}

	plan, err := objectOf(text)
	if err != nil {
		return nil, err
	}
	members, _ := plan["mission"].(json.RawMessage)
	mission, err := objectOf(members)
	if err != nil {
		return nil, err
	}
	mission["items"], plan["mission"] = items, mission
	return indented(plan)
}

// simpleItem writes the row over the JSON that it came from, if any.
func (r row) simpleItem() object {
	item, _ := objectOf(r.json)
	params := make([]*float64, len(r.params))
	for i, param := range r.params {
		if !math.IsNaN(param) {
			params[i] = &param
		}
	}
	item["type"], item["command"], item["frame"], item["params"] = "SimpleItem", r.command, r.frame, params
	item["doJumpId"], item["autoContinue"] = r.jumpID, !r.pauses
	if item["coordinate"] != nil {
		item["params"], item["coordinate"] = params[:4], params[4:]
	}
	if r.planItem == flightmodel.Added {
		// QGroundControl would prefer these to a changed height in the params.
		delete(item, "Altitude")
		delete(item, "AltitudeMode")
		delete(item, "AMSLAltAboveTerrain")
	}
	return item
}

// newPlan writes a plan around rows that did not come from one.
func newPlan(home row, rows []row, vehicle flight.Profile) ([]byte, error) {
	items := make([]object, len(rows))
	for i, r := range rows {
		items[i] = r.simpleItem()
	}
	first := func(numbers []int) int { return append(slices.Clone(numbers), 0)[0] }
	// QGroundControl refuses a plan that lacks any of these members.
	return indented(object{
		"fileType": "Plan", "version": 1, "groundStation": "Fleetline",
		"geoFence":    object{"version": 2, "circles": []any{}, "polygons": []any{}},
		"rallyPoints": object{"version": 2, "points": []any{}},
		"mission": object{
			"version": 2, "firmwareType": first(firmwareTypes[vehicle.Autopilot]), "vehicleType": first(vehicleTypes[vehicle.Airframe]),
			"hoverSpeed": 5, "cruiseSpeed": 15, "plannedHomePosition": home.params[4:], "items": items,
		},
	})
}

func indented(value any) ([]byte, error) {
	text, err := json.MarshalIndent(value, "", "    ")
	return append(text, '\n'), err
}
