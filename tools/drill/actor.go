package main

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/fleetline/fleetline/client"
)

// maxFlying is how many flights an actor keeps in the air. They all share the present, so more would only be refused.
const maxFlying = 2

// actor is one agent, with the things of its own that it may still change.
type actor struct {
	*workload
	key, project    string
	random          *rand.Rand
	planned, booked []string
	flying          []answer
	// soon is its booking among the flights in the air. It keeps to one, or a fast run would leave no room to take off.
	soon string
	// lastBooked is the line of its latest booking.
	lastBooked []waypoint
	claims     []int64
	subjectOf  map[int64]string
	folder     *folder
}

// request is what an actor has chosen to do.
type request struct {
	kind string
	send func(context.Context, client.Client) (answer, error)
	// about is what the checker needs to know of the request itself.
	about about
}

// refusals are the codes with which each kind of request may rightly be refused.
// A booking can be pre-empted, or can expire, without its actor knowing.
var refusals = map[string][]string{
	"book": {"no_safe_route"}, "flexible": {"no_safe_route"}, "emergency": {"no_safe_route"}, "commit": {"no_safe_route"},
	"rebook": {"no_safe_route", "wrong_state"}, "cancel": {"wrong_state"}, "activate": {"not_clear", "wrong_state"}, "divert": {"not_clear"},
}

func post(kind, path string, body any) request {
	return request{kind: kind, send: func(ctx context.Context, api client.Client) (answer, error) {
		return client.Post[answer](ctx, api, path, body)
	}}
}

func onRoute(kind, verb, routeID string, body any) request {
	r := post(kind, "/v1/routes/"+routeID+"/"+verb, body)
	r.about.Route = routeID
	return r
}

func onSubject(kind, subject string, claim any) request {
	r := post(kind, "/v1/remember", claim)
	r.about.Subject = subject
	return r
}

// take removes and returns a random element.
func take[T any](random *rand.Rand, from *[]T) T {
	i, last := random.IntN(len(*from)), len(*from)-1
	taken := (*from)[i]
	(*from)[i], *from = (*from)[last], (*from)[:last]
	return taken
}

func (a *actor) choose(key string) request {
	switch roll := a.random.IntN(100); {
	case roll < 33:
		return a.chooseBooking(key)
	case roll < 63:
		return a.chooseFlying(key)
	default:
		return a.chooseMemory(key)
	}
}

func (a *actor) chooseBooking(key string) request {
	if id, found := a.takePreempted(a.project); found {
		return onRoute("rebook", "commit", id, struct{}{})
	}
	kind, flight := "book", a.sky.flight(a.random, key, a.sky.someTime(a.random, a.started()))
	switch roll := a.random.IntN(100); {
	case roll < 10 && len(a.planned) > 0:
		return onRoute("commit", "commit", take(a.random, &a.planned), struct{}{})
	case roll < 20 && len(a.booked) > 0:
		return onRoute("cancel", "cancel", take(a.random, &a.booked), struct{}{})
	case roll < 30:
		kind, flight["commit"] = "plan", false
	case roll < 42:
		kind = "flexible"
		flight["flexibility"] = map[string]any{"depart_within_s": 120, "heights": a.random.IntN(2) == 0, "detour": a.random.IntN(2) == 0}
	case roll < 52:
		kind, flight["priority"], flight["reason"], flight["allow_maneuvers"] = "emergency", "emergency", key, false
		if a.lastBooked != nil && roll%2 == 0 {
			flight["waypoints"] = a.lastBooked
			delete(flight, "ground_alt_m")
		}
	case roll < 58 && a.soon != "":
		return onRoute("cancel", "cancel", a.soon, struct{}{})
	case roll < 58:
		flight = a.sky.flight(a.random, key, time.Now().Add(40*time.Second))
	}
	return post(kind, "/v1/routes/plan", flight)
}

func (a *actor) chooseFlying(key string) request {
	roll := a.random.IntN(100)
	if len(a.flying) == 0 || (roll < 50 && len(a.flying) < maxFlying) {
		if a.soon != "" && roll%2 == 0 {
			return onRoute("activate", "activate", a.soon, struct{}{})
		}
		if len(a.booked) == 0 {
			return a.chooseBooking(key)
		}
		// These bookings are for tomorrow, so they move.
		return onRoute("activate", "activate", take(a.random, &a.booked), struct{}{})
	}
	flight, now := a.flying[a.random.IntN(len(a.flying))], time.Now().Truncate(time.Millisecond)
	switch roll = a.random.IntN(100); {
	case roll < 15 || now.After(flight.Trajectory[len(flight.Trajectory)-1].Time):
		return onRoute("complete", "complete", flight.RouteID, struct{}{})
	case roll < 30:
		return onRoute("divert", "divert", flight.RouteID, diversion(a.random, flight.Trajectory, now))
	}
	r := onRoute("positions", "positions", flight.RouteID, report(flight.Trajectory, now, roll >= 96))
	r.about.Time = now
	return r
}

