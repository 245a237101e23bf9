package memory

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
)

func recallCommand() *cobra.Command {
	var request client.RecallRequest
	cmd := &cobra.Command{
		Use:   "recall [QUERY]",
		Short: "Search the project's memory, or look up a claim",
		Example: `  fleetline recall "which port does the API use?"
  fleetline recall --kind claim migration
  fleetline recall --subject api --predicate port --as-of 2027-01-05T10:00:00Z
  fleetline recall --claim-kind decision --since 2027-01-04
  fleetline recall --id 482193710`,
		RunE: func(cmd *cobra.Command, args []string) error {
			request.Query = strings.Join(args, " ")
			switch {
			case len(args) > 0:
				request.Action = "search"
			case request.ID != "":
				request.Action = "get"
			case request.Subject != "" || request.Predicate != "" || request.Kind == "claim",
				request.Agent != "" || request.ClaimKind != "" || !request.Since.IsZero() || !request.Until.IsZero():
				request.Action = "lookup"
			default:
				return errors.New("give a query, --id, --subject or --predicate; see `fleetline recall --help`")
			}
			if !cmd.Flags().Changed("max-per-source-id") {
				request.MaxPerSourceID = nil
			}
			return recall(cmd, request)
		},
	}
	addListFlags(cmd, &request, 10)
	addFilterFlags(cmd, &request)
	flags := cmd.Flags()
	flags.StringVar(&request.Kind, "kind", "", "claim finds only claims, with their values; with --id, also chunk or conflict")
	flags.StringVar(&request.ID, "id", "", "show the whole of one claim or chunk")
	flags.StringVar(&request.Source, "source", "", "only chunks of this source, such as markdown or code")
	flags.BoolVar(&request.IncludeHistory, "include-history", false, "also claims that are superseded, retracted, expired or upcoming")
	flags.Float64Var(&request.MinScore, "min-score", 0, "leave out hits that score less, from 0 to 1")
	flags.BoolVar(&request.Rerank, "rerank", false, "reorder the best hits with a slower, more exact model")
	request.MaxPerSourceID = flags.Int("max-per-source-id", 3, "at most this many hits from one file or text; 0 is no cap")
	return cmd
}

func recall(cmd *cobra.Command, request client.RecallRequest) error {
	// The client takes a limit of zero for none, and would get the default.
	if request.Limit == 0 {
		return errors.New("--limit must be from 1 to 100")
	}
	return command.Call(cmd, func(api client.Client) (client.Result, error) { return api.Recall(cmd.Context(), request) }, describeResult)
}
