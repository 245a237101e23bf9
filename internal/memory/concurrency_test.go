package memory_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/server/inprocess"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/store/memorydb"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/cutproxy"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

// through returns the agent as a client of another server, which shares only the database.
func (a agent) through(instance *apptest.Instance, db *store.DB) agent {
	parts := instance.Parts
	parts.DB = db
	services, err := app.NewServices(a.Context(), parts)
	if err != nil {
		a.Fatal(err)
	}
	return agent{a.T, inprocess.Client(services.Handler(services.Routes), a.api.Key)}
}

func (a agent) try(request fields) (memory.Result, error) {
	return client.Post[memory.Result](a.Context(), a.api, "/v1/remember", request)
}

func TestParallelWritesWithOneKeyMakeOneClaim(t *testing.T) {
	_, ada, _ := pair(t)
	request := claimOf("api", "port", 8080)
	ids, firsts := make([]memory.ID, 16), atomic.Int32{}
	together(len(ids), func(i int) {
		data := ada.remember(request).Data
		if ids[i] = data.Claim.ID; !data.IdempotentReplay {
			firsts.Add(1)
		}
	})
	are(t, "ids", slices.Compact(ids), claimIDs(ada.recall("lookup").Data.Claims)...)
	equal(t, "claims, and answers that were not replays", []int{len(ada.found("api")), int(firsts.Load())}, []int{1, 1})
}

func TestTwoServersWriteAtOnce(t *testing.T) {
	instance, ada, ben := pair(t)
	writers := []agent{ada, ben.through(instance, instance.Database.As(t, grants.Runtime))}
	together(2, func(w int) {
		for i := range 20 {
			writers[w].record(fmt.Sprint("service ", i), "port", 8080+w)
		}
	})
	equal(t, "counts", ada.recall("status").Data.Counts, memory.Counts{CurrentClaims: 40, OpenConflicts: 20})
}

func TestOfRacingSupersedesOneWins(t *testing.T) {
	_, ada, _ := pair(t)
	for _, predicate := range []string{"port", ""} {
		id := ada.record("api", predicate, 0)
		codes := make([]string, 6)
		together(len(codes), func(i int) {
			_, err := ada.try(claimOf("api", predicate, i+1, superseding(id)))
			codes[i] = client.ProblemOf(err).Code
		})
		slices.Sort(codes)
		are(t, "outcomes", codes, append([]string{""}, slices.Repeat([]string{"claim_not_current"}, 5)...)...)
	}
	equal(t, "counts", ada.recall("status").Data.Counts, memory.Counts{CurrentClaims: 2})
}

// countingStore counts the attempts at transactions.
type countingStore struct {
	memorydb.Store
	attempts *atomic.Int32
}

func (s countingStore) Write(ctx context.Context, caller scope.Caller, name string, work func(memory.Tx) error) error {
	return s.Store.Write(ctx, caller, name, func(tx memory.Tx) error {
		s.attempts.Add(1)
		return work(tx)
	})
}

func TestWritersToUnrelatedKeysDoNotRetry(t *testing.T) {
	instance, ada, _ := pair(t)
	ada.record("first", "write", "records the project's model")
	var attempts atomic.Int32
	instance.Services.Memory.Store = countingStore{memorydb.Store{DB: instance.Database.DB}, &attempts}
	together(8, func(w int) {
		for i := range 10 {
			ada.record(fmt.Sprint("service ", w), fmt.Sprint("setting ", i/2), "the same twice")
		}
	})
	equal(t, "attempts at 80 writes", attempts.Load(), 80)
}

