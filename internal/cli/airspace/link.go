package airspace

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace/mavlink"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/kernel/wait"
)

const (
	// defaultLinkAddress is where QGroundControl forwards MAVLink to.
	defaultLinkAddress = "127.0.0.1:14445"
	linkInterval       = 500 * time.Millisecond
	linkCallTimeout    = 5 * time.Second
)

func linkCommand() *cobra.Command {
	var address string
	var system uint8
	cmd := &cobra.Command{
		Use:   "link ROUTE_ID",
		Short: "Follow a vehicle's MAVLink stream from take-off to landing",
		Long: `Listen to a vehicle's MAVLink stream on UDP. Activate the route when it takes off,
report its positions, and complete the route once it has landed. The link sends
the vehicle nothing, so it cannot stop a take-off: watch what it prints.

Turn on MAVLink forwarding in QGroundControl, or give MAVProxy
--out udp:` + defaultLinkAddress + `. Whoever can reach the port can pose as the vehicle.`,
		Example: "  fleetline link ROUTE_ID\n  fleetline link ROUTE_ID --listen 127.0.0.1:14551 --system 2",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return output.Failure(cmd, link(cmd, args[0], address, system))
		},
	}
	cmd.Flags().StringVar(&address, "listen", defaultLinkAddress, "the UDP `ADDRESS` that the stream is sent to")
	cmd.Flags().Uint8Var(&system, "system", 0, "the vehicle's MAVLink system `ID`, if the stream has several")
	return cmd
}

func link(cmd *cobra.Command, routeID, address string, system uint8) error {
	ctx := cmd.Context()
	api, err := connect.Client(cmd)
	if err != nil {
		return err
	}
	// Better to learn this now than at take-off.
	if caller, err := api.GetCaller(ctx); err == nil && !slices.Contains(caller.Roles, client.RoleFly) {
		return errors.New(`the link needs a key with the "fly" role; an admin can issue one`)
	}
	route, err := api.GetRoute(ctx, routeID)
	if err != nil {
		return err
	}
	if !slices.Contains([]client.RouteState{client.RouteStateCommitted, client.RouteStateActive}, route.State) {
		return fmt.Errorf("the route is %s; only a committed or active one can be followed", route.State)
	}
	socket, err := new(net.ListenConfig).ListenPacket(ctx, "udp", address)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer socket.Close()
	stream := mavlink.Listen(socket, system)

	// The next step tries again, with the positions that have come in meanwhile.
	api.MaxAttempts, api.AttemptTimeout = 1, linkCallTimeout
	f := follower{api: api, log: cmd.OutOrStdout()}
	if output.WantsJSON(cmd) {
		f.log = cmd.ErrOrStderr()
	}
	f.say("Listening on %s for %s.", socket.LocalAddr(), route.Vehicle.ID)
	f.show(route)
	for f.route.State != client.RouteStateCompleted {
		if !wait.For(ctx, linkInterval) {
			f.say("Stopped. The route is still %s.", f.route.State)
			return nil
		}
		heard, err := stream.Take(time.Now())
		if err != nil {
			return fmt.Errorf("%w; choose one with --system", err)
		}
		if err := f.step(ctx, heard, time.Now()); err != nil {
			return err
		}
	}
	return output.Value(cmd, f.route, describeRoute)
}
