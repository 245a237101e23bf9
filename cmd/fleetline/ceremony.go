package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/store/schema"
)

func ceremonyCommand() *cobra.Command {
	var window time.Duration
	enable := &cobra.Command{
		Use:     "enable",
		Short:   "Let the ceremony login connect for a while",
		Example: "  fleetline ceremony enable --for 30m",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if window <= 0 {
				return fmt.Errorf("--for must be a positive duration, such as 30m")
			}
			until := time.Now().Add(window)
			return setCeremony(cmd, until, "The ceremony login can connect until "+until.UTC().Format(time.RFC3339)+".")
		},
	}
	enable.Flags().DurationVar(&window, "for", 15*time.Minute, "how long it stays enabled")
	return parent("ceremony", "Enable or disable the ceremony login, as the database's administrator", enable, &cobra.Command{
		Use:     "disable",
		Short:   "Refuse the ceremony login again, and end its connections",
		Example: "  fleetline ceremony disable",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return setCeremony(cmd, time.Time{}, "The ceremony login is disabled.")
		},
	})
}

func setCeremony(cmd *cobra.Command, until time.Time, done string) error {
	url, err := databaseURL(cmd)
	if err != nil {
		return err
	}
	if err := schema.EnableCeremony(cmd.Context(), url, schema.Logins{Prefix: schema.DefaultLoginPrefix}, until); err != nil {
		return err
	}
	fmt.Fprintln(cmd.OutOrStdout(), done)
	return nil
}
