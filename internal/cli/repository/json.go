package repository

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// A document is a JSON file, perhaps with comments, that can be added to without disturbing what it has.
type document struct {
	root hujson.Value
	// indent is one level of the file's own indentation.
	indent string
}

func parseDocument(text string) (*document, error) {
	if strings.TrimSpace(text) == "" {
		text = "{}\n"
	}
	root, err := hujson.Parse([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("it is not JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	d := &document{root: root, indent: "  "}
	if object, ok := root.Value.(*hujson.Object); ok && len(object.Members) > 0 {
		before := object.Members[0].Name.BeforeExtra
		if lastLine := before[bytes.LastIndexByte(before, '\n')+1:]; len(lastLine) > 0 && len(bytes.TrimSpace(lastLine)) == 0 {
			d.indent = string(lastLine)
		}
	}
	return d, nil
}

func (d *document) String() string { return string(d.root.Pack()) }

// ensure returns the value at a path of member names. If there is none, it adds fallback there.
func (d *document) ensure(fallback any, path ...string) (*hujson.Value, error) {
	value := &d.root
	for depth, name := range path {
		object, ok := value.Value.(*hujson.Object)
		if !ok {
			return nil, fmt.Errorf("%q is not inside a JSON object", strings.Join(path[:depth+1], "."))
		}
		if value = member(object, name); value != nil {
			continue
		}
		var content any = struct{}{}
		if depth == len(path)-1 {
			content = fallback
		}
		added, err := d.format(content, depth+1)
		if err != nil {
			return nil, err
		}
		added.BeforeExtra = hujson.Extra(" ")
		key := hujson.Value{Value: hujson.String(name), BeforeExtra: d.makeRoom(&object.AfterExtra, depth)}
		object.Members = append(object.Members, hujson.ObjectMember{Name: key, Value: added})
		value = &object.Members[len(object.Members)-1].Value
	}
	return value, nil
}

// appendUnless adds an element to the list at path, unless one that is there contains marker.
func (d *document) appendUnless(marker string, element any, path ...string) error {
	value, err := d.ensure([]any{}, path...)
	if err != nil {
		return err
	}
	list, ok := value.Value.(*hujson.Array)
	if !ok {
		return fmt.Errorf("%q is not a JSON list", strings.Join(path, "."))
	}
	withoutComments := value.Clone()
	if withoutComments.Minimize(); strings.Contains(withoutComments.String(), marker) {
		return nil
	}
	added, err := d.format(element, len(path)+1)
	added.BeforeExtra = d.makeRoom(&list.AfterExtra, len(path))
	list.Elements = append(list.Elements, added)
	return err
}

// member finds the last of that name, which is the one that readers of JSON take.
func member(object *hujson.Object, name string) *hujson.Value {
	for i, candidate := range slices.Backward(object.Members) {
		if candidate.Name.Value.(hujson.Literal).String() == name {
			return &object.Members[i].Value
		}
	}
	return nil
}

// makeRoom opens a line at the end of an object or a list, and returns what goes before the new item.
// Comments that closed the object or list stay where they were, above it.
func (d *document) makeRoom(closing *hujson.Extra, depth int) hujson.Extra {
	before := strings.TrimRight(string(*closing), " \t\n") + "\n" + strings.Repeat(d.indent, depth+1)
	*closing = hujson.Extra("\n" + strings.Repeat(d.indent, depth))
	return hujson.Extra(before)
}

func (d *document) format(content any, depth int) (hujson.Value, error) {
	text, err := json.MarshalIndent(content, strings.Repeat(d.indent, depth), d.indent)
	if err != nil {
		return hujson.Value{}, err
	}
	return hujson.Parse(text)
}
