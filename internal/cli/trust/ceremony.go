package trust

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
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
				return errors.New("--for must be a positive duration, such as 30m")
			}
			return setCeremony(cmd, time.Now().Add(window).UTC().Truncate(time.Second))
		},
	}
	enable.Flags().DurationVar(&window, "for", 15*time.Minute, "how long it stays enabled")
	return command.Parent("ceremony", "Enable or disable the ceremony login, as the database's administrator", enable, &cobra.Command{
		Use:     "disable",
		Short:   "Refuse the ceremony login again, and end its connections",
		Example: "  fleetline ceremony disable",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return setCeremony(cmd, time.Time{})
		},
	})
}

type ceremonyState struct {
	Enabled bool      `json:"enabled"`
	Until   time.Time `json:"until,omitzero"`
}

func setCeremony(cmd *cobra.Command, until time.Time) error {
	url, err := connect.DatabaseURL(cmd)
	if err != nil {
		return err
	}
	if err := schema.EnableCeremony(cmd.Context(), url, schema.Logins{Prefix: schema.DefaultLoginPrefix}, until); err != nil {
		return connect.ExplainRefusedLogin(err)
	}
	return output.Value(cmd, ceremonyState{!until.IsZero(), until}, func(out io.Writer, state ceremonyState) {
		if state.Enabled {
			fmt.Fprintf(out, "The ceremony login can connect until %s.\n", state.Until.Format(time.RFC3339))
		} else {
			fmt.Fprintln(out, "The ceremony login is disabled.")
		}
	})
}
