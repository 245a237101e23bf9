package agents

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/text/unicode/norm"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/repository"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/server/mcp"
	"github.com/fleetline/fleetline/internal/trust"
)

const (
	agentFlag = "agent"
	rolesFlag = "roles"

	// maxClientNameRunes keeps an agent's name within 256 bytes.
	maxClientNameRunes = 60
)

// reservedAgents are the names under which Fleetline itself, or the person at this machine, acts.
var reservedAgents = []string{"admin", "local", "operator", "smoke", "visitor", "mcp-memory", "mem0"}

func addIdentityFlags(cmd *cobra.Command) {
	cmd.Flags().String(agentFlag, "", "with no key, act as this agent (default the client's own name)")
	cmd.Flags().StringSlice(rolesFlag, []string{"read", "write", "ingest"}, "with no key, hold these roles")
}

func addRepositoryProjectFlag(cmd *cobra.Command) {
	cmd.Flags().String(repository.ProjectFlag, "", "with no key, work in this repository's `PROJECT`, whatever the working directory")
}

// connector decides whom an MCP session acts as. It checks the flags now, and connects later.
func connector(cmd *cobra.Command) (mcp.Connector, error) {
	if connect.HasKey(cmd) {
		if choosesIdentity(cmd) {
			return nil, errors.New("a key has its own agent and roles: leave out --agent and --roles, or use no key")
		}
		return func(string) (client.Client, error) { return connect.Client(cmd) }, nil
	}
	chosen, err := chosenIdentity(cmd)
	return func(clientName string) (client.Client, error) {
		holder := chosen
		if !cmd.Flags().Changed(agentFlag) {
			holder.Agent = agentNamedAfter(clientName)
		}
		return connect.AsAgent(cmd, holder)
	}, err
}

func choosesIdentity(cmd *cobra.Command) bool {
	return cmd.Flags().Changed(agentFlag) || cmd.Flags().Changed(rolesFlag)
}

func chosenIdentity(cmd *cobra.Command) (scope.Caller, error) {
	project, err := connect.ProjectOrDefault(cmd)
	if err != nil {
		return scope.Caller{}, err
	}
	agent := agentNamedAfter("")
	if cmd.Flags().Changed(agentFlag) {
		agent = command.String(cmd, agentFlag)
	}
	var roles []scope.Role
	names, _ := cmd.Flags().GetStringSlice(rolesFlag) // the flag exists
	for _, name := range names {
		roles = append(roles, scope.Role(strings.TrimSpace(name)))
	}
	return trust.NewCaller(scope.DefaultTenant, project, agent, roles)
}

// agentNamedAfter turns "Visual Studio Code" into "visual-studio-code". A client chooses its own name, so none may be a reserved one.
func agentNamedAfter(clientName string) string {
	words := strings.FieldsFunc(strings.ToLower(norm.NFKC.String(clientName)), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	name := fmt.Sprintf("%.*s", maxClientNameRunes, strings.Join(words, "-"))
	if slices.Contains(reservedAgents, name) {
		return name + "-client"
	}
	return cmp.Or(name, "unnamed-client")
}
