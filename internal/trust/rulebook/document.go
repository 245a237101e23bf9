// Package rulebook governs a tenant's rules: its safety policy and maneuvers,
// its predicate declarations and detector, and who may change them.
//
// Until the rulebook is bootstrapped, an admin key may change it. From then on a
// version has force only at the end of an unbroken chain of signed proposals.
package rulebook

import (
	"bytes"
	"maps"
	"slices"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// Document holds the rules, a section per domain. The domains give them meaning.
type Document map[string]wire.Raw

// Section is what a domain tells the rulebook about its part of the document.
type Section struct {
	builtIn wire.Raw
	check   func(wire.Raw) error
}

// Sections maps each section's name to its description.
type Sections map[string]Section

// NewSection describes a section whose rules are of builtIn's type, a struct.
func NewSection[Rules interface{ Validate() error }](builtIn Rules) Section {
	var members Document
	encoded, _ := wire.Marshal(builtIn) // the built-in rules are plain data
	_ = wire.Unmarshal(encoded, &members)
	names := slices.Sorted(maps.Keys(members))
	return Section{builtIn: encoded, check: func(given wire.Raw) error {
		var rules Rules
		// A limit that is left out would otherwise read as zero.
		if err := wire.DecodeRequiring(given, &rules, names...); err != nil {
			return err
		}
		return rules.Validate()
	}}
}

// complete fills in every rule that document leaves to the built-in ones.
func (s Sections) complete(document Document) (Document, error) {
	builtIn := Document{}
	for name, section := range s {
		builtIn[name] = section.builtIn
	}
	return builtIn.Patched(document)
}

// Check refuses a document that the domains could not serve on.
func (s Sections) Check(document Document) error {
	names := slices.Sorted(maps.Keys(s))
	for name := range document {
		if _, known := s[name]; !known {
			return fault.Field(name, "is not a section of the rulebook, which has %v", names)
		}
	}
	for _, name := range names {
		if document[name] == nil {
			return fault.Field(name, "is missing from the rulebook")
		}
		if err := s[name].check(document[name]); err != nil {
			return fault.New(fault.Invalid, "invalid_input", "in the %s section, %s", name, fault.From(err).Detail)
		}
	}
	return nil
}

// equal ignores how the rules are spelt: the order of members, spacing, and 40 against 40.0.
func (d Document) equal(other Document) bool {
	one, oneErr := signing.Canonical(d)
	two, twoErr := signing.Canonical(other)
	return oneErr == nil && twoErr == nil && bytes.Equal(one, two)
}

// Patched applies a JSON merge patch (RFC 7396): objects merge, null removes a
// member, and anything else, a list included, replaces what was there.
func (d Document) Patched(patch Document) (Document, error) {
	patched := maps.Clone(d)
	if patched == nil {
		patched = Document{}
	}
	for name, change := range patch {
		if err := wire.CheckDepth(name, change); err != nil {
			return nil, err
		}
		switch change.Kind() {
		case 'n':
			delete(patched, name)
		case '{':
			merged, err := mergeObjects(patched[name], change)
			if err != nil {
				return nil, err
			}
			patched[name] = merged
		default:
			patched[name] = change
		}
	}
	return patched, nil
}

func mergeObjects(old, change wire.Raw) (wire.Raw, error) {
	var members, changes Document
	if old.Kind() == '{' {
		if err := wire.Unmarshal(old, &members); err != nil {
			return nil, err
		}
	}
	if err := wire.Unmarshal(change, &changes); err != nil {
		return nil, err
	}
	merged, err := members.Patched(changes)
	if err != nil {
		return nil, err
	}
	return wire.Marshal(merged)
}
