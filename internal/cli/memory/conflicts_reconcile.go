package memory

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
)

func reconcileCommand() *cobra.Command {
	caller := scope.Caller{Agent: "_ceremony"}
	var expectedRevision int64
	var all bool
	cmd := &cobra.Command{
		Use:   "reconcile CONFLICT --expected-revision N | --all",
		Short: "Judge a conflict again, after the detector or a declaration has changed",
		Long: `Judge a conflict again, after the detector or a declaration has changed.

The verdict is added as a new conflict, and the old one's rows stay as they are.
Repeating the command changes nothing. It works on the database directly, as the
ceremony login, which "fleetline ceremony enable" switches on.`,
		Example: "  fleetline conflicts reconcile 615027493 --expected-revision 1\n  fleetline conflicts reconcile --all --project default",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if all == (len(args) == 1) {
				return errors.New("name one conflict, or give --all; see `fleetline conflicts reconcile --help`")
			}
			var id memory.ID
			if !all {
				if id, err = memory.ParseID("the conflict's id", args[0]); err != nil {
					return err
				}
			}
			if caller.Project, err = connect.ProjectOrDefault(cmd); err != nil {
				return err
			}
			return connect.WithDatabase(cmd, grants.Ceremony, func(db *store.DB) error {
				if err := app.RequireProject(cmd.Context(), db, caller.Tenant, caller.Project); err != nil {
					return err
				}
				if all {
					return reconcileAll(cmd, app.NewReconciler(db), caller)
				}
				report, err := app.NewReconciler(db).Reconcile(cmd.Context(), caller, id, expectedRevision)
				if err != nil {
					return fmt.Errorf("in project %s of tenant %s: %w", caller.Project, caller.Tenant, err)
				}
				return output.Value(cmd, report, describeReconciliation)
			})
		},
	}
	cmd.Flags().Int64Var(&expectedRevision, "expected-revision", 0, "the conflict's `REVISION`, as you last saw it")
	cmd.Flags().BoolVar(&all, "all", false, "judge every key of the project, which also finds clashes that only the new rules see")
	cmd.Flags().StringVar(&caller.Tenant, "tenant", scope.DefaultTenant, "the conflict's tenant")
	cmd.Flags().String(connect.ProjectFlag, "", "the conflict's project (default this repository's, else \"default\")")
	return cmd
}

func reconcileAll(cmd *cobra.Command, reconciler memory.Reconciler, caller scope.Caller) error {
	reports, err := reconciler.ReconcileAll(cmd.Context(), caller)
	if err != nil {
		return err
	}
	return output.Value(cmd, reports, func(out io.Writer, reports []memory.Reconciliation) {
		for _, report := range reports {
			describeReconciliation(out, report)
		}
		fmt.Fprintf(out, "Conflicts added to project %s: %d.\n", caller.Project, len(reports))
	})
}

func describeReconciliation(out io.Writer, report memory.Reconciliation) {
	if report.Repeat {
		fmt.Fprint(out, "This was done before. ")
	}
	fmt.Fprintf(out, "Conflict %s is %s under rulebook %d (%s).\n", report.ConflictID, report.State, report.RulebookVersion, report.Detector)
	list := func(label string, ids []memory.ID) {
		if len(ids) > 0 {
			fmt.Fprintf(out, "  %s: %v\n", label, ids)
		}
	}
	list("replaces", report.Replaces)
	list("newly disputed", report.NewlyDisputed)
	list("still disputed", report.Retained)
	list("active again", report.Restored)
	list("left disputed, for another cause", report.Ambiguous)
}
