package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/trust"
)

const (
	projects = 3
	// attemptTimeout moves a client on from a server that has been suspended.
	attemptTimeout = 5 * time.Second
)

// operation is one request, sent until it got a definite answer.
type operation struct {
	// Key is its idempotency key, and is also written into whatever it creates.
	Key      string `json:"key"`
	Kind     string `json:"kind"`
	Attempts int    `json:"attempts"`
	Status   int    `json:"status"`
	Code     string `json:"code,omitempty"`
	answer
}

// answer is what the drill needs from any reply.
type answer struct {
	RouteID   string `json:"route_id,omitempty"`
	ReceiptID string `json:"receipt_id,omitempty"`
	Token     string `json:"token,omitempty"`
	Data      struct {
		Claim struct {
			ID int64 `json:"id"`
		} `json:"claim"`
	} `json:"data,omitzero"`
}

func (o operation) acknowledged() bool { return o.Status == http.StatusOK }

type workload struct {
	options
	cluster *cluster
	sky     sky
	keys    []string

	next, allowed atomic.Int64
	mu            sync.Mutex
	history       []operation
}

func newWorkload(ctx context.Context, c *cluster, o options) (*workload, error) {
	w := &workload{options: o, cluster: c, sky: newSky(o.operations)}
	for n := range o.clients {
		issued, err := client.Post[trust.IssuedKey](ctx, c.anyServer(), "/v1/keys", trust.KeyRequest{
			Project: fmt.Sprint("operator-", n%projects), Agent: fmt.Sprint("agent-", n),
			Roles: []scope.Role{scope.Read, scope.Write, scope.Ingest, scope.Fly},
		})
		if err != nil {
			return nil, err
		}
		w.keys = append(w.keys, issued.Key)
	}
	_, err := c.anyServer().Send(ctx, http.MethodPost, "/v1/corridors", corridor())
	return w, err
}

func (w *workload) started() int         { return int(min(w.next.Load(), w.allowed.Load())) }
func (w *workload) allow(operations int) { w.allowed.Store(int64(operations)) }

func (w *workload) run(ctx context.Context) error {
	clients, ctx := errgroup.WithContext(ctx)
	for n, key := range w.keys {
		actor := &actor{workload: w, key: key, random: rand.New(rand.NewPCG(w.seed, uint64(n)+1))}
		clients.Go(func() error {
			for number := w.next.Add(1); number <= int64(w.operations); number = w.next.Add(1) {
				if err := eventually(ctx, "a fault to be mended", func() bool { return number <= w.allowed.Load() }); err != nil {
					return err
				}
				if err := actor.act(ctx, fmt.Sprint("op-", number)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return clients.Wait()
}

// actor is one agent, with the things of its own that it may still change.
type actor struct {
	*workload
	key             string
	random          *rand.Rand
	planned, booked []string
	claims          []int64
}

// take removes and returns a random element.
func take[T any](random *rand.Rand, from *[]T) T {
	i, last := random.IntN(len(*from)), len(*from)-1
	taken := (*from)[i]
	(*from)[i], *from = (*from)[last], (*from)[:last]
	return taken
}

// choose picks the next request.
func (a *actor) choose(key string) (kind, path string, body any) {
	const claimsPerSubject = 12
	subject := fmt.Sprint("service-", a.random.IntN(max(a.operations/projects/claimsPerSubject/3, 1)))
	claim := map[string]any{
		"action": "record", "idempotency_key": key, "kind": "fact", "text": key,
		"subject": subject, "predicate": "port", "value": 8080 + a.random.IntN(5)/4,
	}
	switch roll := a.random.IntN(100); {
	case roll < 6 && len(a.planned) > 0:
		return "commit", "/v1/routes/" + take(a.random, &a.planned) + "/commit", struct{}{}
	case roll < 12 && len(a.booked) > 0:
		return "cancel", "/v1/routes/" + take(a.random, &a.booked) + "/cancel", struct{}{}
	case roll < 18:
		return "plan", "/v1/routes/plan", a.sky.flight(a.random, key, false)
	case roll < 48:
		return "book", "/v1/routes/plan", a.sky.flight(a.random, key, true)
	case roll < 54 && len(a.claims) > 0:
		return "retract", "/v1/remember", map[string]any{"action": "retract", "idempotency_key": key, "id": take(a.random, &a.claims), "reason": key}
	case roll < 60 && len(a.claims) > 0:
		claim["action"], claim["id"] = "supersede", take(a.random, &a.claims)
		return "supersede", "/v1/remember", claim
	case roll < 86:
		return "record", "/v1/remember", claim
	case roll < 92:
		line := fmt.Appendf(nil, `{"source":"markdown","source_id":%q,"text":"Note %[1]s is on the port of %s"}`, key, subject)
		return "ingest", "/v1/ingest", client.File{MediaType: "application/x-ndjson", Content: line}
	default:
		return "search", "/v1/recall", map[string]any{"action": "search", "query": subject + " port"}
	}
}

// act does what a careful client does: it sends the same request, with the same
// key, to any server until it gets an answer that is not "try again".
func (a *actor) act(ctx context.Context, key string) error {
	kind, path, body := a.choose(key)
	done := operation{Key: key, Kind: kind}
	var last error
	err := eventually(ctx, "an answer to "+key, func() bool {
		attempt, cancel := context.WithTimeout(ctx, attemptTimeout)
		defer cancel()
		done.Attempts++
		done.answer, last = client.Post[answer](attempt, a.cluster.anyServer().WithKey(a.key).Once(key), path, body)
		if done.Status, done.Code = client.ProblemOf(last).Status, client.ProblemOf(last).Code; last == nil {
			done.Status = http.StatusOK
		}
		return done.Status != 0 && done.Status != http.StatusServiceUnavailable
	})
	// Without idempotency keys, a retry is rightly told that the thing has changed already.
	if err != nil || (last != nil && done.Code != "no_safe_route" && !a.sabotage) {
		return fmt.Errorf("%s %s was answered with: %w", kind, key, cmp.Or(last, err))
	}
	switch {
	case !done.acknowledged():
	case kind == "plan":
		a.planned = append(a.planned, done.RouteID)
	case kind == "book", kind == "commit":
		a.booked = append(a.booked, done.RouteID)
	case kind == "record", kind == "supersede":
		a.claims = append(a.claims, done.Data.Claim.ID)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.history = append(a.history, done)
	return nil
}

func (w *workload) summary() string {
	var refused, retried int
	for _, done := range w.history {
		if !done.acknowledged() {
			refused++
		}
		if done.Attempts > 1 {
			retried++
		}
	}
	return fmt.Sprintf("%d operations (%d refused, %d sent more than once)", len(w.history), refused, retried)
}

// save keeps the history, since a seed cannot repeat the timing.
func (w *workload) save(path string) error {
	var lines bytes.Buffer
	for _, done := range w.history {
		line, err := wire.Marshal(done)
		if err != nil {
			return err
		}
		lines.Write(append(line, '\n'))
	}
	return os.WriteFile(path, lines.Bytes(), 0o600)
}
