package airspace

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace"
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
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Add the geozones of an ED-269, ED-318, GeoJSON, KML or FAA facility map file",
		Long: `Add the geozones of an ED-269, ED-318, GeoJSON, KML or FAA facility map file, and list the bookings that they affect.

The whole file is checked before any of it is sent. A zone that has changed replaces the one with its identifier from
the same source. One that has not changes nothing.`,
		Example: "  fleetline zones import examples/flights/zones.geojson\n  fleetline zones import zones-2027-01.json --source national-register",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return importZones(cmd, args[0]) },
	}
	cmd.Flags().String("source", "", `where the zones come from, or "" to replace none (default the file's name)`)
	return cmd
}

func zoneSource(cmd *cobra.Command, path string) string {
	if cmd.Flags().Changed("source") || path == "-" {
		return command.String(cmd, "source")
	}
	return filepath.Base(path)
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
	source := zoneSource(cmd, path)
	batches, err := zoneBatches(file.Zones, source)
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
		added, err := api.AddZones(cmd.Context(), client.ZonesRequest{Zones: zones, Source: source})
		if err != nil && len(all.Zones) > 0 {
			err = fmt.Errorf("only %d of %d zones are known to be in force, so import the file again: %w", len(all.Zones), len(file.Zones), err)
		}
		if err != nil {
			return output.Failure(cmd, err)
		}
		all.Zones, all.Affected = append(all.Zones, added.Zones...), append(all.Affected, added.Affected...)
		all.Replaced = append(all.Replaced, added.Replaced...)
	}
	return output.Value(cmd, all, func(w io.Writer, added client.ZonesAdded) { describeAddedZones(w, file.Format, added) })
}

// zoneBatches keeps a source's zones of one identifier together, or those of a later batch would replace the rest.
func zoneBatches(zones []zone.Zone, source string) ([][]zone.Zone, error) {
	var groups [][]zone.Zone
	groupOf := map[string]int{}
	for _, z := range zones {
		if i, seen := groupOf[z.Identifier]; seen && source != "" {
			groups[i] = append(groups[i], z)
		} else {
			groupOf[z.Identifier], groups = len(groups), append(groups, []zone.Zone{z})
		}
	}
	var batches [][]zone.Zone
	size := 0
	for _, group := range groups {
		encoded, err := wire.Marshal(group)
		if err != nil {
			return nil, err
		}
		if len(encoded) > zoneBatchBytes && len(group) > 1 || len(group) > airspace.MaxZonesAtOnce {
			return nil, fmt.Errorf(`%d zones have the identifier %.60q, too many to replace at once: give --source "" to only add them`, len(group), group[0].Identifier)
		}
		last := len(batches) - 1
		if size += len(encoded); last < 0 || size > zoneBatchBytes || len(batches[last])+len(group) > zoneBatchSize {
			batches, size = append(batches, group), len(encoded)
		} else {
			batches[last] = append(batches[last], group...)
		}
	}
	return batches, nil
}

func describeAddedZones(w io.Writer, format geofile.Format, added client.ZonesAdded) {
	var fresh, replaced output.Table
	for _, z := range added.Zones {
		effect := "blocks"
		if !z.Blocking {
			effect = "blocks nothing"
		}
		if z.New {
			fresh.Add(z.ID, z.Identifier, effect)
		}
	}
	// The rows that ask something of the admin come first, since only some are listed.
	slices.SortStableFunc(added.Replaced, func(a, b client.ReplacedZone) int { return len(b.LapsedAuthorisations) - len(a.LapsedAuthorisations) })
	for _, z := range added.Replaced {
		fate := "removed"
		if z.Kept {
			fate = "still in force, since another source lists it"
		}
		if len(z.LapsedAuthorisations) > 0 {
			fate += "; authorise again if you still mean to: " + strings.Join(z.LapsedAuthorisations, ", ")
		}
		replaced.Add(z.ID, z.Identifier, fate)
	}
	fmt.Fprintf(w, "Read %s as %s: %d new, %d already there.\n", output.Counted(len(added.Zones), "zone"), format, len(fresh), len(added.Zones)-len(fresh))
	printSome(w, fresh)
	if len(replaced) > 0 {
		fmt.Fprintf(w, "They replaced %s:\n", output.Counted(len(replaced), "earlier zone"))
		printSome(w, replaced)
	}
	describeAffected(w, added.Affected)
}

func printSome(w io.Writer, rows output.Table) {
	const maxListed = 20
	rows[:min(len(rows), maxListed)].Print(w, "  ")
	if len(rows) > maxListed {
		fmt.Fprintf(w, "  and %d more, which --json lists\n", len(rows)-maxListed)
	}
}
