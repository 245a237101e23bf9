package airspace_test

import (
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/clitest"
)

func TestPymavlinkFliesARouteThroughTheLink(t *testing.T) {
	python := os.Getenv("FLEETLINE_TEST_PYMAVLINK")
	if python == "" {
		t.Skip("`make test-pymavlink` installs pymavlink and runs this")
	}
	o := clitest.Start(t)
	booked := o.Route("plan", o.File("lat,lon,alt_amsl,t\n47,8,500,0\n47.00036,8,500,4\n"), "--depart", o.Now().Add(time.Hour).Format(time.RFC3339), "--commit")
	free, err := new(net.ListenConfig).ListenPacket(t.Context(), "udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.LocalAddr().String()
	o.Refuses("choose another address with --listen", "link", booked.RouteID, "--listen", address)
	free.Close()

	var complaints strings.Builder
	vehicle := exec.CommandContext(t.Context(), python, "testdata/vehicle.py", strings.TrimPrefix(address, "127.0.0.1:"))
	vehicle.Stderr = &complaints
	if err := vehicle.Start(); err != nil {
		t.Fatal(err)
	}
	flown := o.Route("link", booked.RouteID, "--listen", address)
	if err := vehicle.Wait(); err != nil {
		t.Fatalf("the vehicle: %v\n%s", err, &complaints)
	}
	if flown.State != client.RouteStateCompleted || flown.Uncleared || flown.MovedS > -3500 {
		t.Errorf("the route is %s, moved by %g s", flown.State, flown.MovedS)
	}
	list, err := o.Admin.ListPositions(t.Context(), booked.RouteID, client.ListPositionsOptions{})
	if err != nil || len(list.Positions) < 10 || slices.ContainsFunc(list.Positions, func(fix client.PositionFix) bool { return !fix.OnBooking }) {
		t.Errorf("it reported %+v: %v", list.Positions, err)
	}
	o.Says(booked.RouteID, "tracks", "list")
}
