package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
)

const module = "github.com/fleetline/fleetline/"

// source reads what reflection cannot see: comments and constants.
type source struct {
	root     string
	packages map[string]map[string]*declaration // by import path, then by type name
	errs     []error
}

// declaration is what a package's source says about one type.
type declaration struct {
	doc       string
	fieldDocs map[string]string
	constants []constant
}

type constant struct{ name, value, doc string }

func newSource(root string) *source {
	return &source{root: root, packages: map[string]map[string]*declaration{}}
}

// of returns the declaration of a named type. For any other it is empty.
func (s *source) of(t reflect.Type) declaration {
	folder, ours := strings.CutPrefix(t.PkgPath(), module)
	if ours && s.packages[folder] == nil {
		s.packages[folder] = s.read(folder)
	}
	if found := s.packages[folder][bareName(t)]; found != nil {
		return *found
	}
	return declaration{}
}

func (s *source) read(folder string) map[string]*declaration {
	types := map[string]*declaration{}
	named := func(name string) *declaration {
		if types[name] == nil {
			types[name] = &declaration{fieldDocs: map[string]string{}}
		}
		return types[name]
	}
	paths, _ := filepath.Glob(filepath.Join(s.root, folder, "*.go")) // the pattern is valid
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			s.errs = append(s.errs, err)
			continue
		}
		for _, decl := range file.Decls {
			if group, ok := decl.(*ast.GenDecl); ok {
				readGroup(group, named)
			}
		}
	}
	return types
}

func readGroup(group *ast.GenDecl, named func(string) *declaration) {
	for _, spec := range group.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			found := named(spec.Name.Name)
			if found.doc = spec.Doc.Text(); !group.Lparen.IsValid() {
				found.doc = group.Doc.Text()
			}
			if structure, ok := spec.Type.(*ast.StructType); ok {
				for _, field := range structure.Fields.List {
					for _, name := range field.Names {
						found.fieldDocs[name.Name] = field.Doc.Text() + field.Comment.Text()
					}
				}
			}
		case *ast.ValueSpec:
			typeName, typed := spec.Type.(*ast.Ident)
			if !typed || group.Tok != token.CONST || len(spec.Values) != 1 || !spec.Names[0].IsExported() {
				continue
			}
			if literal, ok := spec.Values[0].(*ast.BasicLit); ok && literal.Kind == token.STRING {
				value, _ := strconv.Unquote(literal.Value) // it has parsed
				found := named(typeName.Name)
				found.constants = append(found.constants, constant{spec.Names[0].Name, value, spec.Doc.Text() + spec.Comment.Text()})
			}
		}
	}
}

// bareName is a type's name without its package or type arguments.
func bareName(t reflect.Type) string {
	name, _, _ := strings.Cut(t.Name(), "[")
	return name
}

// serverName is how the tables refer to a type, as in "airspace.Route".
func serverName(t reflect.Type) string {
	return filepath.Base(t.PkgPath()) + "." + bareName(t)
}

// renamed replaces the name that a doc comment starts with.
func renamed(doc, from, to string) string {
	for _, article := range []string{"", "A ", "An ", "The "} {
		if rest, ok := strings.CutPrefix(doc, article+from); ok && strings.IndexAny(rest, " ,") == 0 {
			return to + rest
		}
	}
	return doc
}
