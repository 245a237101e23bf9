package connect

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/gofrs/flock"
	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

// AsAgent returns a client of this machine's instance that acts as holder. The instance's own key
// issues one for each project, agent and set of roles, which the data directory then keeps.
func AsAgent(cmd *cobra.Command, holder scope.Caller) (client.Client, error) {
	admin, err := TenantClient(cmd)
	if err != nil {
		return client.Client{}, err
	}
	dir, err := DataDir(cmd)
	if err != nil {
		return client.Client{}, err
	}
	// Of several sessions that start at once, one issues the key and the others find it.
	lock := flock.New(dir.SecretPath(".agents.lock"))
	defer lock.Close()
	if err := lock.Lock(); err != nil {
		return client.Client{}, err
	}
	name := fmt.Sprintf("agent-%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", holder.Project, holder.Agent, holder.Roles)))
	kept, err := os.ReadFile(dir.SecretPath(name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return client.Client{}, err
	}
	if agent := admin.WithKey(strings.TrimSpace(string(kept))); agent.Key != "" {
		switch _, err := agent.GetCaller(cmd.Context()); client.ProblemOf(err).Code {
		case "invalid_key":
			// The database does not know it, as after its project was deleted.
		case "revoked_key":
			fmt.Fprintf(cmd.ErrOrStderr(), "fleetline: the key of agent %q was revoked; to let it back in, remove %s\n", holder.Agent, dir.SecretPath(name))
			return agent, nil
		default:
			return agent, err
		}
	}
	request := client.KeyRequest{Project: holder.Project, Agent: holder.Agent}
	for _, role := range holder.Roles {
		request.Roles = append(request.Roles, client.Role(role))
	}
	issued, err := admin.CreateKey(cmd.Context(), request)
	if err != nil {
		return client.Client{}, err
	}
	return admin.WithKey(issued.Key), dir.ReplaceSecret(name, issued.Key)
}
