package airspace_test

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/airspace/zone"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/store/airspacedb"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

// blindStore lets a rival commit between a writer's first read of the sky and its writes.
type blindStore struct {
	airspacedb.Store
	rival func()
}

func (s blindStore) Transact(ctx context.Context, contested []geometry.CellSlot, work func(airspace.Tx) error) error {
	return s.Store.Transact(ctx, contested, func(tx airspace.Tx) error { return work(blindTx{tx, s.rival}) })
}

type blindTx struct {
	airspace.Tx
	rival func()
}

func (tx blindTx) PutHolds(tenant, routeID string, holds []airspace.Hold) {
	tx.rival()
	tx.Tx.PutHolds(tenant, routeID, holds)
}

// overtaken commits a request at an isolation level, after rival has run just before its writes.
func (s sky) overtaken(isolation pgx.TxIsoLevel, r airspace.PlanRequest, rival func()) (airspace.Route, error) {
	store := airspacedb.New(s.Database.DB)
	store.Isolation = isolation
	service := &airspace.Service{
		Store: blindStore{store, sync.OnceFunc(rival)}, Now: s.Now, Log: slog.Default(),
		ReceiptKey: s.Parts.ReceiptKey, Models: s.Parts.Models,
	}
	pilot := scope.Caller{Tenant: scope.DefaultTenant, Project: "orbital", Agent: "pilot", Roles: []scope.Role{scope.Fly}}
	return service.Plan(s.t.Context(), pilot, r.Vehicle.ID, r)
}

func TestTheHoldKeyAloneStopsABlindDoubleBooking(t *testing.T) {
	s := newSky(t)
	raceAt := func(here site) error {
		_, err := s.overtaken(pgx.ReadCommitted, rigid(here.crossing(87, 100)), func() { s.book(s.kestrel, here.crossing(0, 100)) })
		return err
	}
	if err := raceAt(site{10, 10}); !fault.Is(err, "no_safe_route") {
		t.Fatalf("the writer that missed its rival got %v", err)
	}
	// Without the key, the very same race books both, so it is the key that stopped it.
	dbtest.Exec(t, s.Database.Admin(t), `ALTER TABLE holds DROP CONSTRAINT holds_pkey`)
	if err := raceAt(site{11, 11}); err != nil {
		t.Fatalf("something other than the key stopped the race: %v", err)
	}
}

func TestTheLoserOfARaceRetriesRecallsAndYields(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	s.learn(merge("MEM-1", climb))
	var winner airspace.Route
	loser, err := s.overtaken(pgx.Serializable, overGround(here.crossing(87, 100)), func() { winner = s.book(s.kestrel, here.crossing(0, 100)) })
	if err != nil {
		t.Fatal(err)
	}
	wantChoice(t, loser, climb, "MEM-1")
	wantSeparated(t, winner, loser)
	if *winner.RetryCount != 0 || *loser.RetryCount != 1 {
		t.Errorf("retries: %d for the winner, %d for the loser", *winner.RetryCount, *loser.RetryCount)
	}
}

func TestAZoneAddedDuringACommitBlocksItOrReportsIt(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	var added airspace.ZonesAdded
	_, err := s.overtaken(pgx.Serializable, here.crossing(0, 100), func() { added = s.addZone(zone.Layer{Outline: here.square(500)}) })
	if len(added.Affected) != 0 || !fault.Is(err, "no_safe_route") {
		t.Fatalf("the zone affected %+v, and the commit gave %v", added.Affected, err)
	}
}

func TestAVehicleCannotRaceItself(t *testing.T) {
	s := newSky(t)
	one, other := site{10, 10}.crossing(0, 100), site{-40, 120}.crossing(0, 100)
	other.Vehicle = one.Vehicle
	_, err := s.overtaken(pgx.ReadCommitted, one, func() { s.book(s.orbital, other) })
	if !fault.Is(err, "no_safe_route") || fault.From(err).Extra["candidates"].([]airspace.Candidate)[0].Failures[0].Rule != rules.OneVehicle {
		t.Fatalf("the second booking gave %v", err)
	}
}

func TestASwarmIsBookedWithoutOverlap(t *testing.T) {
	s, here, rng := newSky(t), site{-33, 151}, rand.New(rand.NewPCG(1, 1))
	var swarm []airspace.PlanRequest
	for range 60 {
		near := here.at(rng.Float64()*300, rng.Float64()*300, 0, 0)
		wanted := site{near.Lat, near.Lon}.crossing(rng.Float64()*360, []float64{100, 110, 140}[rng.IntN(3)])
		swarm = append(swarm, later(wanted, time.Duration(rng.IntN(90))*time.Second))
	}
	booked := s.race(swarm)
	wantSeparated(t, booked...)
	maneuvers := 0
	for _, route := range booked {
		if route.Maneuver != nil {
			maneuvers++
		}
	}
	if maneuvers < 5 || s.count("receipts") != len(booked) || s.count("commands") != len(booked) {
		t.Errorf("%d booked, %d by maneuver, with %d receipts", len(booked), maneuvers, s.count("receipts"))
	}
}
