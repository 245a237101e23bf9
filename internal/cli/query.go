package cli

import (
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/spf13/cobra"
)

// flagValues gives the flags that were set as query parameters, so that --as-of becomes as_of.
func flagValues(cmd *cobra.Command, names ...string) url.Values {
	values := url.Values{}
	for _, name := range names {
		if flag := cmd.Flags().Lookup(name); flag != nil && flag.Changed {
			values.Set(strings.ReplaceAll(name, "-", "_"), flag.Value.String())
		}
	}
	return values
}

// queryOf is flagValues ready to follow a path.
func queryOf(cmd *cobra.Command, names ...string) string {
	if values := flagValues(cmd, names...); len(values) > 0 {
		return "?" + values.Encode()
	}
	return ""
}

// paged gives a command that lists things its --limit and --cursor.
func paged(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Int("limit", 0, "list at most `N`")
	cmd.Flags().String("cursor", "", "go on from an earlier page")
	return cmd
}

func describeNextPage(w io.Writer, cursor string) {
	if cursor != "" {
		fmt.Fprintf(w, "\nThere may be more: add --cursor %s\n", cursor)
	}
}

// pathTo is the path of one member of a collection, as in pathTo("routes", id).
func pathTo(collection, id string) string {
	return "/v1/" + collection + "/" + url.PathEscape(id)
}
