package main

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetline/fleetline/internal/server/router"
)

// clientRoute is a route that has a method in the client.
type clientRoute struct {
	router.Route
	name string
	// request and reply are nil unless the body is JSON with fields. accepts is the media type of any other request.
	request, reply reflect.Type
	accepts        string
}

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

func (g *generator) clientRoutes(table []router.Route) (routes []clientRoute) {
	unused := maps.Clone(methodNames)
	for _, route := range table {
		name, listed := methodNames[route.Pattern()]
		delete(unused, route.Pattern())
		if !listed {
			g.fail("%q needs a method's name: add it to methodNames, in tools/clientgen/routes.go", route.Pattern())
		}
		if name == "" {
			continue
		}
		r := clientRoute{Route: route, name: name}
		if r.request, r.reply, r.accepts = route.Handler.Bodies(); r.request == reflect.TypeFor[router.NoFields]() {
			r.request = nil
		}
		// Only the demo has brokers, so they are left to Client.WithQuery.
		r.Query = slices.DeleteFunc(slices.Clone(r.Query), func(p router.Parameter) bool { return p.Name == "broker" })
		routes = append(routes, r)
	}
	for pattern := range unused {
		g.fail("there is no route %q: remove it from methodNames, in tools/clientgen/routes.go", pattern)
	}
	return routes
}

func (g *generator) routeMethods(routes []clientRoute) string {
	var text strings.Builder
	for _, route := range routes {
		text.WriteString(optionsType(route) + g.method(route) + g.iterator(route))
	}
	return text.String()
}

// optionsType declares a route's query parameters, and the method that encodes them.
func optionsType(route clientRoute) string {
	if len(route.Query) == 0 {
		return ""
	}
	var fields, setters string
	for _, parameter := range route.Query {
		name, goType, setter := goName(parameter.Name), cmp.Or(parameterTypes[parameter.Name], "string"), "setQuery"
		if strings.HasPrefix(goType, "*") {
			setter = "setOptionalQuery"
		}
		fields += comment(parameter.Description) + name + " " + goType + "\n"
		setters += fmt.Sprintf("%s(query, %q, o.%s)\n", setter, parameter.Name, name)
	}
	return fmt.Sprintf(`
// %[1]sOptions holds the query parameters of [Client.%[1]s]. A field that is left unset is not sent.
type %[1]sOptions struct {
%[2]s}

func (o %[1]sOptions) query() url.Values {
query := url.Values{}
%[3]sreturn query
}
`, route.name, fields, setters)
}

func (g *generator) method(route clientRoute) string {
	parameters := append([]string{"ctx context.Context"}, pathParameters(route)...)
	path := strings.TrimSuffix(`"`+pathParameter.ReplaceAllString(route.Path, `" + segment($1) + "`)+`"`, ` + ""`)
	operation := []string{"method: http.Method" + goName(route.Method), "path: " + path}
	var prepare, bodyNote string
	switch {
	case route.request != nil:
		parameters, operation = append(parameters, "request "+g.spell(route.request)), append(operation, "body: request")
	case route.accepts != "":
		parameters, operation = append(parameters, "file []byte"), append(operation, fmt.Sprintf("body: File{%q, file}", route.accepts))
		bodyNote = " with the file as " + route.accepts
	}
	if len(route.Query) > 0 {
		parameters, operation = append(parameters, "options "+route.name+"Options"), append(operation, "query: options.query()")
	}
	if keyInBody(route) {
		prepare, operation = "request.IdempotencyKey = c.keyForWrite(request.IdempotencyKey)\n", append(operation, "key: request.IdempotencyKey")
	}
	rule, repeatNote := repeatRule(route)
	if operation = append(operation, "repeat: "+rule); route.LongRunning {
		operation = append(operation, "longRunning: true")
	}
	reply, perform := "[]byte", "download"
	if route.reply != nil {
		reply = g.spell(route.reply)
		perform = "call[" + reply + "]"
	}
	doc := comment(route.name+" "+thirdPerson(route.Summary)+".", "It sends "+route.Pattern()+bodyNote+accessNote(route)+". "+repeatNote)
	return fmt.Sprintf("\n%sfunc (c Client) %s(%s) (%s, error) {\n%sreturn %s(ctx, c, operation{\n%s,\n})\n}\n",
		doc, route.name, strings.Join(parameters, ", "), reply, prepare, perform, strings.Join(operation, ", "))
}

