package cli

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// clientSurface lists what the Go client exports. Most of it is generated, so
// renaming a type or a field in the server would otherwise break users' programs unnoticed.
func clientSurface(t *testing.T) (entries []string) {
	paths, err := filepath.Glob("../../client/*.go")
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		ast.FileExports(file)
		for _, name := range declared(file) {
			entries = append(entries, "go client."+name)
		}
	}
	return entries
}

// declared lists a file's functions, types, fields and constants, with the types that a program depends on.
func declared(file *ast.File) (names []string) {
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			name := node.Name.Name + "(" + typesOf(node.Type.Params) + ") (" + typesOf(node.Type.Results) + ")"
			if node.Recv != nil {
				name = strings.TrimPrefix(typesOf(node.Recv), "*") + "." + name
			}
			if ast.IsExported(name) {
				names = append(names, name)
			}
		case *ast.ValueSpec:
			for _, name := range node.Names {
				names = append(names, name.Name)
			}
		case *ast.TypeSpec:
			names = append(names, node.Name.Name)
			if structure, isStruct := node.Type.(*ast.StructType); isStruct {
				for _, field := range structure.Fields.List {
					if field.Names == nil {
						names = append(names, node.Name.Name+" embeds "+types.ExprString(field.Type))
					}
					for _, name := range field.Names {
						names = append(names, node.Name.Name+"."+name.Name+" "+types.ExprString(field.Type))
					}
				}
			}
		case *ast.File, *ast.GenDecl:
			return true
		}
		return false
	})
	return names
}

// typesOf spells a list of parameters or results without their names, which may change freely.
func typesOf(fields *ast.FieldList) string {
	var spelled []string
	if fields != nil {
		for _, field := range fields.List {
			spelled = append(spelled, slices.Repeat([]string{types.ExprString(field.Type)}, max(len(field.Names), 1))...)
		}
	}
	return strings.Join(spelled, ", ")
}

func TestTheClientsSurfaceHasEachKindOfExportAndNothingPrivate(t *testing.T) {
	entries := clientSurface(t)
	for _, want := range []string{
		"go client.New(string, string) (Client)", "go client.Client.GetRoute(context.Context, string) (Route, error)",
		"go client.Route", "go client.Route.RouteID string", "go client.RouteStateCommitted",
	} {
		if !slices.Contains(entries, want) {
			t.Errorf("%q is missing", want)
		}
	}
	for _, entry := range entries {
		if strings.Contains(entry, "idempotencyKey") || strings.Contains(entry, "connectionError") {
			t.Errorf("%q is private", entry)
		}
	}
}
