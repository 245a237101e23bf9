package memory

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// MaxMeaningBytes is the largest value that is compared by its meaning. A larger one is compared exactly.
const MaxMeaningBytes = 4096

// A meaning is a value without its spelling. It is a scalar, with forms, or a list or an object, with parts.
//
// Agreement is not equality: 30 agrees with both "30s" and "30ms", which disagree with each other.
type meaning struct {
	// forms are the ways to read the value. Two values that share one agree.
	forms []string
	// figures are the forms of the bare numbers that a quantity agrees with.
	figures []string

	// shape is "set", "list", or an object's names.
	shape string
	parts []meaning
}

func (m meaning) agrees(other meaning) bool {
	switch {
	case m.shape != other.shape:
		return false
	case m.shape == "":
		return share(m.forms, other.forms) || share(m.figures, other.forms) || share(m.forms, other.figures)
	case m.shape == "set":
		return m.within(other) && other.within(m)
	default:
		return slices.EqualFunc(m.parts, other.parts, meaning.agrees)
	}
}

func (m meaning) within(set meaning) bool {
	return !slices.ContainsFunc(m.parts, func(part meaning) bool { return !slices.ContainsFunc(set.parts, part.agrees) })
}

func (m meaning) holdsList() bool {
	return m.shape == "set" || m.shape == "list" || slices.ContainsFunc(m.parts, meaning.holdsList)
}

func share(a, b []string) bool {
	return slices.ContainsFunc(a, func(form string) bool { return slices.Contains(b, form) })
}

// What a property's name says about its value. The name's words are run together, so a short word counts only
// at its end: "targets" has no "arg", and "migration version" no "ratio". Several paths or routes are a set.
var (
	orderedProperty = regexp.MustCompile(`order|sequence|steps|priorit|preceden|pipeline|fallback|command|argument|coordinate|dimension|resolution|` +
		`(step|stages?|rank(ing)?|chain|path|route|cmd|arg[sv]?|position|location|point|waypoints|range|size|shape|rgba?)$`)
	amountProperty = regexp.MustCompile(`price|cost|amount|threshold|budget|percent|probability|weight|temperature|^rate|(fee|rate|ratio|factor)s?$`)
)

// meaningOf reads a valid JSON value of the named property.
func meaningOf(value wire.Raw, property string) meaning {
	switch value.Kind() {
	case '[':
		var items []wire.Raw
		_ = wire.Unmarshal(value, &items)
		var parts []meaning
		for _, item := range items {
			parts = append(parts, meaningOf(item, property))
		}
		return listMeaning(parts, property)
	case '{':
		var members map[string]wire.Raw
		_ = wire.Unmarshal(value, &members)
		return objectMeaning(members)
	case '0':
		return meaning{forms: []string{numberForm(string(value), property)}}
	default:
		return textMeaning(plainValue(value), property)
	}
}

// listMeaning takes a list for a set, unless its property's name says that order counts.
// Lists that hold lists stay in order, since comparing nested sets takes exponential time.
func listMeaning(parts []meaning, property string) meaning {
	switch {
	case len(parts) == 1:
		return parts[0]
	case orderedProperty.MatchString(property), slices.ContainsFunc(parts, meaning.holdsList):
		return meaning{shape: "list", parts: parts}
	default:
		return meaning{shape: "set", parts: parts}
	}
}

func objectMeaning(members map[string]wire.Raw) meaning {
	matched := func(name string) string { return MatchName(fold(name)) }
	object := meaning{shape: "object"}
	for _, name := range slices.SortedStableFunc(slices.Values(slices.Sorted(maps.Keys(members))),
		func(a, b string) int { return strings.Compare(matched(a), matched(b)) }) {
		object.shape += "\x00" + matched(name)
		object.parts = append(object.parts, meaningOf(members[name], matched(name)))
	}
	return object
}

