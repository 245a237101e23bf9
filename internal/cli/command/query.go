package command

import (
	"net/url"
	"strings"

	"github.com/spf13/cobra"
)

// FlagValues gives the flags that were set as query parameters, so that --as-of becomes as_of.
func FlagValues(cmd *cobra.Command, names ...string) url.Values {
	values := url.Values{}
	for _, name := range names {
		if flag := cmd.Flags().Lookup(name); flag != nil && flag.Changed {
			values.Set(strings.ReplaceAll(name, "-", "_"), flag.Value.String())
		}
	}
	return values
}

// QueryOf is flagValues ready to follow a path.
func QueryOf(cmd *cobra.Command, names ...string) string {
	if values := FlagValues(cmd, names...); len(values) > 0 {
		return "?" + values.Encode()
	}
	return ""
}

// Paged gives a command that lists things its --limit and --cursor.
func Paged(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Int("limit", 0, "list at most `N`")
	cmd.Flags().String("cursor", "", "go on from an earlier page")
	return cmd
}

// PathTo is the path of one member of a collection, as in PathTo("routes", id).
func PathTo(collection, id string) string {
	return "/v1/" + collection + "/" + url.PathEscape(id)
}
