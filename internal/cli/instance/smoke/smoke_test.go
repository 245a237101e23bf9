package smoke_test

import (
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/cli/instance/smoke"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
	"github.com/fleetline/fleetline/internal/trust"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func TestSmokeNamesAStoppedConsumerCleansUpAndPassesOnceItRuns(t *testing.T) {
	instance := apptest.Start(t)
	_, err := smoke.Run(t.Context(), smoke.Options{Admin: instance.Admin, Timeout: 3 * time.Second})
	if err == nil || !strings.Contains(err.Error(), "check that the consumer is running") {
		t.Fatalf("with no consumer: %v", err)
	}
	for _, key := range apptest.Get[trust.KeyPage](t, instance.Admin, "/v1/keys").Keys {
		if key.Project == smoke.Project && key.RevokedAt == nil {
			t.Errorf("key %s was left", key.ID)
		}
	}
	routes := apptest.Get[map[string]any](t, instance.Agent(t, smoke.Project, "smoke"), "/v1/routes?state=cancelled")["routes"]
	if len(routes.([]any)) != 1 {
		t.Errorf("cancelled routes: %v", routes)
	}

	instance.StartFeed(t)
	report, err := smoke.Run(t.Context(), smoke.Options{Admin: instance.Admin, Timeout: time.Minute})
	if err != nil || report.Passed[len(report.Passed)-1].Name != "stream" {
		t.Fatalf("with a consumer: %+v, %v", report, err)
	}
}

func TestSmokeAsksForAnAdminKey(t *testing.T) {
	agent := apptest.Start(t).Agent(t, "ops", "scout")
	if _, err := smoke.Run(t.Context(), smoke.Options{Admin: agent, Timeout: time.Minute}); err == nil || !strings.Contains(err.Error(), "an admin's key") {
		t.Fatalf("got %v", err)
	}
}
