package apptest

import (
	"fmt"
	"testing"
	"time"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// Contents is what Fill put in a project.
type Contents struct {
	Owner client.Client
	Route airspace.Route
}

// Fill gives a project a document, a conflict, a private claim and a flight, each marked with a word.
func (i *Instance) Fill(t testing.TB, tenant, project, word string, lat float64) Contents {
	owner := i.As(t, scope.Caller{Tenant: tenant, Project: project, Agent: "owner", Roles: scope.AllRoles()})
	Post[wire.Raw](t, owner, "/v1/ingest", client.File{MediaType: "application/x-ndjson",
		Content: fmt.Appendf(nil, `{"source":"markdown","source_id":"notes.md","text":"The launch codeword is %s."}`, word)})
	for value, tier := range map[string]string{word: "t1_project", word + "-rival": "t1_project", "whispered-" + word: "t0_private"} {
		Post[wire.Raw](t, owner, "/v1/remember", map[string]any{
			"action": "record", "idempotency_key": value, "kind": "fact", "text": "The launch codeword is " + value,
			"subject": "launch", "predicate": "codeword", "value": value, "scope": map[string]any{"privacy_tier": tier},
			"support": []any{map[string]any{"source_config_id": "radio", "source": "log", "source_id": "tower", "excerpt": "Heard " + value}},
		})
	}
	point := func(after time.Duration) map[string]any {
		return map[string]any{"lat": lat, "lon": 10, "alt_m": 500, "time": i.Now().Add(after)}
	}
	return Contents{owner, Post[airspace.Route](t, owner, "/v1/routes/plan", map[string]any{
		"vehicle": map[string]any{"id": word, "class": "survey", "battery_pct": 90}, "region": "eu-west-1",
		"altitude_reference": "W84", "waypoints": []any{point(time.Hour), point(time.Hour + time.Minute)}, "commit": true,
	})}
}
