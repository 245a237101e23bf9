package demo

import (
	"context"
	"fmt"
	"net/http"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/docs"
	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/zone"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search/ingest"
	"github.com/fleetline/fleetline/internal/server/api"
	"github.com/fleetline/fleetline/internal/store"
)

const inventedNote = "(Invented for the demo.)"

// manualFolder starts the source_id of the manual's pages. The control room recognises it, and links such a hit to the page.
const manualFolder = "manual"

// Seed fills the demo tenant, and reports what it ingested. Running it again duplicates nothing:
// each write either has a fixed idempotency key or names the same thing as before.
// The demo must be mounted on services, which must have an embedder and a receipt key.
func Seed(ctx context.Context, services *api.Services, db *store.DB) (ingest.Summary, error) {
	ingested, err := newService(services, db).seed(ctx)
	if err != nil {
		return ingested, fmt.Errorf("seed the demo: %w", err)
	}
	return ingested, nil
}

func (s *service) seed(ctx context.Context) (ingest.Summary, error) {
	if err := s.store.AddProjects(ctx, projects, s.now()); err != nil {
		return ingest.Summary{}, err
	}
	ingester := s.as(memoryProject, "librarian", scope.Read, scope.Ingest)
	// The demo always follows the server's model. One step starts the move, and the background finishes it.
	if _, err := ingester.Reembed(ctx); err != nil && client.ProblemOf(err).Code != "model_unavailable" {
		return ingest.Summary{}, fmt.Errorf("move the demo to this server's model: %w", err)
	}
	ingested, err := ingest.Sync(ctx, ingester, ingest.Tree{Files: docs.Pages, Collection: "demo:manual", IDPrefix: manualFolder})
	if err != nil {
		return ingested, fmt.Errorf("ingest the manual: %w", err)
	}
	// The race comes last, so that its events are the ones that a first visitor sees.
	for _, seed := range []func(context.Context) error{s.publish, s.seedClaims, s.seedEpisodes, s.seedStructures, s.seedRace} {
		if err := seed(ctx); err != nil {
			return ingested, err
		}
	}
	return ingested, nil
}

func (s *service) admin() client.Client {
	return s.as(memoryProject, "director", scope.Read, scope.Admin)
}

// publish opens the demo to the public page.
func (s *service) publish(ctx context.Context) error {
	for _, project := range projects {
		if _, err := s.admin().PublishProject(ctx, project); err != nil {
			return fmt.Errorf("publish %s: %w", project, err)
		}
	}
	return nil
}

func (s *service) seedStructures(ctx context.Context) error {
	closed := zone.Zone{
		Identifier: "DEMO-1", Name: "Hospital helipad (invented)", Restriction: zone.Prohibited, Message: inventedNote,
		Layers: []zone.Layer{{
			Circle: &zone.Circle{Center: offset{240, 250}.point(), RadiusM: 110},
			LowerM: new(groundAltM), UpperM: new(groundAltM + 130),
		}},
	}
	if _, err := s.admin().Once("demo/zone").Send(ctx, http.MethodPost, "/v1/zones", airspace.ZonesRequest{Zones: []zone.Zone{closed}}); err != nil {
		return fmt.Errorf("add the zone: %w", err)
	}
	// Each racer leaves through a corridor of its own.
	for i, name := range []string{"X-17", "X-17-ALT"} {
		corridor := airspace.CorridorRequest{Name: name, Capacity: 1, Layers: []zone.Layer{corridorAlong(entrants[i].HeadingDeg)}}
		if _, err := s.admin().Once("demo/"+name).Send(ctx, http.MethodPost, "/v1/corridors", corridor); err != nil {
			return fmt.Errorf("add corridor %s: %w", name, err)
		}
	}
	return nil
}

func corridorAlong(headingDeg float64) zone.Layer {
	const fromM, toM, halfWidthM = 170, 400, 25
	corner := func(aheadM, rightM float64) zone.Point {
		return along(headingDeg, aheadM).plus(along(headingDeg+90, rightM)).point()
	}
	return zone.Layer{
		Outline: []zone.Point{corner(fromM, -halfWidthM), corner(toM, -halfWidthM), corner(toM, halfWidthM), corner(fromM, halfWidthM)},
		LowerM:  new(raceAltM - 20), UpperM: new(raceAltM + 20),
	}
}

// seedRace runs the race unless the last one is still booked. The first race also books the traffic.
func (s *service) seedRace(ctx context.Context) error {
	admin := s.admin()
	scenario, err := admin.GetDemoScenario(ctx)
	if err != nil {
		return err
	}
	if last := scenario.LastRace; last != nil {
		route, err := admin.GetRoute(ctx, last.Racers[0].Route.RouteID)
		if err != nil || route.State == client.RouteStateCommitted {
			return err
		}
	}
	// A visitor may have left every broker failed.
	if _, err := admin.ResetDemo(ctx); err != nil {
		return fmt.Errorf("reset the race: %w", err)
	}
	if _, err := admin.RunDemoRace(ctx, client.DemoRaceRequest{}); err != nil {
		return fmt.Errorf("run the race: %w", err)
	}
	return nil
}
