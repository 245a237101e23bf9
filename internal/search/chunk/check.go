package chunk

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// Bounds of a record.
const (
	MaxTextBytes  = 256 << 10
	MaxWordBytes  = 16_000
	MaxLabelBytes = 256
	MaxValueBytes = 4096
	maxParentIDs  = 128
	maxFacets     = 128
	maxFacetItems = 64
)

var (
	roles     = []string{"primary", "evolution", "usage"}
	facetName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,63}$`)
	// Readers take these facets to come from the server.
	reservedFacet = regexp.MustCompile(`^(tenant|tenant_id|project|agent|scope|privacy_tier|session_id|(claim|conflict)_.*)$`)
)

// Check trims the record's names, fills in its defaults, and refuses what is out of bounds.
func (r *Record) Check() (err error) {
	if r.Source, err = wire.Label("source", r.Source, MaxLabelBytes); err != nil {
		return err
	}
	if r.SourceID, err = wire.Label("source_id", r.SourceID, MaxValueBytes); err != nil {
		return err
	}
	configID := cmp.Or(strings.TrimSpace(r.SourceConfigID), DefaultSourceConfigID)
	if r.SourceConfigID, err = wire.Label("source_config_id", configID, MaxLabelBytes); err != nil {
		return err
	}
	if r.Role = strings.TrimSpace(r.Role); r.Role != "" && !slices.Contains(roles, r.Role) {
		return fault.Field("role", "must be one of %s", strings.Join(roles, ", "))
	}
	if r.Extra.Kind() == 'n' {
		r.Extra = nil
	}
	if r.Extra != nil && r.Extra.Kind() != '{' {
		return fault.Field("extra", "must be an object")
	}
	if err := wire.CheckDepth("extra", r.Extra); err != nil {
		return err
	}
	return cmp.Or(CheckText("text", r.Text, MaxTextBytes), r.Links.check(), CheckFacets(r.Facets))
}

// CheckText refuses a text that cannot be stored or searched for.
func CheckText(field, text string, maxBytes int) error {
	if strings.TrimSpace(text) == "" {
		return fault.Field(field, "is required, and must not be blank")
	}
	if err := CheckValue(field, text, maxBytes); err != nil || len(text) <= MaxWordBytes {
		return err
	}
	// Scripts without spaces make long runs that are ordinary text, so only ASCII counts as one word.
	endsWord := func(r rune) bool { return unicode.IsSpace(r) || r >= utf8.RuneSelf }
	for word := range strings.FieldsFuncSeq(text, endsWord) {
		if len(word) > MaxWordBytes {
			return fault.Field(field, "has a word of %d bytes; the limit is %d", len(word), MaxWordBytes)
		}
	}
	return nil
}

// CheckValue refuses a string that is too long, or that the database could not hold.
func CheckValue(field, value string, maxBytes int) error {
	switch {
	case len(value) > maxBytes:
		return fault.TooLong(field, len(value), maxBytes)
	case !utf8.ValidString(value):
		return fault.Field(field, "is not valid UTF-8")
	case strings.ContainsRune(value, 0):
		return fault.Field(field, "contains a NUL character")
	}
	return nil
}

func checkValues(field string, values []string, maxCount int) error {
	if len(values) > maxCount {
		return fault.Field(field, "has %d values; the limit is %d", len(values), maxCount)
	}
	for i, value := range values {
		if err := CheckValue(fmt.Sprintf("%s[%d]", field, i), value, MaxValueBytes); err != nil {
			return err
		}
	}
	return nil
}

func (l Links) check() error {
	return cmp.Or(
		CheckValue("links.file_path", l.FilePath, MaxValueBytes),
		CheckValue("links.duckdb_row_key", l.DuckDBRowKey, MaxValueBytes),
		checkValues("links.parent_ids", l.ParentIDs, maxParentIDs),
	)
}

// CheckFacets refuses facets that no record may have.
func CheckFacets(facets map[string][]string) error {
	if len(facets) > maxFacets {
		return fault.Field("facets", "has %d keys; the limit is %d", len(facets), maxFacets)
	}
	for _, name := range slices.Sorted(maps.Keys(facets)) {
		switch {
		case !facetName.MatchString(name):
			return fault.Field("facets", "has the key %.80q; a key is up to 64 of a-z, 0-9 and _, and starts with a letter", name)
		case reservedFacet.MatchString(name):
			return fault.Field("facets."+name, "is reserved for the server; put it in extra")
		case len(facets[name]) == 0:
			return fault.Field("facets."+name, "needs at least one value")
		}
		if err := checkValues("facets."+name, facets[name], maxFacetItems); err != nil {
			return err
		}
	}
	return nil
}
