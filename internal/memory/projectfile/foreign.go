package projectfile

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/secret"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/memory"
)

const (
	// maxForeignBytes bounds another program's file, which is read whole.
	maxForeignBytes = 64 << 20
	// excerptRunes keeps an excerpt within a citation's 8,000 bytes.
	excerptRunes = 2000
)

var errUnknownFormat = fmt.Errorf(`an export starts with {"format":%q}, and this is not the MCP memory server's file or mem0's memories either; `+
	"for other NDJSON use `fleetline ingest`", format)

// A converter turns other programs' memories into claims.
type converter struct {
	ImportOptions
	now     time.Time
	claims  []memory.ClaimRecord
	seen    map[memory.ID]bool
	deleted int
	// users are those whose memories the current document has had. "" stands for memories of no user.
	users map[string]bool
	// morePages is set while the last page read says that another follows.
	morePages bool
}

// convert reads a series of JSON values: one document, or one value to a line. Its errors name the line.
func convert(input io.Reader, now time.Time, options ImportOptions) (*converter, error) {
	text, err := io.ReadAll(io.LimitReader(input, maxForeignBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > maxForeignBytes:
		return nil, fmt.Errorf("it is not a Fleetline export, and any other file may have %d MiB at most", maxForeignBytes>>20)
	case bytes.HasPrefix(text, []byte("PK\x03\x04")):
		return nil, errors.New("it is a zip file; unpack it, and import the memories.json in it")
	case len(bytes.TrimSpace(text)) == 0:
		return nil, errors.New("the file is empty")
	}
	lineAt := func(offset int64) int { return 1 + bytes.Count(text[:min(int(offset), len(text))], []byte("\n")) }
	if !utf8.Valid(text) {
		return nil, fmt.Errorf("line %d is not UTF-8; save the file as UTF-8", lineAt(int64(bytes.IndexRune(text, utf8.RuneError))))
	}
	c := &converter{ImportOptions: options, now: now, users: map[string]bool{}, seen: map[memory.ID]bool{}}
	values := jsontext.NewDecoder(bytes.NewBuffer(text), lenient)
	for {
		value, err := values.ReadValue()
		if errors.Is(err, io.EOF) {
			return c, nil
		}
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return nil, fmt.Errorf("line %d is not valid JSON: %w", lineAt(syntax.ByteOffset), syntax.Err)
		}
		if err == nil {
			err = c.add(value)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", lineAt(values.InputOffset()-int64(len(value))), err)
		}
	}
}

// lenient lets through the half of a surrogate pair that JavaScript writes for an emoji cut in two.
var lenient = jsontext.AllowInvalidUTF8(true)

// fields is a JSON object. Readers take the members that they understand, and the rest is kept in a citation.
type fields map[string]jsontext.Value

// take moves a member into target, unless it is absent or null.
func (f fields) take(name string, target any, want string) error {
	value, present := f[name]
	delete(f, name)
	if present && json.Unmarshal(value, target, lenient) != nil {
		return fmt.Errorf("%s must be %s, not %.60s", name, want, value)
	}
	return nil
}

// takeText is take for text that may not be blank.
func (f fields) takeText(name string, target *string) error {
	if err := f.take(name, target, "text"); err != nil || strings.TrimSpace(*target) != "" {
		return err
	}
	return fmt.Errorf("%s is missing or empty", name)
}

func (f fields) has(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return f[name] == nil })
}

// add recognises a value by its members.
func (c *converter) add(value jsontext.Value) error {
	if value.Kind() == '[' {
		return c.addEach("entry", value)
	}
	var f fields
	if json.Unmarshal(value, &f, lenient) != nil {
		return errUnknownFormat
	}
	switch {
	case f.has("memory"), f.has("id", "content", "state"):
		return c.addMem0Memory(f)
	case f.has("entityType"), string(f["type"]) == `"entity"`:
		return c.addEntity(f)
	case f.has("relationType"), string(f["type"]) == `"relation"`:
		return c.addRelation(origin{program: mcpMemory, rest: f}, "from", "relationType", "to")
	case f.has("source", "relationship", "destination"):
		return c.addMem0Relation(f, "destination")
	case f.has("source", "relationship"):
		return c.addMem0Relation(f, "target")
	case f.has("results"), f.has("memories"), f.has("entities"):
		clear(c.users)
		c.morePages = f["next"].Kind() == '"'
		if err := nameOpenMemoryIDs(f); err != nil {
			return err
		}
		return cmp.Or(c.addEach("results", f["results"]), c.addEach("memories", f["memories"]),
			c.addEach("entities", f["entities"]), c.addEach("relations", f["relations"]))
	}
	return errUnknownFormat
}

