package main

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetline/fleetline/internal/memory"
)

// actionMethods declares a method for each action of recall and remember, with a request that has only that action's fields.
func (g *generator) actionMethods() string {
	return g.actionsOf("Recall", reflect.TypeFor[memory.RecallRequest](), memory.RecallFields) +
		g.actionsOf("Remember", reflect.TypeFor[memory.RememberRequest](), memory.RememberFields)
}

func (g *generator) actionsOf(tool string, request reflect.Type, fieldsOfAction func(string) []string) string {
	var text strings.Builder
	actionField, _ := request.FieldByName("Action")
	for action := range strings.SplitSeq(actionField.Tag.Get("enum"), ",") {
		fields := fieldsOf(request, func(reflect.Type) bool { return false })
		fields = slices.DeleteFunc(fields, func(f field) bool { return !slices.Contains(fieldsOfAction(action), f.jsonName) })
		name, parameter, copied := goName(action), "", ""
		for i, f := range fields {
			fields[i].Tag = withoutActionList(f.Tag)
			copied += fmt.Sprintf("%s: request.%[1]s,\n", goName(f.jsonName))
		}
		if len(fields) > 0 {
			parameter = ", request " + name + "Request"
			fmt.Fprintf(&text, "\n// %[1]sRequest is the request of [Client.%[1]s].\ntype %[1]sRequest %s\n", name, g.spellStruct(fields, true))
		}
		doc := comment(name+" "+cmp.Or(actionDocs[action], "performs that action."), fmt.Sprintf("It is [Client.%s] with the action %q.", tool, action))
		fmt.Fprintf(&text, "\n%sfunc (c Client) %s(ctx context.Context%s) (%s, error) {\nreturn c.%s(ctx, %s{\nAction: %q,\n%s})\n}\n",
			doc, name, parameter, g.spell(reflect.TypeFor[memory.Result]()), tool, g.spell(request), action, copied)
	}
	return text.String()
}

var actionList = regexp.MustCompile(`doc:"[a-z]+(, [a-z]+)*(: .|\.)`)

// withoutActionList drops the "search, get:" that a shared field's doc tag starts with, and leaves the rest as a sentence.
func withoutActionList(tag reflect.StructTag) reflect.StructTag {
	return reflect.StructTag(actionList.ReplaceAllStringFunc(string(tag), func(match string) string {
		_, firstLetter, _ := strings.Cut(match, ": ")
		return `doc:"` + strings.ToUpper(firstLetter)
	}))
}
