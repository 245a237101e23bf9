// Package clitest runs fleetline commands in tests.
package clitest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

// Operator runs commands in this process, against an instance of its own.
type Operator struct {
	*apptest.Instance
	t *testing.T
}

// Start serves an instance, and points FLEETLINE_URL and FLEETLINE_KEY at it.
func Start(t *testing.T) Operator {
	instance := apptest.Start(t)
	t.Setenv("FLEETLINE_URL", instance.Admin.URL)
	t.Setenv("FLEETLINE_KEY", instance.Admin.Key)
	return Operator{instance, t}
}

// Try runs a command, and returns its standard output.
func (o Operator) Try(words ...string) (string, error) {
	var out, notes strings.Builder
	root := cli.Root()
	root.SetArgs(words)
	root.SetOut(&out)
	root.SetErr(&notes)
	err := cli.Execute(o.t.Context(), root)
	return out.String(), err
}

// Says runs a command that must succeed and print want. It returns all that was printed.
func (o Operator) Says(want string, words ...string) string {
	o.t.Helper()
	out, err := o.Try(words...)
	if err != nil || !strings.Contains(out, want) {
		o.t.Fatalf("%v: want %q, got error %v and\n%s", words, want, err, out)
	}
	return out
}

// Refuses runs a command that must fail, with want in its output or its error.
func (o Operator) Refuses(want string, words ...string) {
	o.t.Helper()
	out, err := o.Try(words...)
	if err == nil || !strings.Contains(out+err.Error(), want) {
		o.t.Fatalf("%v: want a refusal with %q, got error %v and\n%s", words, want, err, out)
	}
}

// Route runs a command with --json, and returns the route that it printed.
func (o Operator) Route(words ...string) client.Route {
	o.t.Helper()
	route, err := client.Decode[client.Route]([]byte(o.Says("route_id", append(words, "--json")...)), nil)
	if err != nil {
		o.t.Fatal(err)
	}
	return route
}

// File saves content in a temporary file, and returns its path.
func (o Operator) File(content string) string {
	path := filepath.Join(o.t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		o.t.Fatal(err)
	}
	return path
}
