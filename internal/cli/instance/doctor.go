package instance

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/instance/doctor"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/model"
)

func doctorCommand() *cobra.Command {
	var examiner doctor.Doctor
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Look for drift in grants, migrations, indexes, model, feed, regions and backups",
		Long: `Look for drift in grants, migrations, indexes, model, feed, regions and backups.

It reads this machine's database, or the one at FLEETLINE_DATABASE_URL, through
the audit login. It changes nothing, and exits non-zero on any drift.`,
		Example: "  fleetline doctor\n  fleetline doctor --json --max-backup-age 2h",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if examiner.Model == "" {
				options := model.OptionsFromEnvironment(os.Getenv)
				options.AllowHash, options.Progress = true, cmd.ErrOrStderr()
				loaded, err := model.Load(cmd.Context(), options)
				if err != nil {
					return err
				}
				examiner.Model = loaded.Identity()
			}
			return connect.WithDatabase(cmd, grants.Audit, func(db *store.DB) error {
				examiner.DB = db
				report := examiner.Examine(cmd.Context())
				if err := output.Value(cmd, report, describeDrift); err != nil || report.Healthy {
					return err
				}
				return errors.New("the deployment has drifted; each finding says what to do")
			})
		},
	}
	cmd.Flags().StringVar(&examiner.Model, "model", "", "the identity of the servers' model (default this machine's)")
	cmd.Flags().DurationVar(&examiner.MaxBackupAge, "max-backup-age", 26*time.Hour, "how old the latest backup may be")
	return cmd
}

func describeDrift(out io.Writer, report doctor.Report) {
	for _, check := range report.Checks {
		verdict := "ok"
		if len(check.Drift) > 0 {
			verdict = "DRIFT"
		}
		fmt.Fprintf(out, "%-5s  %-10s  %s\n", verdict, check.Name, check.Note)
		for _, drift := range check.Drift {
			fmt.Fprintf(out, "       - %s\n", drift)
		}
	}
}