func (a *actor) chooseMemory(key string) request {
	// A few subjects are talked of at any time, so writers race for them, and each ends with about five claims.
	const subjectsAtOnce, operationsPerSubject = 20, 70
	subject := fmt.Sprintf("service-%x", crc32.ChecksumIEEE(fmt.Append(nil, a.started()/operationsPerSubject+a.random.IntN(subjectsAtOnce))))
	claim := map[string]any{
		"action": "record", "idempotency_key": key, "kind": "fact", "text": key,
		"subject": subject, "predicate": "port", "value": 8080 + a.random.IntN(5)/4,
	}
	switch roll := a.random.IntN(100); {
	case roll < 8 && len(a.claims) > 0:
		return post("retract", "/v1/remember", map[string]any{"action": "retract", "idempotency_key": key, "id": take(a.random, &a.claims), "reason": key})
	case roll < 17 && len(a.claims) > 0:
		id := take(a.random, &a.claims)
		// A successor brings its disputes to all that agree with it. If most changed subject, disputes would grow without end.
		if a.random.IntN(10) > 0 {
			subject = a.subjectOf[id]
		}
		claim["action"], claim["id"], claim["subject"] = "supersede", id, subject
		return onSubject("supersede", subject, claim)
	case roll < 21 && len(a.claims) > 1:
		pair := []int64{take(a.random, &a.claims), take(a.random, &a.claims)}
		a.claims = append(a.claims, pair...)
		r := post("dispute", "/v1/remember", map[string]any{"action": "dispute", "idempotency_key": key, "id": pair[0], "to": pair[1], "reason": key})
		r.about.Claims = pair
		return r
	case roll < 62:
		return onSubject("record", subject, claim)
	case roll < 75:
		line := fmt.Appendf(nil, `{"source":"markdown","source_id":%q,"text":"Note %s is on the port of %s"}`, key, markerOf(key), subject)
		return post("ingest", "/v1/ingest", client.File{MediaType: "application/x-ndjson", Content: line})
	case roll < 85:
		a.folder.change(a.random, key)
		return request{kind: "sync", send: a.folder.sync}
	default:
		return post("search", "/v1/recall", map[string]any{"action": "search", "query": subject + " port"})
	}
}

// act does what a careful client does: it sends the same request, with the same
// key, to any server until it gets an answer that is not "try again".
func (a *actor) act(ctx context.Context, key string, r request) error {
	done := operation{Key: key, Kind: r.kind, about: r.about}
	var last error
	err := eventually(ctx, "an answer to "+key, func() bool {
		attempt, cancel := context.WithTimeout(ctx, attemptTimeout)
		defer cancel()
		api := a.cluster.anyServer().WithKey(a.key).Once(key)
		api.MaxAttempts = 1
		done.Attempts++
		done.answer, last = r.send(attempt, api)
		if done.Status, done.Code = client.ProblemOf(last).Status, client.ProblemOf(last).Code; last == nil {
			done.Status = http.StatusOK
		}
		return done.Status != 0 && done.Status != http.StatusServiceUnavailable
	})
	// A diversion says where the vehicle is, which an outage can make too old.
	mayBeRefused := slices.Contains(refusals[r.kind], done.Code) || (r.kind == "divert" && done.Attempts > 1 && done.Code == "invalid_input")
	// Without idempotency keys, a retry is rightly told that the thing has changed already.
	if err != nil || (last != nil && !mayBeRefused && !a.sabotage) {
		return fmt.Errorf("%s %s was answered with: %w", r.kind, key, cmp.Or(last, err))
	}
	a.learn(done)
	done.Trajectory = nil
	a.record(a.project, done)
	return nil
}

// learn notes what an answer lets the actor do next.
func (a *actor) learn(done operation) {
	if done.Kind == "complete" || (done.Kind == "divert" && done.acknowledged()) {
		a.flying = slices.DeleteFunc(a.flying, func(flight answer) bool { return flight.RouteID == done.Route })
	}
	if done.Route == a.soon && done.Code != "not_clear" {
		a.soon = ""
	}
	if !done.acknowledged() {
		return
	}
	switch done.Kind {
	case "plan":
		a.planned = append(a.planned, done.RouteID)
	case "book", "flexible", "emergency", "commit":
		if time.Until(done.Trajectory[0].Time) < time.Hour {
			a.soon = done.RouteID
		} else if a.booked = append(a.booked, done.RouteID); done.Kind == "book" {
			a.lastBooked = done.Trajectory
		}
	case "activate", "divert":
		a.flying = append(a.flying, done.answer)
	case "record", "supersede":
		a.claims, a.subjectOf[done.Data.Claim.ID] = append(a.claims, done.Data.Claim.ID), done.Subject
	}
}
