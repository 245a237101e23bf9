package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
)

// databaseURL is FLEETLINE_DATABASE_URL, else the administrator's URL of this
// machine's instance, which is started if need be.
func databaseURL(cmd *cobra.Command) (string, error) {
	if url := externalDatabaseURL(); url != "" {
		return url, nil
	}
	connection, err := localConnection(cmd)
	return connection.DatabaseURL, err
}

// withDatabase runs a command that no API key can authorise. An administrator's
// URL is exchanged for identity's own login, and any other is used as it is.
func withDatabase(cmd *cobra.Command, identity grants.Identity, run func(*store.DB) error) error {
	dir, err := dataDir(cmd)
	if err != nil {
		return err
	}
	url, err := databaseURL(cmd)
	if err != nil {
		return err
	}
	db, err := app.OpenAs(cmd.Context(), dir, url, identity)
	if err == nil {
		defer db.Close()
		err = run(db)
	}
	switch {
	case identity == grants.Ceremony && store.IsLoginRefused(err):
		return fmt.Errorf("the ceremony login is disabled, or its password is wrong; run `fleetline ceremony enable` first: %w", err)
	case store.IsDenied(err):
		return fmt.Errorf("this command needs the database's %s login in FLEETLINE_DATABASE_URL: %w", identity, err)
	}
	return err
}
