package instance

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/instance/smoke"
	"github.com/fleetline/fleetline/internal/cli/output"
)

func smokeCommand() *cobra.Command {
	var options smoke.Options
	cmd := &cobra.Command{
		Use:   "smoke URL",
		Short: "Check a deployment from end to end",
		Long: `Check the deployment at URL from end to end, with the admin key in FLEETLINE_KEY.

In a project named smoke, it remembers a claim, recalls it over HTTP and MCP,
commits a route over the Pacific, waits for the archive, verifies the receipt and
receives the commit on a WebSocket. Then it cancels the route, forgets the claim
and revokes its key. The receipt and the events stay, as all do.`,
		Example: "  fleetline smoke https://abc123.execute-api.us-east-1.amazonaws.com --public https://d111.cloudfront.net",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			key := strings.TrimSpace(os.Getenv("FLEETLINE_KEY"))
			switch {
			case !connect.IsWebAddress(args[0]), options.PublicURL != "" && !connect.IsWebAddress(options.PublicURL):
				return errors.New("an address must look like https://HOST, as the deployment's ApiUrl and PublicUrl do")
			case key == "":
				return errors.New("set FLEETLINE_KEY to an admin's key: on AWS the secret fleetline/ENV/admin-key, on this machine keys/admin in the data directory")
			case options.Timeout <= 0:
				return errors.New("--patience must be a duration such as 2m")
			}
			options.Admin = client.New(args[0], key)
			if !output.WantsJSON(cmd) {
				options.OnPassed = func(step smoke.Step) {
					fmt.Fprintf(cmd.OutOrStdout(), "ok  %-9s %6d ms  %s\n", step.Name, step.DurationMS, output.Printable(step.Detail))
				}
			}
			report, err := smoke.Run(cmd.Context(), options)
			return cmp.Or(err, output.Value(cmd, report, func(out io.Writer, report smoke.Report) {
				if report.Failure == "" {
					fmt.Fprintf(out, "All %d checks passed.\n", len(report.Passed))
				}
			}))
		},
	}
	cmd.Flags().StringVar(&options.PublicURL, "public", "", "also check the public page at this address")
	cmd.Flags().DurationVar(&options.Timeout, "patience", time.Minute, "how long each check may take")
	return cmd
}
