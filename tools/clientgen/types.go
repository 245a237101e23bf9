package main

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// publicType is a server type that the client declares too.
type publicType struct {
	reflect.Type
	name string
	// sent is set if some request holds the type.
	sent bool
	// choices are the values in the enum tag of a field that has this type.
	choices []string
}

// field is a member of a JSON object.
type field struct {
	reflect.StructField
	jsonName string
	optional bool
	owner    reflect.Type
	// depth counts the embedded structs that it lies in.
	depth int
}

func (g *generator) collectTypes(routes []clientRoute) {
	for _, route := range routes {
		g.collect(route.request, true)
		g.collect(route.reply, false)
	}
	for t, sent := range extraTypes {
		g.collect(t, sent)
	}
	owners := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(g.types)) {
		name := g.types[key].name
		if other, taken := owners[name]; taken || slices.Contains(reservedNames, name) {
			g.fail("%s would be called %s, as %s is: give it a name in typeNames, in tools/clientgen/names.go", key, name, cmp.Or(other, "part of the client"))
		}
		owners[name] = key
	}
	for _, key := range slices.Concat(slices.Collect(maps.Keys(typeNames)), slices.Collect(maps.Keys(replacedTypes))) {
		if !g.seen[key] {
			g.fail("no route uses %s: rename or remove it in tools/clientgen/names.go", key)
		}
	}
}

func (g *generator) collect(t reflect.Type, sent bool) {
	if t == nil {
		return
	}
	key := serverName(t)
	g.seen[key] = true
	if builtIn(t) != "" {
		return
	}
	if t.Name() != "" {
		if known := g.types[key]; known == nil {
			g.types[key] = &publicType{Type: t, name: cmp.Or(typeNames[key].name, bareName(t))}
		} else if known.sent || !sent {
			return
		}
		g.types[key].sent = sent
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		g.collect(t.Elem(), sent)
	case reflect.Struct:
		for _, member := range fieldsOf(t, func(reflect.Type) bool { return false }) {
			g.collect(member.Type, sent)
			if named, choices := g.types[serverName(member.Type)], member.Tag.Get("enum"); named != nil && choices != "" {
				named.choices = strings.Split(choices, ",")
			}
		}
	}
}

// builtIn returns the Go type that stands for t in the client, or "" if t needs one of its own.
func builtIn(t reflect.Type) string {
	switch replacement := replacedTypes[serverName(t)]; {
	case replacement != "":
		return replacement
	case t == reflect.TypeFor[wire.Raw](), t == reflect.TypeFor[json.RawMessage]():
		return "json.RawMessage"
	case t.PkgPath() == "time":
		return t.String()
	case t.Kind() == reflect.Interface:
		return "any"
	case t.Kind() != reflect.Pointer && t.Kind() != reflect.String && t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return "string"
	case t.Name() != "" && t.PkgPath() == "":
		return t.Name()
	}
	return ""
}

// fieldsOf lists the JSON members of a struct. It replaces each embedded struct
// by its members, unless keep says otherwise.
func fieldsOf(t reflect.Type, keep func(embedded reflect.Type) bool) (fields []field) {
	for f := range t.Fields() {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		inner := f.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch embedded := name == "" && (f.Anonymous || options == "embed" || options == "inline"); {
		case name == "-", !f.IsExported() && !f.Anonymous, embedded && inner.Kind() != reflect.Struct:
		case embedded && keep(f.Type):
			fields = append(fields, field{StructField: f, owner: t})
		case embedded:
			for _, member := range fieldsOf(inner, keep) {
				member.depth++
				member.optional = member.optional || inner != f.Type
				fields = append(fields, member)
			}
		default:
			fields = append(fields, field{StructField: f, jsonName: cmp.Or(name, f.Name), optional: strings.Contains(options, "omit"), owner: t})
		}
	}
	all := slices.Clone(fields)
	return slices.DeleteFunc(fields, func(f field) bool {
		return f.jsonName != "" && slices.ContainsFunc(all, func(other field) bool { return other.jsonName == f.jsonName && other.depth < f.depth })
	})
}

// spell returns t as the client writes it.
func (g *generator) spell(t reflect.Type) string {
	if name := builtIn(t); name != "" {
		return name
	}
	if t.Name() != "" {
		return g.types[serverName(t)].name
	}
	return g.spellUnderlying(t, false)
}

