package memory

import (
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/kernel/wait"
)

// statusInterval is how often a command asks how far the server has got with embedding.
const statusInterval = time.Second

func showsProgress() bool { return term.IsTerminal(int(os.Stderr.Fd())) }

// newProgressBar returns a bar that is drawn only on a terminal, and leaves no trace.
func newProgressBar(cmd *cobra.Command, description string, total int) *progressbar.ProgressBar {
	return progressbar.NewOptions(total,
		progressbar.OptionSetWriter(cmd.ErrOrStderr()),
		progressbar.OptionSetVisibility(showsProgress()),
		progressbar.OptionSetDescription(description),
		progressbar.OptionSetRenderBlankState(total > 0),
		progressbar.OptionShowCount(),
		progressbar.OptionClearOnFinish(),
	)
}

// followEmbedding shows the server's progress until the project has no pending vectors, and returns how
// many are left. The texts are stored already, so an interrupt or a failure only ends the watching.
func followEmbedding(cmd *cobra.Command, api client.Client, pending int) int {
	if showsProgress() {
		fmt.Fprintln(cmd.ErrOrStderr(), "Stored, and searchable by words. Ctrl-C leaves the embedding to finish in the background.")
	}
	bar := newProgressBar(cmd, "Embedding", pending)
	defer func() { _ = bar.Clear() }()
	lacksModel := func(warning client.Warning) bool { return warning.Code == "model_unavailable" }
	for pending > 0 && wait.For(cmd.Context(), statusInterval) {
		reply, err := api.Recall(cmd.Context(), client.RecallRequest{Action: "status"})
		if err != nil || slices.ContainsFunc(reply.Warnings, lacksModel) {
			break
		}
		pending = reply.Data.PendingVectors
		bar.ChangeMax(max(bar.GetMax(), pending))
		_ = bar.Set(bar.GetMax() - pending)
	}
	return pending
}
