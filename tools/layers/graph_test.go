package layers

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/fleetline/fleetline/"

// importGraph maps each package's folder to the import paths in its files, not counting tests.
type importGraph map[string][]string

func readImports(t *testing.T) importGraph {
	graph, root := importGraph{}, os.DirFS("../..")
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir() && (entry.Name()[0] == '.' || slices.Contains([]string{"testdata", "node_modules", "cdk.out"}, entry.Name())):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go"):
			return nil
		}
		pkg := path.Dir(name)
		imports := graph[pkg]
		if !strings.HasSuffix(name, "_test.go") {
			source, err := fs.ReadFile(root, name)
			if err != nil {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
			if err != nil {
				return err
			}
			for _, spec := range file.Imports {
				imports = append(imports, strings.Trim(spec.Path.Value, `"`))
			}
		}
		slices.Sort(imports)
		graph[pkg] = slices.Compact(imports)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return graph
}

// linked lists a package and all of the module's packages that it imports, directly or not.
func (g importGraph) linked(pkg string) []string {
	all := []string{pkg}
	for i := 0; i < len(all); i++ {
		for _, imported := range g[all[i]] {
			if next, ours := strings.CutPrefix(imported, module); ours && !slices.Contains(all, next) {
				all = append(all, next)
			}
		}
	}
	return all
}

// within reports whether an import path is prefix, or is below it.
func within(importPath, prefix string) bool {
	return importPath == prefix || strings.HasPrefix(importPath, prefix+"/")
}
