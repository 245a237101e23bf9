package main

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing/fstest"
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
	Project  string `json:"project"`
	Kind     string `json:"kind"`
	Attempts int    `json:"attempts"`
	Status   int    `json:"status"`
	Code     string `json:"code,omitempty"`
	about
	answer
}

// about is what a request was about, where its answer does not say.
type about struct {
	Route   string    `json:"route,omitempty"`
	Time    time.Time `json:"time,omitzero"`
	Subject string    `json:"subject,omitempty"`
	Claims  []int64   `json:"claims,omitempty"`
}

// answer is what the drill needs from any reply.
type answer struct {
	RouteID    string     `json:"route_id,omitempty"`
	ReceiptID  string     `json:"receipt_id,omitempty"`
	Token      string     `json:"token,omitempty"`
	Trajectory []waypoint `json:"trajectory,omitempty"`
	Preempts   []string   `json:"preempts,omitempty"`
	// AddedAgain lists the files that a sync found missing, although an earlier one had stored them.
	AddedAgain []string `json:"added_again,omitempty"`
	Data       struct {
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
	actors  []*actor

	next, allowed atomic.Int64
	mu            sync.Mutex
	history       []operation
	// projectOf holds each route's project, and preempted each project's routes that have given way.
	projectOf map[string]string
	preempted map[string][]string
}

func newWorkload(ctx context.Context, c *cluster, o options) (*workload, error) {
	w := &workload{options: o, cluster: c, sky: newSky(o.operations), projectOf: map[string]string{}, preempted: map[string][]string{}}
	for n := range o.clients {
		project := fmt.Sprint("operator-", n%projects)
		issued, err := client.Post[trust.IssuedKey](ctx, c.anyServer(), "/v1/keys", trust.KeyRequest{
			Project: project, Agent: fmt.Sprint("agent-", n),
			Roles: []scope.Role{scope.Read, scope.Write, scope.Ingest, scope.Fly, scope.Emergency},
		})
		if err != nil {
			return nil, err
		}
		w.actors = append(w.actors, &actor{
			workload: w, key: issued.Key, project: project, random: rand.New(rand.NewPCG(o.seed, uint64(n)+1)),
			subjectOf: map[int64]string{}, folder: &folder{name: fmt.Sprint("folder-", n), files: fstest.MapFS{}, synced: map[string]bool{}},
		})
	}
	_, err := c.anyServer().Send(ctx, http.MethodPost, "/v1/corridors", corridor())
	return w, err
}

func (w *workload) started() int         { return int(min(w.next.Load(), w.allowed.Load())) }
func (w *workload) allow(operations int) { w.allowed.Store(int64(operations)) }

func (w *workload) run(ctx context.Context) error {
	clients, ctx := errgroup.WithContext(ctx)
	for _, actor := range w.actors {
		clients.Go(func() error {
			for number := w.next.Add(1); number <= int64(w.operations); number = w.next.Add(1) {
				if err := eventually(ctx, "a fault to be mended", func() bool { return number <= w.allowed.Load() }); err != nil {
					return err
				}
				key := fmt.Sprint("op-", number)
				if err := actor.act(ctx, key, actor.choose(key)); err != nil {
					return err
				}
			}
			if len(actor.folder.files) == 0 {
				return nil
			}
			// A sync has no key, so an attempt that was given up on may have landed late. The next one puts that right.
			return actor.act(ctx, "last-"+actor.folder.name, request{kind: "sync", send: actor.folder.sync})
		})
	}
	return clients.Wait()
}

func (w *workload) record(project string, done operation) {
	w.mu.Lock()
	defer w.mu.Unlock()
	done.Project = project
	w.history, w.projectOf[done.RouteID] = append(w.history, done), project
	// An emergency's later replies repeat its list.
	if done.Kind == "emergency" {
		for _, id := range done.Preempts {
			w.preempted[w.projectOf[id]] = append(w.preempted[w.projectOf[id]], id)
		}
	}
}

// takePreempted returns one of a project's routes that has given way, if there is one.
func (w *workload) takePreempted(project string) (routeID string, found bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	waiting := w.preempted[project]
	if len(waiting) == 0 {
		return "", false
	}
	w.preempted[project] = waiting[1:]
	return waiting[0], true
}

// summary counts what was done. It fails if some kind of request never succeeded, since that kind then went untested.
func (w *workload) summary() (string, error) {
	var retried int
	sent, acknowledged := map[string]int{}, map[string]int{}
	for _, done := range w.history {
		if sent[done.Kind]++; done.acknowledged() {
			acknowledged[done.Kind]++
		}
		if done.Attempts > 1 {
			retried++
		}
	}
	var kinds []string
	var err error
	for _, kind := range slices.Sorted(maps.Keys(sent)) {
		kinds = append(kinds, fmt.Sprintf("%s %d/%d", kind, acknowledged[kind], sent[kind]))
		if acknowledged[kind] == 0 && !w.sabotage {
			err = fmt.Errorf("every %s was refused; run more operations", kind)
		}
	}
	return fmt.Sprintf("Granted/sent: %s.\n%d operations (%d sent more than once)", strings.Join(kinds, ", "), len(w.history), retried), err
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
