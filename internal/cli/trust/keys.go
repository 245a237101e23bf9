package trust

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/cli/command"
)

func keysCommand() *cobra.Command {
	return command.Parent("keys", "Issue, list and revoke API keys", keysCreateCommand(), keysListCommand(), keysRevokeCommand())
}

func joinRoles[Role ~string](roles []Role) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(roles), "[]"), " ", ",")
}
