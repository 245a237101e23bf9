package projectfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/fleetline/fleetline/internal/memory"
)

// mem0 is the author of what comes from mem0: its library, its platform or OpenMemory.
const mem0 = "mem0"

func (c *converter) addMem0Memory(f fields) error {
	textName := "memory"
	if !f.has(textName) {
		textName = "content" // as OpenMemory has it
	}
	var text string
	if err := f.takeText(textName, &text); err != nil {
		return err
	}
	user := f.text("user_id", "userId")
	c.users[user] = true
	if f.text("state") == "deleted" {
		c.deleted++
		return nil
	}
	// The memory's text dates from its last update.
	created, createdErr := f.time("created_at", "createdAt")
	updated, updatedErr := f.time("updated_at", "updatedAt")
	expires, expiresErr := f.time("expiration_date", "expirationDate")
	if err := cmp.Or(createdErr, updatedErr, expiresErr); err != nil {
		return err
	}
	about := f.text("user_id", "userId", "agent_id", "agentId")
	statement := memory.Statement{Kind: "note", Text: text, Subject: memory.Optional(about), CreatedAt: cmp.Or(updated, created)}
	if about != "" {
		// A memory seldom names whose it is: "Is allergic to nuts".
		statement.Text = about + ": " + text
	}
	if !expires.IsZero() {
		statement.ValidTo = &expires
	}
	from := origin{program: mem0, name: cmp.Or(f.text("id"), "memory"), user: user, rest: f}
	if state := f.text("state"); state == "archived" || state == "paused" {
		from.withdrawn = "It was " + state + " in mem0."
	}
	return c.addClaim(from, statement)
}

// addMem0Relation must find a relation's user by the memories beside it, since mem0 seldom says.
func (c *converter) addMem0Relation(f fields, toName string) error {
	user, source := f.text("user_id", "userId"), f.text("source")
	switch {
	case user != "", c.Share:
	case len(c.users) == 1:
		user = slices.Collect(maps.Keys(c.users))[0]
	case c.users[source]:
		user = source
	default:
		return errors.New("nothing shows which user's this relation is; export each user's memories apart, or pass --share to let the whole project read them all")
	}
	return c.addRelation(origin{program: mem0, user: user, rest: f}, "source", "relationship", toName)
}

// text returns the first of the members that is a string or a number, as text.
func (f fields) text(names ...string) string {
	for _, name := range names {
		var text string
		if f[name].Kind() == '0' {
			return string(f[name])
		}
		if json.Unmarshal(f[name], &text, lenient) == nil && strings.TrimSpace(text) != "" {
			return strings.TrimSpace(text)
		}
	}
	return ""
}

// time reads what Python's isoformat, strftime and str write. mem0's times are UTC unless they say otherwise.
func (f fields) time(names ...string) (time.Time, error) {
	text := f.text(names...)
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", time.DateOnly} {
		if at, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return at.UTC().Truncate(time.Microsecond), nil
		}
	}
	return time.Time{}, fmt.Errorf("%s is %.60q, which is not a time such as 2027-01-31T09:00:00Z", names[0], text)
}

// nameOpenMemoryIDs gives the memories in OpenMemory's memories.json the names of
// their user, app and categories, to which they refer by its database's ids.
func nameOpenMemoryIDs(export fields) error {
	if !export.has("export_meta", "memories") {
		return nil
	}
	var user fields
	var memories, apps, categories []fields
	err := cmp.Or(export.take("user", &user, "an object"), export.take("memories", &memories, "a list of objects"),
		export.take("apps", &apps, "a list of objects"), export.take("categories", &categories, "a list of objects"))
	if err != nil {
		return err
	}
	namesOf := func(things []fields, ids ...string) (names []string) {
		for _, thing := range things {
			if slices.Contains(ids, thing.text("id")) {
				names = append(names, thing.text("name"))
			}
		}
		return names
	}
	for _, m := range memories {
		if m == nil {
			continue // add reports it
		}
		var categoryIDs []string
		if err := m.take("category_ids", &categoryIDs, "a list of ids"); err != nil {
			return err
		}
		// Lists of strings always encode.
		m["categories"], _ = json.Marshal(namesOf(categories, categoryIDs...))
		m["app"], _ = json.Marshal(strings.Join(namesOf(apps, m.text("app_id")), ""))
		if user.has("user_id") {
			m["user_id"] = user["user_id"]
		}
	}
	export["memories"], err = json.Marshal(memories, lenient)
	return err
}