// TestEveryClashIsInAnOpenConflict has three servers record, supersede, retract, forget and resolve on a few keys.
func TestEveryClashIsInAnOpenConflict(t *testing.T) {
	instance, ada, _ := pair(t)
	instance.StartFeed(t)
	servers := []agent{ada, ada.through(instance, instance.Database.As(t, grants.Runtime)), ada.through(instance, instance.Database.As(t, grants.Runtime))}
	// The writers' timing decides whether the last of them resolve every clash, so they go on until one is left.
	clashes := 0
	for seed := uint64(7); seed < 12 && clashes == 0; seed++ {
		raceOnFewKeys(t, servers, seed)
		clashes = checkClashes(t, ada)
	}
	equal(t, "the workload left clashes to check", clashes > 0, true)
	are(t, "the audit's findings", audited(t, instance))
}

func raceOnFewKeys(t *testing.T, servers []agent, seed uint64) {
	together(6, func(w int) {
		random := rand.New(rand.NewPCG(seed, uint64(w)))
		var last memory.Result
		for range 20 {
			request := claimOf("api", fmt.Sprint("setting ", random.IntN(4)), random.IntN(3), fields{"polarity": []int{1, 1, -1}[random.IntN(3)]})
			if claim := last.Data.Claim; claim != nil {
				switch choice := random.IntN(6); {
				case choice == 0:
					request = request.with(superseding(claim.ID))
				case choice <= 2:
					request = write([]string{"retract", "forget"}[choice-1], fields{"id": claim.ID, "reason": "test"})
				case choice == 3 && len(last.Conflicts) > 0:
					request = resolution(last.Conflicts[0].ID, last.Conflicts[0].Members[0].ID)
				}
			}
			var err error
			// Another writer may have got there first.
			last, err = servers[w%len(servers)].try(request)
			if status := client.ProblemOf(err).Status; err != nil && status != http.StatusConflict && status != http.StatusUnprocessableEntity {
				t.Error(err)
			}
		}
	})
}

// checkClashes holds each claim's state and conflict against the other claims, and counts the clashes.
func checkClashes(t *testing.T, ada agent) (clashes int) {
	claims := ada.recall("lookup", fields{"limit": 100}).Data.Claims
	for _, a := range claims {
		want, wantConflicts := memory.Active, 0
		for _, b := range claims {
			sameValue := string(a.Value) == string(b.Value)
			if a.ClaimKey == b.ClaimKey && ((sameValue && a.Polarity != b.Polarity) || (!sameValue && a.Polarity+b.Polarity == 2)) {
				want, wantConflicts, clashes = memory.Disputed, 1, clashes+1
				are(t, "the conflict of a clashing pair", a.ConflictIDs, b.ConflictIDs...)
			}
		}
		equal(t, "claim "+a.ID.String(), []any{a.State, len(a.ConflictIDs)}, []any{want, wantConflicts})
	}
	return clashes
}

func TestALostCommitIsSettledByItsKey(t *testing.T) {
	instance, ada, _ := pair(t)
	var cutsLeft, cut atomic.Int32
	proxy, err := cutproxy.Start(instance.Database.URL(grants.Runtime), func() cutproxy.Cut {
		if cutsLeft.Add(-1) < 0 {
			return cutproxy.Never
		}
		return cutproxy.Cut(cut.Load())
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(proxy.Close)
	unlucky := ada.through(instance, dbtest.Open(t, proxy.URL))

	cut.Store(int32(cutproxy.AfterCommit))
	cutsLeft.Store(1)
	equal(t, "a lost acknowledgement counts as a replay", unlucky.remember(claimOf("api", "port", 8080)).Data.IdempotentReplay, false)

	cut.Store(int32(cutproxy.BeforeCommit))
	cutsLeft.Store(100)
	request := claimOf("web", "port", 80)
	body := string(unlucky.refused(http.StatusServiceUnavailable, request).Body)
	for _, want := range []string{`"outcome":"unknown"`, `"committed":null`, `"mutation_outcome_unknown"`} {
		equal(t, want+" is in the problem", strings.Contains(body, want), true)
	}
	cutsLeft.Store(0)
	unlucky.remember(request)
	equal(t, "claims", ada.recall("status").Data.Counts.CurrentClaims, 2)
}
