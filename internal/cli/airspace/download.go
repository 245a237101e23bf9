package airspace

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/connect"
)

// download saves a reply as it came, in a file or on standard output.
func download(cmd *cobra.Command, destination string, get func(client.Client) error) error {
	api, err := connect.Client(cmd)
	if err != nil {
		return err
	}
	var content []byte
	if err := get(api.Capture(&content)); err != nil {
		return err
	}
	if destination == "" || destination == "-" {
		_, err = cmd.OutOrStdout().Write(content)
		return err
	}
	if err := os.WriteFile(destination, content, 0o644); err != nil {
		return err
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "Wrote", destination)
	return nil
}

// downloadCommand returns a command that saves the reply to get.
func downloadCommand(get func(ctx context.Context, api client.Client, args []string) error) *cobra.Command {
	var destination string
	cmd := &cobra.Command{RunE: func(cmd *cobra.Command, args []string) error {
		return download(cmd, destination, func(api client.Client) error { return get(cmd.Context(), api, args) })
	}}
	cmd.Flags().StringVarP(&destination, "output", "o", "", "the `FILE` to write (default: standard output)")
	return cmd
}
