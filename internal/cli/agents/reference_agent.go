package agents

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/demo/refagent"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

func referenceAgentCommand() *cobra.Command {
	var stepName, runID string
	cmd := &cobra.Command{
		Use:   "reference-agent --run-id RUN [--step STEP]",
		Short: "Run a scripted agent that decides, acts, disagrees and escalates",
		Long: `Run a scripted agent that decides, acts, disagrees and escalates.

It writes to the key's own project, as the key's own agent, and prints one line
of JSON evidence for each step. To play three agents, take the steps one at a
time with three keys:

  record-decision               agent-a
  recall-and-act                agent-b
  record-conflict               agent-c
  recall-conflict-and-escalate  agent-b`,
		Example: "  fleetline reference-agent --run-id trial-1\n  fleetline reference-agent --run-id trial-2 --step record-decision",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			steps, err := refagent.Select(stepName)
			if err := cmp.Or(err, refagent.CheckRunID(runID)); err != nil {
				return err
			}
			api, err := connect.Client(cmd)
			if err != nil {
				return err
			}
			for _, step := range steps {
				evidence, err := step.Take(cmd.Context(), api, runID)
				if err != nil {
					return err
				}
				line, err := wire.Marshal(evidence)
				if err != nil {
					return err
				}
				fmt.Fprintf(cmd.OutOrStdout(), "%s\n", line)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&stepName, "step", "all", "the one `STEP` to take")
	cmd.Flags().StringVar(&runID, "run-id", "", "names the `RUN`: 1 to 64 letters, digits, dots, dashes or underscores (required)")
	_ = cmd.MarkFlagRequired("run-id") // the flag exists
	return cmd
}
