package airspace

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/airspace/zone"
	"github.com/fleetline/fleetline/internal/airspace/zone/zonefile"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/input"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// Batches stay under a Lambda function's payload, and well within a request's deadline.
const (
	zoneBatchBytes = 4 << 20
	zoneBatchSize  = 1000
)

func zonesImportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "import FILE",
		Short: "Add the geozones of an ED-269, ED-318 or GeoJSON file",
		Long: `Add the geozones of an ED-269, ED-318 or GeoJSON file, and list the bookings that they affect.

The whole file is checked before any of it is sent. Importing it again adds nothing.`,
		Example: "  fleetline zones import examples/flights/zones.geojson",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return importZones(cmd, args[0]) },
	}
}

func readZoneFile(cmd *cobra.Command, path string) (zonefile.File, error) {
	content, err := input.Bytes(cmd, path)
	if err != nil {
		return zonefile.File{}, err
	}
	file, err := zonefile.Read(content)
	if err != nil {
		return file, fmt.Errorf("%s: %w", path, err)
	}
	output.Notes(cmd, file.Notes)
	return file, nil
}

func importZones(cmd *cobra.Command, path string) error {
	file, err := readZoneFile(cmd, path)
	if err != nil {
		return err
	}
	batches, err := zoneBatches(file.Zones)
	if err != nil {
		return err
	}
	api, err := connect.Client(cmd)
	if err != nil {
		return err
	}
	var all client.ZonesAdded
	for _, batch := range batches {
		zones, err := command.Convert[[]client.ZoneDefinition](batch)
		if err != nil {
			return err
		}
		added, err := api.AddZones(cmd.Context(), client.ZonesRequest{Zones: zones})
		if err != nil && len(all.Zones) > 0 {
			err = fmt.Errorf("only %d of %d zones are known to be in force, so import the file again: %w", len(all.Zones), len(file.Zones), err)
		}
		if err != nil {
			return output.Failure(cmd, err)
		}
		all.Zones, all.Affected = append(all.Zones, added.Zones...), append(all.Affected, added.Affected...)
	}
	return output.Value(cmd, all, func(w io.Writer, added client.ZonesAdded) { describeAddedZones(w, file.Format, added) })
}

func zoneBatches(zones []zone.Zone) ([][]zone.Zone, error) {
	var batches [][]zone.Zone
	start, size := 0, 0
	for i, zone := range zones {
		encoded, err := wire.Marshal(zone)
		if err != nil {
			return nil, err
		}
		if size += len(encoded); i > start && (size > zoneBatchBytes || i-start == zoneBatchSize) {
			batches, start, size = append(batches, zones[start:i]), i, len(encoded)
		}
	}
	return append(batches, zones[start:]), nil
}

func describeAddedZones(w io.Writer, format geofile.Format, added client.ZonesAdded) {
	const maxListed = 20
	var fresh output.Table
	for _, zone := range added.Zones {
		effect := "blocks"
		if !zone.Blocking {
			effect = "blocks nothing"
		}
		if zone.New {
			fresh.Add(zone.ID, zone.Identifier, effect)
		}
	}
	fmt.Fprintf(w, "Read %s as %s: %d new, %d already there.\n", output.Counted(len(added.Zones), "zone"), format, len(fresh), len(added.Zones)-len(fresh))
	fresh[:min(len(fresh), maxListed)].Print(w, "  ")
	if len(fresh) > maxListed {
		fmt.Fprintln(w, "  and more; see `fleetline zones list`")
	}
	describeAffected(w, added.Affected)
}
