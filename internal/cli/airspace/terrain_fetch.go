package airspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace/flightfile"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/terrain"
	"github.com/fleetline/fleetline/internal/airspace/terrain/tilefile"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/input"
	"github.com/fleetline/fleetline/internal/cli/output"
)

const (
	// copernicusURL is the public Copernicus GLO-30 data, which needs no account.
	copernicusURL = "https://copernicus-dem-30m.s3.amazonaws.com/Copernicus_DSM_COG_10_{lat}_00_{lon}_00_DEM/Copernicus_DSM_COG_10_{lat}_00_{lon}_00_DEM.tif"

	// fetchReachMM is how far around a file's points there should be terrain, for turns, loiters and maneuvers.
	fetchReachMM = 1_000_000
	// maxSquaresFetched is about 4 GB of Copernicus tiles.
	maxSquaresFetched = 100
	// stallTimeout ends a download that has received nothing for this long.
	stallTimeout = time.Minute
)

func terrainFetchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fetch [FILE...]",
		Short: "Download and add the terrain under some missions, or in an area",
		Long: `Download and add the terrain under some missions, or in an area. Each square degree is one tile, and
those that have terrain already are skipped.

By default the tiles are Copernicus GLO-30, from AWS Open Data. That host learns which square degrees you ask for.`,
		Example: "  fleetline terrain fetch survey.plan\n  fleetline terrain fetch --area 47.2,8.3,47.5,8.8",
		RunE:    fetchTerrain,
	}
	cmd.Flags().String("area", "", "an area, as SOUTH,WEST,NORTH,EAST in degrees")
	cmd.Flags().String("from", "", "the address of each tile, in which {lat} and {lon} become N47 and E008 (default FLEETLINE_TERRAIN_URL, or Copernicus)")
	cmd.Flags().Bool("again", false, "download square degrees that have terrain already, too")
	return cmd
}

func fetchTerrain(cmd *cobra.Command, paths []string) error {
	source := cmp.Or(command.String(cmd, "from"), os.Getenv("FLEETLINE_TERRAIN_URL"), copernicusURL)
	if !strings.Contains(source, "{lat}") || !strings.Contains(source, "{lon}") {
		return errors.New("the source must be an address with {lat} and {lon} in it, such as https://tiles.example/{lat}{lon}.hgt.gz")
	}
	squares, err := squaresWanted(cmd, paths)
	if err != nil {
		return err
	}
	api, err := connect.Client(cmd)
	if err != nil {
		return err
	}
	var have []terrain.Box
	if again, _ := cmd.Flags().GetBool("again"); !again {
		if have, err = tileBoxes(cmd.Context(), api); err != nil {
			return output.Failure(cmd, err)
		}
	}

	var imported importedTiles
	for i, square := range squares {
		if slices.ContainsFunc(have, func(box terrain.Box) bool { return box.Union(square.Box()) == box }) {
			imported.Covered = append(imported.Covered, square.Name())
			continue
		}
		lat, lon := square.Corner()
		address := strings.NewReplacer("{lat}", lat, "{lon}", lon).Replace(source)
		file, err := downloadTile(cmd, address, fmt.Sprintf("Downloading %s (%d of %d)", square.Name(), i+1, len(squares)))
		if errors.Is(err, errNoSuchTile) {
			imported.Unavailable = append(imported.Unavailable, square.Name())
			continue
		}
		if err == nil {
			err = imported.add(cmd.Context(), api, square.Name(), file)
		}
		if err != nil {
			return imported.failure(cmd, fmt.Errorf("%s: %w", square.Name(), err))
		}
	}
	if len(imported.Unavailable) == len(squares) {
		return fmt.Errorf("the source has no tile for %s: that is open sea, or the address is wrong", strings.Join(imported.Unavailable, ", "))
	}
	return output.Value(cmd, imported, describeImportedTiles)
}

