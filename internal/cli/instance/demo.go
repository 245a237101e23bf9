package instance

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/run/local/standalone"
	"github.com/fleetline/fleetline/internal/run/publicpage"
	"github.com/fleetline/fleetline/model"
)

func demoCommand() *cobra.Command {
	var options standalone.PublicOptions
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Serve the public, read-only page",
		Long: `Serve the public, read-only page, which needs no key.

It holds only the database's publication login: FLEETLINE_PUBLICATION_DATABASE_URL,
or else that of the instance running on this machine. It refuses to start while
any other database setting is present.`,
		Example: "  fleetline demo\n  fleetline demo --listen 127.0.0.1:9000 --project default/ops",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if err := publicpage.RefuseOtherDatabaseSettings(os.Environ()); err != nil {
				return err
			}
			if options.Dir, err = connect.DataDir(cmd); err != nil {
				return err
			}
			options.DatabaseURL = os.Getenv(publicpage.DatabaseSetting)
			options.Model = model.OptionsFromEnvironment(os.Getenv)
			options.Progress = cmd.ErrOrStderr()
			return standalone.ServePublic(cmd.Context(), options, func(url string) {
				fmt.Fprintf(cmd.OutOrStdout(), "The public page is at %s\n", url)
			})
		},
	}
	cmd.Flags().StringVar(&options.Listen, "listen", "127.0.0.1:8089", "the HOST:PORT to serve on")
	cmd.Flags().StringVar(&options.Project, "project", "", "the published TENANT/PROJECT that visitors search (default the demo's)")
	return cmd
}
