// Package connect finds the instance, or the database, that a command should use.
package connect

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/run/local"
)

// IdempotencyKeyFlag names the flag whose key Client uses for the command's write.
const IdempotencyKeyFlag = "idempotency-key"

// Client returns a client of the instance that the command should use: the one at FLEETLINE_URL,
// else this machine's own, which is started if need be. It works in the command's [Project].
func Client(cmd *cobra.Command) (client.Client, error) {
	project, err := Project(cmd)
	if err != nil {
		return client.Client{}, err
	}
	api, err := TenantClient(cmd)
	if err != nil || project == "" {
		return api, err
	}
	if !cmd.Flags().Changed(ProjectFlag) {
		// A fresh clone names a project that this machine has not seen.
		if _, err := api.CreateProject(cmd.Context(), client.ProjectName{Name: project}); err != nil {
			return api, explainOlderServer(err)
		}
	}
	return api.InProject(project), nil
}

// TenantClient is Client for a command that is about the whole tenant, and so stays in its key's own project.
func TenantClient(cmd *cobra.Command) (client.Client, error) {
	api, err := findInstance(cmd)
	api.OnRetry = func(cause error, pause time.Duration) {
		fmt.Fprintf(cmd.ErrOrStderr(), "Trying again in %.1f s: %s\n", pause.Seconds(), output.Printable(cause.Error()))
	}
	idempotencyKey, _ := cmd.Flags().GetString(IdempotencyKeyFlag) // empty if the command only reads
	return api.Once(idempotencyKey), err
}

func explainOlderServer(err error) error {
	if client.ProblemOf(err).Status == http.StatusMethodNotAllowed {
		return errors.New("the Fleetline that is running is older than this program: run `fleetline down`, and try again")
	}
	return err
}

func findInstance(cmd *cobra.Command) (client.Client, error) {
	address, err := RemoteURL()
	if err != nil {
		return client.Client{}, err
	}
	key, err := chosenKey(cmd)
	if err != nil {
		return client.Client{}, err
	}
	if address != "" {
		if key == "" {
			return client.Client{}, errors.New("FLEETLINE_URL is set and FLEETLINE_KEY is not: set both, or neither to use this machine's instance")
		}
		return client.New(address, key), nil
	}
	connection, err := Local(cmd)
	return client.New(connection.URL, cmp.Or(key, connection.Key)), err
}

// RemoteURL is FLEETLINE_URL, which may be empty.
func RemoteURL() (string, error) {
	address := strings.TrimSpace(os.Getenv("FLEETLINE_URL"))
	if address == "" {
		return "", nil
	}
	if !IsWebAddress(address) {
		return "", errors.New("FLEETLINE_URL must look like https://HOST or http://127.0.0.1:8088")
	}
	return address, nil
}

// RequireLocal fails with refusal if FLEETLINE_URL names any instance but this machine's running one.
// It keeps a command that was meant for a remote instance from changing the local one.
func RequireLocal(cmd *cobra.Command, refusal string) error {
	address, err := RemoteURL()
	if address == "" || err != nil {
		return err
	}
	dir, err := DataDir(cmd)
	if err != nil {
		return err
	}
	connection, running, err := dir.Running()
	if err == nil && (!running || connection.URL != strings.TrimSuffix(address, "/")) {
		err = errors.New(refusal)
	}
	return err
}

// IsWebAddress reports whether address is an http or https URL.
func IsWebAddress(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && parsed.Host != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
}

// Local finds this machine's instance, and starts it in the background if it is not running.
func Local(cmd *cobra.Command) (local.Connection, error) {
	dir, err := DataDir(cmd)
	if err != nil {
		return local.Connection{}, err
	}
	self, err := os.Executable()
	if err != nil {
		return local.Connection{}, err
	}
	up := exec.Command(self, "up", "--background", "--no-demo", "--data-dir", string(dir))
	return dir.Ensure(cmd.Context(), up, cmd.ErrOrStderr())
}

// DataDir is the folder of this machine's instance.
func DataDir(cmd *cobra.Command) (local.Dir, error) {
	flag, _ := cmd.Flags().GetString("data-dir")
	return local.FindDir(cmp.Or(flag, os.Getenv("FLEETLINE_DATA_DIR")))
}

// ExternalDatabaseURL is FLEETLINE_DATABASE_URL. If it is empty, the embedded database is used.
func ExternalDatabaseURL() string {
	return strings.TrimSpace(os.Getenv("FLEETLINE_DATABASE_URL"))
}