// versionLike is a decimal whose last zero may count, as in Python 3.10.
var versionLike = regexp.MustCompile(`^[0-9]+\.[0-9]*[1-9]0+$`)

func numberForm(number, property string) string {
	if versionLike.MatchString(number) && !amountProperty.MatchString(property) {
		return "text " + number
	}
	return "number " + normalNumber(number)
}

var (
	writtenNumber = regexp.MustCompile(`^-?(0|[1-9][0-9]*|[1-9][0-9]{0,2}([,_][0-9]{3})+)(\.[0-9]+)?$`)
	versionPrefix = regexp.MustCompile(`^[vV]([0-9][0-9.]*)$`)
	// nameList is a few short names with commas between them.
	nameList = regexp.MustCompile(`^[^\s,]+( [^\s,]+)?(, (and )?[^\s,]+( [^\s,]+)?)+$`)
	// address is a path, a URL, a host or a mail address, where punctuation is not mere spelling.
	address = regexp.MustCompile(`[/\\@]|\.[^.]+\.[^.]`)

	timeLayouts = []string{time.RFC3339, "2006-1-2", "15:04", "15:04:05"}
	numberWords = strings.Fields("zero one two three four five six seven eight nine ten eleven twelve")
	separators  = strings.NewReplacer(",", "", "_", "")
)

func textMeaning(text, property string) meaning {
	// A value such as a quote mark, a tab or a separator is all spelling.
	if !strings.ContainsFunc(text, func(r rune) bool { return unicode.In(r, unicode.L, unicode.N, unicode.So) }) {
		return meaning{forms: []string{"text " + text}}
	}
	text = strings.Trim(strings.Join(strings.Fields(visibleNFKC(text)), " "), "\"'`")
	text = versionPrefix.ReplaceAllString(text, "$1")
	if number := slices.Index(numberWords, strings.ToLower(text)); number >= 0 {
		text = strconv.Itoa(number)
	}
	if writtenNumber.MatchString(text) {
		return meaning{forms: []string{numberForm(separators.Replace(text), property)}}
	}
	if quantity, ok := quantityMeaning(text); ok {
		return quantity
	}
	for _, layout := range timeLayouts {
		if at, err := time.Parse(layout, text); err == nil {
			return meaning{forms: []string{"time " + at.UTC().Format(time.RFC3339Nano)}}
		}
	}
	if nameList.MatchString(text) {
		var parts []meaning
		for name := range strings.SplitSeq(text, ", ") {
			parts = append(parts, textMeaning(strings.TrimPrefix(name, "and "), property))
		}
		return listMeaning(parts, property)
	}
	return meaning{forms: []string{"text " + nameForm(text)}}
}

func nameForm(text string) string {
	name := fold(text)
	if address.MatchString(name) {
		if trimmed := strings.TrimRight(strings.TrimPrefix(name, "./"), "/"); trimmed != "" {
			return trimmed
		}
		return name
	}
	name = MatchName(name)
	if usual, known := otherNames[name]; known {
		return usual
	}
	return name
}

// otherNames leads from a common short form to the usual name of the same thing.
var otherNames = map[string]string{
	"yes": "true", "on": "true", "enabled": "true",
	"no": "false", "off": "false", "disabled": "false",

	"postgres": "postgresql", "pg": "postgresql", "mongo": "mongodb", "sqlite3": "sqlite", "mssql": "sqlserver",
	"cockroach": "cockroachdb", "crdb": "cockroachdb", "k8s": "kubernetes", "apachekafka": "kafka",
	"golang": "go", "js": "javascript", "ts": "typescript", "py": "python", "cpp": "c++", "csharp": "c#", "dotnet": ".net",
	"nodejs": "node", "reactjs": "react", "vuejs": "vue", "expressjs": "express", "tailwindcss": "tailwind",
	"amazonwebservices": "aws", "googlecloud": "gcp", "yml": "yaml", "prod": "production", "dev": "development",
}
