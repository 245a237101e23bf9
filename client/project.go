package client

import (
	"net/url"
	"strings"
)

// InProject returns a client that works in another project of its tenant, with the same agent and roles.
// The server allows that only to an admin.
func (c Client) InProject(project string) Client {
	key, _, _ := strings.Cut(c.Key, "~")
	return c.WithKey(key + "~" + strings.ReplaceAll(url.QueryEscape(project), "+", "%20"))
}
