package client_test

import (
	"context"
	"crypto/rand"
	"io"
	"log"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/run/local"
	"github.com/fleetline/fleetline/internal/run/local/standalone"
	"github.com/fleetline/fleetline/model"
)

// TestMain runs one real instance, which the examples find as any program would.
func TestMain(m *testing.M) {
	dir := must(os.MkdirTemp("", "fleetline-client-"))
	defer os.RemoveAll(dir)
	tiny := model.Options{Dir: "../model/modeltest/tiny"}
	server, err := standalone.Start(context.Background(), standalone.Options{Dir: local.Dir(dir), Listen: "127.0.0.1:0", Model: tiny, Progress: io.Discard})
	if err != nil {
		log.Panic(err)
	}
	defer server.Close()
	os.Setenv("FLEETLINE_URL", server.Connection.URL)
	os.Setenv("FLEETLINE_KEY", server.Connection.Key)
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

// newProject returns an admin of a project that nothing else uses.
func newProject(t *testing.T) client.Client {
	admin := client.New(os.Getenv("FLEETLINE_URL"), os.Getenv("FLEETLINE_KEY"))
	roles := must(admin.GetCaller(t.Context())).Roles
	issued := must(admin.CreateKey(t.Context(), client.KeyRequest{Project: strings.ToLower(rand.Text()), Agent: "tester", Roles: roles}))
	api := admin.WithKey(issued.Key)
	api.FirstPause = time.Millisecond
	return api
}

var flights int

// newFlight returns a booking that meets no other, and that a second copy of itself would block.
func newFlight() client.PlanRequest {
	flights++
	lon, start := float64(flights)/10, time.Now().Add(time.Hour)
	return client.PlanRequest{
		Vehicle: client.Vehicle{ID: rand.Text(), Class: "test"}, Region: "test", AltitudeReference: "W84",
		Waypoints: []client.Waypoint{
			{Lat: 10, Lon: lon, AltM: 100, Time: start},
			{Lat: 10.002, Lon: lon, AltM: 100, Time: start.Add(time.Minute)},
		},
		AllowManeuvers: new(false), Commit: true,
	}
}