func (c *converter) addEach(name string, list jsontext.Value) error {
	var entries []jsontext.Value
	if list != nil && json.Unmarshal(list, &entries, lenient) != nil {
		return fmt.Errorf("%s must be a list", name)
	}
	for i, entry := range entries {
		err := errUnknownFormat
		if entry.Kind() == '{' {
			err = c.add(entry)
		}
		if errors.Is(err, errUnknownFormat) {
			err = errors.New(`it is neither a memory, which has the member "memory", nor an entity or a relation`)
		}
		if err != nil {
			return fmt.Errorf("%s %d: %w", name, i+1, err)
		}
	}
	return nil
}

// An origin says where a claim came from.
type origin struct {
	// program becomes a shared claim's author, and name is what that program called it.
	program, name string
	// user, unless it is empty, is whom the program kept it for.
	user string
	// rest holds what the claim has no field for.
	rest fields
	// withdrawn, unless it is empty, is why the program no longer served it.
	withdrawn string
}

// addClaim completes a statement. Its id follows from what it says, so a second import finds it in place.
func (c *converter) addClaim(from origin, statement memory.Statement) error {
	statement.Actor, statement.PrivacyTier = from.program, memory.TierProject
	if from.user != "" && !c.Share {
		statement.Actor, statement.PrivacyTier = from.user, memory.TierPrivate
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q%s", from.program, from.name, statement.Predicate, statement.Text, statement.PrivateTo()))
	id := memory.FirstDerivedID + memory.ID(binary.BigEndian.Uint64(digest[:])%9e13)
	if c.seen[id] {
		return nil
	}
	c.seen[id] = true
	statement.ID = id
	statement.Polarity, statement.Confidence, statement.CreatedAt = 1, 1, cmp.Or(statement.CreatedAt, c.now)
	var err error
	if statement.Support, err = from.citations(); err != nil {
		return err
	}
	recorded := memory.ClaimEvent{Type: memory.ClaimRecorded, ClaimID: id, Revision: 1, State: memory.Active, Actor: statement.Actor, At: statement.CreatedAt}
	claim := memory.ClaimRecord{Statement: statement, History: []memory.ClaimEvent{recorded}}
	if from.withdrawn != "" {
		retracted := recorded
		retracted.Type, retracted.Revision, retracted.State, retracted.Reason = memory.ClaimRetracted, 2, memory.Retracted, from.withdrawn
		claim.History = append(claim.History, retracted)
	}
	if err := (&memory.Record{Claim: &claim}).Check(); err != nil {
		return fmt.Errorf("as a claim, its %s", fault.From(err).Detail)
	}
	c.claims = append(c.claims, claim)
	return nil
}

// citations name the original, and hold its other members as JSON, in pieces if they are long.
func (o origin) citations() (support []memory.Support, err error) {
	var rest []byte
	if len(o.rest) > 0 {
		if rest, err = json.Marshal(o.rest, lenient, json.Deterministic(true)); err != nil {
			return nil, err
		}
	}
	excerpt := string(rest)
	if utf8.RuneCountInString(excerpt) > excerptRunes {
		// The server looks for secrets in each piece, and would miss one that is cut in two.
		excerpt, _ = secret.Remove(excerpt)
	}
	citation := memory.Citation{SourceConfigID: "import", Source: o.program, SourceID: strings.Join(strings.FieldsFunc(o.name, unicode.IsControl), " ")}
	for piece := range slices.Chunk([]rune(excerpt), excerptRunes) {
		citation.Excerpt = string(piece)
		support = append(support, memory.Support{Citation: citation})
	}
	if len(support) == 0 {
		support = append(support, memory.Support{Citation: citation})
	}
	return support, nil
}

// addRelation makes a fact that other values may stand beside, as they can in a graph.
func (c *converter) addRelation(about origin, fromName, typeName, toName string) error {
	f := about.rest
	var from, relation, to string
	if err := cmp.Or(f.takeText(fromName, &from), f.takeText(typeName, &relation), f.takeText(toName, &to)); err != nil {
		return err
	}
	delete(f, "type")
	words := strings.ReplaceAll(relation, "_", " ")
	about.name = from
	return c.addFact(about, words, to, from+" "+words+" "+to)
}

func (c *converter) addFact(about origin, predicate, value, text string) error {
	encoded, err := wire.Marshal(value)
	if err != nil {
		return err
	}
	return c.addClaim(about, memory.Statement{
		Kind: "fact", Text: text, Subject: memory.Optional(about.name), Predicate: memory.Optional(predicate), Value: encoded, ManyValued: true,
	})
}
