package instance

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/run/local"
	"github.com/fleetline/fleetline/internal/run/local/standalone"
)

type signInLink struct {
	URL string `json:"url"`
}

func signInCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "sign-in",
		Short: "Print a one-time link to this machine's control room",
		Long: `Print a link that signs a browser tab in to this machine's control room, with
your own key and the demo's. It works once, within an hour. With --project, or in
a repository that has a project, the page opens on that project alone.`,
		Example: "  fleetline sign-in",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			const refusal = "links are for this machine's instance: open FLEETLINE_URL in a browser and give it your key, or unset FLEETLINE_URL"
			if err := connect.RequireLocal(cmd, refusal); err != nil {
				return err
			}
			dir, err := connect.DataDir(cmd)
			if err != nil {
				return err
			}
			connection, err := connect.Local(cmd)
			if err != nil {
				return err
			}
			project, err := connect.Project(cmd)
			if err != nil {
				return err
			}
			if project != "" {
				api, err := connect.Client(cmd)
				if err != nil {
					return err
				}
				connection.Key = api.Key
			}
			link, err := newSignInLink(cmd.Context(), dir, connection, project == "")
			if err != nil {
				return err
			}
			return output.Value(cmd, link, describeSignInLink)
		},
	}
}

// newSignInLink returns a link that carries the admin key. With withDemo it also carries
// the demo's key, if there is one, and the page then opens on the demo.
func newSignInLink(ctx context.Context, dir local.Dir, connection local.Connection, withDemo bool) (signInLink, error) {
	var keyring client.Keyring
	demoKey, err := os.ReadFile(dir.SecretPath(standalone.DemoKeyName))
	switch {
	case err == nil && withDemo:
		keyring.Keys = append(keyring.Keys, strings.TrimSpace(string(demoKey)))
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return signInLink{}, err
	}
	keyring.Keys = append(keyring.Keys, connection.Key)
	issued, err := client.New(connection.URL, connection.Key).CreateSignInCode(ctx, keyring)
	// A browser keeps the fragment out of its requests, and so out of any log.
	return signInLink{connection.URL + "/#/sign-in?code=" + issued.Code}, err
}

func describeSignInLink(out io.Writer, link signInLink) {
	fmt.Fprintf(out, "Open the control room (the link works once; `fleetline sign-in` prints another):\n  %s\n", link.URL)
}

// showSignInLink prints a link. If none can be made it says so, and the instance keeps serving.
func showSignInLink(cmd *cobra.Command, instance *standalone.Server, withDemo bool) {
	link, err := newSignInLink(cmd.Context(), instance.Dir, instance.Connection, withDemo)
	switch {
	case err == nil:
		describeSignInLink(cmd.OutOrStdout(), link)
	case cmd.Context().Err() == nil:
		fmt.Fprintf(cmd.ErrOrStderr(), "No sign-in link could be made: %s\n", output.Printable(err.Error()))
	}
}
