package command

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// Call connects to the instance, makes one call, and prints the reply through describe, or whole with --json.
func Call[Reply any](cmd *cobra.Command, send func(client.Client) (Reply, error), describe func(io.Writer, Reply)) error {
	api, err := connect.Client(cmd)
	if err != nil {
		return err
	}
	return CallOn(cmd, api, send, describe)
}

// CallOn is Call for a command that has connected already.
func CallOn[Reply any](cmd *cobra.Command, api client.Client, send func(client.Client) (Reply, error), describe func(io.Writer, Reply)) error {
	var whole []byte
	reply, err := send(api.Capture(&whole))
	switch {
	case err != nil:
		return output.Failure(cmd, err)
	case output.WantsJSON(cmd):
		return output.JSON(cmd, whole)
	default:
		return output.Text(cmd, reply, describe)
	}
}

// Convert copies a value into another type that has the same JSON. It is for
// passing between the client's types and those of code that runs here, such as a file reader.
func Convert[To any](from any) (To, error) {
	return client.Decode[To](wire.Marshal(from))
}
