package command

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
)

// Call sends one request to the instance and shows its reply.
func Call[Reply any](cmd *cobra.Command, method, path string, body any, describe func(io.Writer, Reply)) error {
	api, err := connect.Client(cmd)
	if err != nil {
		return err
	}
	reply, err := api.Send(cmd.Context(), method, path, body)
	return output.Reply(cmd, reply, err, describe)
}