func squaresWanted(cmd *cobra.Command, paths []string) (squares []terrain.Square, err error) {
	var boxes []terrain.Box
	if cmd.Flags().Changed("area") {
		edges, err := degreesFlag(cmd, "area", "SOUTH,WEST,NORTH,EAST")
		if err != nil {
			return nil, err
		}
		area := terrain.Box{South: edges[0], West: edges[1], North: edges[2], East: edges[3]}
		if !(-90 <= area.South && area.South <= area.North && area.North <= 90 && max(area.West, -area.West, area.East, -area.East) <= 180) {
			return nil, errors.New("--area must be SOUTH,WEST,NORTH,EAST, with latitudes within ±90° and longitudes within ±180°")
		}
		if crossesAntimeridian := area.East < area.West; crossesAntimeridian {
			area.East += 360
		}
		boxes = append(boxes, area)
	}
	for _, path := range paths {
		around, err := boxesAroundMission(cmd, path)
		if err != nil {
			return nil, err
		}
		boxes = append(boxes, around...)
	}
	for _, box := range boxes {
		for square := range box.Squares {
			if !slices.Contains(squares, square) {
				squares = append(squares, square)
			}
			if len(squares) > maxSquaresFetched {
				return nil, fmt.Errorf("that takes more than %d tiles of a square degree each: fetch a smaller area at a time", maxSquaresFetched)
			}
		}
	}
	if len(squares) == 0 {
		return nil, errors.New("name a mission file, or give --area")
	}
	return squares, nil
}

// boxesAroundMission covers the way from each of a file's points to the next, and from the last back to the first.
func boxesAroundMission(cmd *cobra.Command, path string) (boxes []terrain.Box, err error) {
	file, err := input.Bytes(cmd, path)
	if err != nil {
		return nil, err
	}
	places, err := flightfile.Places(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	at := func(i int) geometry.Ground { return geometry.GroundAt(places[i].Lat, places[i].Lon) }
	for i := range places {
		boxes = append(boxes, terrain.BoxAround(at(i), at((i+1)%len(places)), fetchReachMM))
	}
	return boxes, nil
}

func tileBoxes(ctx context.Context, api client.Client) (boxes []terrain.Box, err error) {
	for page := (client.ListTilesOptions{}); ; {
		list, err := api.ListTiles(ctx, page)
		for _, tile := range list.Tiles {
			boxes = append(boxes, terrain.Box{South: tile.South, West: tile.West, North: tile.North, East: tile.East})
		}
		if page.Cursor = list.Cursor; err != nil || page.Cursor == "" {
			return boxes, err
		}
	}
}

var errNoSuchTile = errors.New("the source has no such tile")

// downloadTile shows its progress on standard error.
func downloadTile(cmd *cobra.Command, address, description string) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(cmd.Context())
	defer cancel(nil)
	stall := time.AfterFunc(stallTimeout, func() { cancel(fmt.Errorf("nothing arrived for %v", stallTimeout)) })
	defer stall.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("%w; with no network, download the tile elsewhere and use `fleetline terrain import`", err)
	}
	defer reply.Body.Close()
	switch reply.StatusCode {
	case http.StatusOK:
	case http.StatusNotFound:
		return nil, errNoSuchTile
	default:
		return nil, fmt.Errorf("%s answered %s", request.URL.Host, reply.Status)
	}

	bar := progressbar.NewOptions64(reply.ContentLength,
		progressbar.OptionSetWriter(cmd.ErrOrStderr()), progressbar.OptionSetDescription(description), progressbar.OptionShowBytes(true),
		progressbar.OptionSetWidth(20), progressbar.OptionThrottle(500*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0))
	defer fmt.Fprintln(cmd.ErrOrStderr())
	return tilefile.ReadAll(io.TeeReader(reply.Body, arrivals{bar, stall}))
}

// arrivals is told of each part of a download as it arrives.
type arrivals struct {
	bar   *progressbar.ProgressBar
	stall *time.Timer
}

func (a arrivals) Write(data []byte) (int, error) {
	a.stall.Reset(stallTimeout)
	_ = a.bar.Add(len(data)) // A closed terminal must not end the download.
	return len(data), nil
}
