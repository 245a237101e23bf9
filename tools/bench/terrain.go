package main

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strings"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace/terrain"
	"github.com/fleetline/fleetline/internal/airspace/terrain/terraintest"
)

// terrainCost has commits over terrain take turns with commits in a town that has none.
func (b *bench) terrainCost(ctx context.Context, s *server) error {
	const rounds, hillyTown, bareTown = 1000, 0, 5
	progress("Committing with and without terrain")
	operator, err := s.project(ctx, "operator")
	if err != nil {
		return err
	}
	if err := addHills(ctx, s.admin); err != nil {
		return err
	}
	var receiptIDs [2]string
	commitIn := func(side, town int) func(int) error {
		return func(n int) (err error) {
			receiptIDs[side], err = book(ctx, operator, 2*n+side, town)
			return err
		}
	}
	times, err := inTurn(rounds, commitIn(0, hillyTown), commitIn(1, bareTown))
	if err != nil {
		return err
	}
	for side, id := range receiptIDs {
		signed, err := operator.GetReceipt(ctx, id)
		if citesTerrain := strings.Contains(string(signed.Receipt), `"tile_ids"`); err != nil || citesTerrain != (side == 0) {
			return cmp.Or(err, errors.New("the terrain was not under the flights that it was meant for"))
		}
	}
	b.add("terrain_cost", b.addTimes("commit_over_terrain", times[0])/b.addTimes("commit_without_terrain", times[1]))
	return nil
}

// addHills puts ground of one arc-second under the first town, from 18 to 108 m below its flights.
func addHills(ctx context.Context, admin client.Client) error {
	const marginDegrees = 0.03
	box := terrain.Box{South: -marginDegrees, West: -marginDegrees, North: townDegrees + marginDegrees, East: townDegrees + marginDegrees}
	patches, err := terraintest.Grid(box, 1, func(lat, lon float64) float64 { return 450 + 15*math.Sin(lat*900)*math.Cos(lon*700) }).Patches()
	if err != nil {
		return err
	}
	upload := client.PatchUpload{TileID: terrain.TileIDOf(patches)}
	for _, patch := range patches {
		upload.Patches = append(upload.Patches, patch)
	}
	if _, err := admin.UploadPatches(ctx, upload); err != nil {
		return err
	}
	_, err = admin.AddTile(ctx, client.TileRequest{ID: upload.TileID, Name: "Hills"})
	return err
}
