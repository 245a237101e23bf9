package layers

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
)

// A part is a set of folders whose packages may import each other. A folder includes
// those below it, unless one of them is listed too.
type part struct {
	name    string
	folders []string
	// uses names the other parts of the same layer that this one may import.
	uses []string
}

// layers is the layout table of docs/architecture.md, from the top. A package may
// import from its own part and from any layer below. Every package must be in a part.
var layers = [][]part{
	{{name: "infra", folders: []string{"infra"}}, {name: "tools", folders: []string{"tools", "examples"}}},
	{{name: "test support", folders: []string{"internal/testkit", "internal/cli/clitest", "internal/search/rank/ranktest"}}},
	{{name: "mains", folders: []string{"cmd", "functions", "consumers"}}},
	{{name: "cli", folders: []string{"internal/cli"}}},
	{
		{name: "local", folders: []string{"internal/run/local"}, uses: []string{"public page"}},
		{name: "aws", folders: []string{"internal/run/aws"}},
		{name: "public page", folders: []string{"internal/run/publicpage"}},
	},
	{{name: "app", folders: []string{"internal/app"}}, {name: "demo", folders: []string{"internal/demo"}}},
	{
		{name: "server", folders: []string{"internal/server", "web"}},
		{name: "store", folders: []string{"internal/store", "migrations"}},
		{name: "oidc", folders: []string{"internal/trust/oidc"}},
		{name: "file transfer", folders: []string{"internal/search/ingest", "internal/memory/projectfile"}},
	},
	domains,
	{
		{name: "kernel", folders: []string{"internal/kernel"}},
		{name: "model", folders: []string{"model"}, uses: []string{"kernel"}},
		{name: "client", folders: []string{"client"}},
		{name: "manual", folders: []string{"docs"}},
	},
}

var domains = []part{
	{name: "memory", folders: []string{"internal/memory"}, uses: []string{"search"}},
	{name: "search", folders: []string{"internal/search"}},
	{name: "airspace", folders: []string{"internal/airspace"}},
	{name: "ledger", folders: []string{"internal/ledger"}},
	{name: "trust", folders: []string{"internal/trust"}},
}

// confined maps libraries to the only parts that may import them.
var confined = map[string][]string{
	"github.com/jackc":          {"store", "local", "test support", "tools"},
	"github.com/aws":            {"aws", "infra"},
	"github.com/aws/aws-cdk-go": {"infra"},
}

// notInDomains lists what the domains may not import, although it is not above them.
var notInDomains = []string{"net/http", "database/sql", module + "client"}

// locate returns the part that lists the nearest folder around a package, and its layer's index.
func locate(pkg string) (found part, layer int, ok bool) {
	for folder := pkg; folder != "."; folder = path.Dir(folder) {
		for layer, parts := range layers {
			for _, candidate := range parts {
				if slices.Contains(candidate.folders, folder) {
					return candidate, layer, true
				}
			}
		}
	}
	return part{}, 0, false
}

// violations describes every way in which the graph breaks the rules above.
func violations(graph importGraph) (found []string) {
	for _, pkg := range slices.Sorted(maps.Keys(graph)) {
		from, layer, listed := locate(pkg)
		if !listed {
			found = append(found, pkg+" is in no layer: add it to the table in tools/layers")
			continue
		}
		for _, imported := range graph[pkg] {
			if reason := objection(from, layer, imported); reason != "" {
				found = append(found, fmt.Sprintf("%s imports %s: %s", pkg, imported, reason))
			}
		}
	}
	return found
}

// objection says why a part may not make an import, or returns "" if it may.
func objection(from part, layer int, imported string) string {
	for library, allowed := range confined {
		if within(imported, library) && !slices.Contains(allowed, from.name) {
			return "that library is only for " + strings.Join(allowed, ", ")
		}
	}
	isDomain := slices.ContainsFunc(domains, func(domain part) bool { return domain.name == from.name })
	if isDomain && slices.ContainsFunc(notInDomains, func(banned string) bool { return within(imported, banned) }) {
		return "the domains know nothing of HTTP or SQL"
	}
	pkg, ours := strings.CutPrefix(imported, module)
	if !ours {
		return ""
	}
	switch to, toLayer, listed := locate(pkg); {
	case !listed: // violations reports the package itself
	case toLayer < layer:
		return to.name + " is above " + from.name
	case toLayer == layer && to.name != from.name && !slices.Contains(from.uses, to.name):
		return from.name + " and " + to.name + " are independent parts of one layer"
	}
	return ""
}

func TestImportsRunDownTheLayers(t *testing.T) {
	graph := readImports(t)
	for _, violation := range violations(graph) {
		t.Error(violation)
	}
	packages := slices.Collect(maps.Keys(graph))
	for _, part := range slices.Concat(layers...) {
		for _, folder := range part.folders {
			if !slices.ContainsFunc(packages, func(pkg string) bool { return within(pkg, folder) }) {
				t.Errorf("the table lists %s, which has no package", folder)
			}
		}
	}
}

func TestEachKindOfViolationIsFound(t *testing.T) {
	for _, test := range []struct{ pkg, imported, want string }{
		{"internal/unlisted", "fmt", "in no layer"},
		{"internal/store/demodb", module + "internal/demo", "demo is above store"},
		{"internal/trust", module + "internal/trust/oidc", "oidc is above trust"},
		{"cmd/fleetline", module + "internal/testkit/dbtest", "test support is above mains"},
		{"internal/search", module + "internal/memory", "independent"},
		{"internal/server/api", module + "internal/store", "independent"},
		{"internal/app", module + "internal/demo", "independent"},
		{"client", module + "internal/kernel/wire", "independent"},
		{"internal/airspace/rules", "net/http", "nothing of HTTP"},
		{"internal/app", "github.com/jackc/pgx/v5", "only for store"},
		{"internal/run/aws/hosted", "github.com/aws/aws-cdk-go/awscdk/v2", "only for infra"},
	} {
		if found := violations(importGraph{test.pkg: {test.imported}}); len(found) != 1 || !strings.Contains(found[0], test.want) {
			t.Errorf("%s importing %s gave %q, want %q", test.pkg, test.imported, found, test.want)
		}
	}
}