func pathParameters(route clientRoute) (parameters []string) {
	for _, match := range pathParameter.FindAllStringSubmatch(route.Path, -1) {
		parameters = append(parameters, match[1]+" string")
	}
	return parameters
}

func keyInBody(route clientRoute) bool {
	if route.request == nil || route.request.Kind() != reflect.Struct {
		return false
	}
	_, has := route.request.FieldByName("IdempotencyKey")
	return has
}

// repeatRule returns the client's constant for the route, and what the method's comment says of it.
func repeatRule(route clientRoute) (rule, note string) {
	switch {
	case route.Idempotent, keyInBody(route):
		return "repeatWithKey", "Retries carry one idempotency key, so it happens once."
	case route.Method != http.MethodPost, slices.Contains(repeatablePosts, route.Path):
		return "repeatFreely", ""
	default:
		return "repeatNever", "It takes no idempotency key, so it is not retried if its outcome is unknown."
	}
}

func accessNote(route clientRoute) string {
	switch {
	case route.Open:
		return ", which needs no API key"
	case route.Role != "":
		return fmt.Sprintf(", which needs the %s role", route.Role)
	default:
		return ""
	}
}

// thirdPerson turns a summary such as "Plan a route, and commit it" into "plans a route, and commits it".
func thirdPerson(summary string) string {
	words := strings.Fields(summary)
	for i, word := range words {
		verb := strings.ToLower(strings.TrimSuffix(word, ","))
		joined := i > 0 && (words[i-1] == "and" || words[i-1] == "or" || strings.HasSuffix(words[i-1], ","))
		if i > 0 && (!joined || !slices.Contains(laterVerbs, verb)) {
			continue
		}
		switch {
		case regexp.MustCompile(`(s|sh|ch|x|o)$`).MatchString(verb):
			words[i] = verb + "es"
		case regexp.MustCompile(`[^aeiou]y$`).MatchString(verb):
			words[i] = strings.TrimSuffix(verb, "y") + "ies"
		default:
			words[i] = verb + "s"
		}
		words[i] += word[len(verb):]
	}
	return strings.Join(words, " ")
}

// iterator declares the All method of a route that takes a cursor and returns the next one. It
// yields the items of the reply's list, or whole pages if the reply has several lists.
func (g *generator) iterator(route clientRoute) string {
	at := slices.IndexFunc(route.Query, func(p router.Parameter) bool { return p.Name == "cursor" || p.Name == "since" })
	if at < 0 || route.reply == nil || route.Method != http.MethodGet {
		return ""
	}
	fields := fieldsOf(route.reply, func(reflect.Type) bool { return false })
	if !slices.ContainsFunc(fields, func(f field) bool { return f.jsonName == "cursor" }) {
		return ""
	}
	subject := regexp.MustCompile(`^(List|Get)`).ReplaceAllString(route.name, "")
	name, what, item, items := "All"+subject+"Pages", "every page", g.spell(route.reply), "[]"+g.spell(route.reply)+"{page}"
	if lists := slices.DeleteFunc(fields, func(f field) bool { return f.Type.Kind() != reflect.Slice }); len(lists) == 1 {
		name, what = "All"+subject, "the "+lists[0].jsonName+" on every page"
		item, items = g.spell(lists[0].Type.Elem()), "page."+goName(lists[0].jsonName)
	}
	parameters := strings.Join(append(pathParameters(route), "options "+route.name+"Options"), ", ")
	arguments := strings.Join(append(pathParameters(route), "options"), ", ")
	return fmt.Sprintf(`
// %[1]s iterates over %[2]s of [Client.%[3]s].
func (c Client) %[1]s(ctx context.Context, %[4]s) iter.Seq2[%[5]s, error] {
return paginate(options.%[6]s, func(cursor string) ([]%[5]s, string, error) {
options := options
options.%[6]s = cursor
page, err := c.%[3]s(ctx, %[7]s)
return %[8]s, page.Cursor, err
})
}
`, name, what, route.name, parameters, item, goName(route.Query[at].Name), strings.ReplaceAll(arguments, " string", ""), items)
}
