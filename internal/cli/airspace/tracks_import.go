package airspace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/input"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

func tracksImportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "File past flights from telemetry logs, or from JSON",
		Long: `File past flights from a ground station's .tlog files, or from JSON or NDJSON bodies of POST /v1/tracks.

A log is measured against what was meant to be flown: a booking, with --route, or a flight file, with --plan.
That file is read as by fleetline plan, and every flight in the logs is compared with it.
A flight that is imported again replaces itself.`,
		Example: `  fleetline tracks import flight.tlog --route ROUTE_ID
  fleetline tracks import monday.tlog --plan delivery.plan --class medium-cargo --wind 15 --wind-from 270
  fleetline tracks import flights.ndjson`,
		Args: cobra.MinimumNArgs(1),
		RunE: importTracks,
	}
	flags := cmd.Flags()
	flags.String("route", "", "the `ID` of the booking that a log flew")
	flags.String("plan", "", "the flight `FILE` that the logs flew")
	flags.String("vehicle", "", "with --plan: the vehicle's `ID`")
	flags.String("class", "", `with --plan: its class (default: its profile's, or "unspecified")`)
	flags.Float64("wind", 0, "with --plan: the wind that was forecast, in `KNOTS`")
	flags.Float64("wind-from", 0, "with --plan: where it was to blow from, in `DEGREES`")
	addMissionFlags(cmd)
	cmd.MarkFlagsRequiredTogether("wind", "wind-from")
	for _, planFlag := range []string{"plan", "vehicle", "class", "wind"} {
		cmd.MarkFlagsMutuallyExclusive("route", planFlag)
	}
	return cmd
}

// namedTrack is a request, and where in which file it came from.
type namedTrack struct {
	name string
	airspace.TrackRequest
}

func importTracks(cmd *cobra.Command, paths []string) error {
	var tracks []namedTrack
	for _, path := range paths {
		read := readTrackBodies
		if strings.EqualFold(filepath.Ext(path), ".tlog") || cmd.Flags().Changed("route") || cmd.Flags().Changed("plan") {
			read = readTelemetryLog
		}
		found, err := read(cmd, path)
		if err != nil {
			return err
		}
		tracks = append(tracks, found...)
	}
	api, err := connect.Client(cmd)
	if err != nil {
		return err
	}
	var all client.TrackList
	for i, t := range tracks {
		filed, err := client.Post[client.Track](cmd.Context(), api, "/v1/tracks", t.TrackRequest)
		if err != nil {
			return fmt.Errorf("%s: %w (%d of %d were filed, and can safely be imported again)", t.name, output.Failure(cmd, err), i, len(tracks))
		}
		all.Tracks = append(all.Tracks, filed)
	}
	return output.Value(cmd, all, func(w io.Writer, all client.TrackList) {
		describeTracks(w, all.Tracks)
		fmt.Fprintf(w, "\nFiled %s. To see what is learned: fleetline tracks lessons\n", output.Counted(len(all.Tracks), "track"))
	})
}

// readTrackBodies reads request bodies that follow each other, or that are in a list.
func readTrackBodies(cmd *cobra.Command, path string) (tracks []namedTrack, err error) {
	for _, planFlag := range []string{"vehicle", "class", "wind"} {
		if cmd.Flags().Changed(planFlag) {
			return nil, fmt.Errorf("--%s is for a log with --plan; each track in %s says that itself", planFlag, path)
		}
	}
	text, err := input.Text(cmd, path)
	if err != nil {
		return nil, err
	}
	for decoder := jsontext.NewDecoder(bytes.NewBuffer(text)); ; {
		next := namedTrack{name: fmt.Sprintf("%s, track %d", path, len(tracks)+1)}
		var body jsontext.Value
		if kind := decoder.PeekKind(); kind == '[' || kind == ']' {
			_, err = decoder.ReadToken()
		} else {
			body, err = decoder.ReadValue()
		}
		switch {
		case errors.Is(err, io.EOF) && len(tracks) == 0:
			return nil, fmt.Errorf("%s holds no tracks", path)
		case errors.Is(err, io.EOF):
			return tracks, nil
		case err != nil:
			return nil, fmt.Errorf("%s is not valid JSON after byte %d; a telemetry log needs --route or --plan", next.name, decoder.InputOffset())
		case body != nil:
			if err := wire.Decode(body, &next.TrackRequest); err != nil {
				return nil, fmt.Errorf("%s: %s", next.name, fault.From(err).Detail)
			}
			tracks = append(tracks, next)
		}
	}
}
