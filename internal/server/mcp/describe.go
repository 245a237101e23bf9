package mcp

import (
	"fmt"
	"strings"

	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// The functions here read replies leniently: a member that is missing costs a headline, never the result.

// memoryData is what the headlines of recall and remember draw on.
type memoryData struct {
	Hits      []wire.Raw `json:"hits"`
	Conflicts []wire.Raw `json:"conflicts"`
	Events    []wire.Raw `json:"events"`
	Claims    []wire.Raw `json:"claims"`
	Similar   []struct {
		Same bool `json:"same"`
	} `json:"similar"`
	Chunk    *struct{} `json:"chunk"`
	Conflict *struct{} `json:"conflict"`
	Claim    *struct {
		ID    int64  `json:"id"`
		State string `json:"state"`
	} `json:"claim"`
	Replay bool   `json:"idempotent_replay"`
	Cursor string `json:"cursor"`
}

func describeMemory(reply []byte) string {
	var envelope struct {
		Tool      string     `json:"tool"`
		Action    string     `json:"action"`
		Data      wire.Raw   `json:"data"`
		Conflicts []wire.Raw `json:"conflicts"`
		Warnings  []warning  `json:"warnings"`
	}
	var data memoryData
	_ = wire.Unmarshal(reply, &envelope)
	_ = wire.Unmarshal(envelope.Data, &data)

	if envelope.Action == "brief" {
		return briefText(reply)
	}
	var text strings.Builder
	if envelope.Tool == "remember" {
		text.WriteString(data.writeHeadline(envelope.Action) + "\n")
	} else {
		text.WriteString(data.readHeadline(envelope.Action) + "\n")
	}
	writeWarnings(&text, envelope.Warnings)
	// The conflicts action has them as its data already.
	if len(envelope.Conflicts) > 0 && envelope.Action != "conflicts" {
		text.WriteString("Conflicts that bear on this. While one is open, none of its claims is settled:\n")
		writeItems(&text, envelope.Conflicts)
	}
	writeMembers(&text, envelope.Data)
	if data.Cursor != "" {
		text.WriteString("There is more: repeat the call with this cursor.\n")
	}
	return text.String()
}

func (d memoryData) readHeadline(action string) string {
	switch {
	case action == "search" && len(d.Hits) == 0:
		return "No hits. Other words, or fewer filters, may find something."
	case action == "search":
		return fmt.Sprintf("Hits, best first: %d. The get action has the whole of each.", len(d.Hits))
	case action == "conflicts":
		return fmt.Sprintf("Conflicts: %d.", len(d.Conflicts))
	case action == "history":
		return fmt.Sprintf("Events: %d.", len(d.Events))
	case action == "lookup", d.Claims != nil:
		return fmt.Sprintf("Claims: %d.", len(d.Claims))
	case action == "get" && d.Chunk == nil && d.Claim == nil && d.Conflict == nil:
		return "Nothing has that id. For a conflict's id, give kind=conflict."
	default:
		return fmt.Sprintf("The result of %s:", action)
	}
}

func (d memoryData) writeHeadline(action string) string {
	headline := fmt.Sprintf("The %s is committed.", action)
	if d.Replay {
		headline = fmt.Sprintf("This %s was committed before, under the same idempotency_key. What follows is its first result.", action)
	}
	if d.Claim != nil {
		headline += fmt.Sprintf(" Claim %d is %s.", d.Claim.ID, d.Claim.State)
	}
	for _, similar := range d.Similar {
		if !similar.Same && d.Claim != nil {
			return headline + fmt.Sprintf(similarAdvice, d.Claim.ID)
		}
	}
	if len(d.Similar) > 0 {
		headline += " It repeats the claim under similar, and counts as corroboration. There is nothing more to do."
	}
	return headline
}

const similarAdvice = `
The claims under similar may say the same as yours, or the opposite. Read each one:
- If it contradicts yours and is another agent's, call remember with action=dispute, id=%d, to=its id, and a reason.
- If it is your own and out of date, retract it.
- If it agrees, or is about something else, do nothing.`

func describeRoute(reply []byte) string {
	var route struct {
		State       string     `json:"state"`
		Verdict     string     `json:"verdict"`
		BarredBy    []wire.Raw `json:"barred_by"`
		Conformance string     `json:"conformance"`
		Learned     *struct{}  `json:"learned"`
	}
	_ = wire.Unmarshal(reply, &route)
	switch {
	case len(route.BarredBy) > 0:
		return headed("Barred: something has come in its way (see barred_by). On the ground, wait or cancel. In the air, divert.", reply)
	case route.Conformance == "nonconforming":
		return headed("Off its booking (see last_position). Return to the trajectory, divert, or land.", reply)
	case route.Verdict == "blocked":
		return headed("Blocked: do not fly. Nothing is reserved. The failed rules are below.", reply)
	case route.State == "committed" || route.State == "active":
		return headed(fmt.Sprintf("The route is %s. Fly only the trajectory below.", route.State), reply)
	case route.State == "preempted":
		return headed("Do not fly: the route gave way to an emergency. commit_route takes preemption.offered_departure, if there is one.", reply)
	case route.State != "planned":
		return headed(fmt.Sprintf("The route is %s, and reserves nothing.", route.State), reply)
	case route.Verdict == "maneuver":
		return headed("Safe only with a maneuver, so the trajectory below differs from yours. Nothing is reserved until commit_route.", reply)
	case route.Verdict == "adjusted":
		return headed("Safe once adjusted within its flexibility, so the trajectory below differs from yours. Nothing is reserved until commit_route.", reply)
	case route.Learned != nil:
		return headed("Clear, with the times and margins that past flights call for: fly the trajectory below. Nothing is reserved until commit_route.", reply)
	default:
		return headed("Clear as filed. Nothing is reserved until commit_route.", reply)
	}
}

func describeTrack(reply []byte) string {
	return headed("The flight is filed, with what it showed.", reply)
}

func describeReceipt(reply []byte) string {
	return headed("The signed receipt. This text omits empty members; `fleetline receipt verify` needs the API's own reply.", reply)
}

func describeFailure(reply []byte) string {
	var result failure
	_ = wire.Unmarshal(reply, &result)
	var text strings.Builder
	text.WriteString("The call failed.\n")
	writeWarnings(&text, result.Warnings)
	writeMembers(&text, result.Error)
	return text.String()
}

func headed(headline string, object wire.Raw) string {
	var text strings.Builder
	text.WriteString(headline + "\n")
	writeMembers(&text, object)
	return text.String()
}

func writeWarnings(text *strings.Builder, warnings []warning) {
	for _, w := range warnings {
		fmt.Fprintf(text, "Warning (%s): %s\n", w.Code, strings.Join(strings.Fields(w.Message), " "))
	}
}