func (g *generator) spellUnderlying(t reflect.Type, sent bool) string {
	switch t.Kind() {
	case reflect.Pointer:
		// The zero time and the empty string can stand for null. Zero and false cannot.
		if inner := g.spell(t.Elem()); inner == "time.Time" || inner == "json.RawMessage" || t.Elem().Kind() == reflect.String {
			return inner
		}
		return "*" + g.spell(t.Elem())
	case reflect.Slice:
		return "[]" + g.spell(t.Elem())
	case reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), g.spell(t.Elem()))
	case reflect.Map:
		return "map[" + t.Key().Kind().String() + "]" + g.spell(t.Elem())
	case reflect.Struct:
		// A reply keeps an embedded type that has a name anyway, so that it can be passed as one.
		// A request is flat, so that its literals are.
		keep := func(embedded reflect.Type) bool { return !sent && g.types[serverName(embedded)] != nil }
		return g.spellStruct(fieldsOf(t, keep), sent)
	default:
		return t.Kind().String()
	}
}

func (g *generator) spellStruct(fields []field, sent bool) string {
	lines := []string{"struct {"}
	for _, f := range fields {
		if f.jsonName == "" {
			lines = append(lines, g.spell(f.Type))
			continue
		}
		name, spelled, options := goName(f.jsonName), g.spell(f.Type), ""
		// A required field of a request is a pointer only so that the server can tell that it is missing.
		if required := sent && !f.optional; required || slices.Contains(neverZero, f.jsonName) {
			spelled = strings.TrimPrefix(spelled, "*")
		}
		if nullable := f.Type.Kind() == reflect.Pointer && spelled == "time.Time"; f.optional || nullable || spelled == "json.RawMessage" {
			options = ",omitzero"
		}
		lines = append(lines, comment(g.fieldDoc(f, name))+fmt.Sprintf("%s %s `json:\"%s%s\"`", name, spelled, f.jsonName, options))
	}
	return strings.Join(lines, "\n") + "\n}"
}

func (g *generator) fieldDoc(f field, name string) string {
	doc := cmp.Or(f.Tag.Get("doc"), renamed(g.source.of(f.owner).fieldDocs[f.Name], f.Name, name))
	if choices := f.Tag.Get("enum"); choices != "" && g.types[serverName(f.Type)] == nil {
		doc += " One of: " + strings.ReplaceAll(choices, ",", ", ") + "."
	}
	if f.Type == reflect.TypeFor[*time.Time]() && !f.optional {
		doc += " Zero if there is none."
	}
	return doc
}

func (g *generator) typeDeclarations() string {
	var text strings.Builder
	for _, t := range slices.SortedFunc(maps.Values(g.types), func(a, b *publicType) int { return strings.Compare(a.name, b.name) }) {
		declared := g.source.of(t.Type)
		doc := g.withClientNames(renamed(declared.doc, bareName(t.Type), t.name), t.Type)
		if own := typeNames[serverName(t.Type)].doc; own != "" {
			doc = t.name + " " + own
		}
		fmt.Fprintf(&text, "\n%stype %s %s\n", comment(doc), t.name, g.spellUnderlying(t.Type, t.sent))
		for _, choice := range t.choices {
			if !slices.ContainsFunc(declared.constants, func(c constant) bool { return c.value == choice }) {
				declared.constants = append(declared.constants, constant{value: choice})
			}
		}
		if len(declared.constants) == 0 {
			continue
		}
		fmt.Fprintf(&text, "\n// The values of %s.\nconst (\n", t.name)
		for _, c := range declared.constants {
			name := t.name + goName(cmp.Or(c.value, c.name))
			fmt.Fprintf(&text, "%s%s %s = %q\n", comment(renamed(c.doc, c.name, name)), name, t.name, c.value)
		}
		text.WriteString(")\n")
	}
	return text.String()
}

var mentionedType = regexp.MustCompile(`\b(an?|the) [A-Z]\w+`)

// withClientNames rewrites the mentions, in the comment on t, of types that the client calls something else.
func (g *generator) withClientNames(doc string, t reflect.Type) string {
	return mentionedType.ReplaceAllStringFunc(doc, func(mention string) string {
		_, name, _ := strings.Cut(mention, " ")
		if other := g.types[filepath.Base(t.PkgPath())+"."+name]; other != nil && other.name != name {
			return "[" + other.name + "]"
		}
		return mention
	})
}

// goName turns a name from the wire, such as route_id, into Go's RouteID.
func goName(wireName string) string {
	isSeparator := func(r rune) bool { return strings.ContainsRune("_-. /", r) }
	var name strings.Builder
	for word := range strings.FieldsFuncSeq(strings.ToLower(wireName), isSeparator) {
		name.WriteString(cmp.Or(spellings[word], strings.ToUpper(word[:1])+word[1:]))
	}
	return name.String()
}
