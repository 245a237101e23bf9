package rulebook

import (
	"maps"
	"slices"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// Section is what a domain tells the rulebook about its part of the document.
type Section struct {
	defaults wire.Raw
	// checkFields refuses unknown rules and values of the wrong type.
	checkFields func(wire.Raw) error
	// check also requires every rule, and values that the domain can enforce.
	check func(wire.Raw) error
}

// Sections maps each section's name to its description.
type Sections map[string]Section

// NewSection describes a section whose rules are of the type of defaults, a struct.
func NewSection[Rules interface{ Validate() error }](defaults Rules) Section {
	var members Document
	encoded, _ := wire.Marshal(defaults) // the defaults are plain data
	_ = wire.Unmarshal(encoded, &members)
	names := slices.Sorted(maps.Keys(members))
	return Section{
		defaults:    encoded,
		checkFields: func(given wire.Raw) error { return wire.Decode(given, new(Rules)) },
		check: func(given wire.Raw) error {
			var rules Rules
			if err := wire.DecodeRequiring(given, &rules, names...); err != nil {
				return err
			}
			return rules.Validate()
		},
	}
}

// complete returns the chosen rules, with the default of every other.
func (s Sections) complete(chosen Document) (Document, error) {
	defaults := Document{}
	for name, section := range s {
		defaults[name] = section.defaults
	}
	return defaults.Patched(chosen)
}

// Amend returns rules with a merge patch applied, complete and checked. A
// rule or a section that the patch sets to null goes back to its default.
func (s Sections) Amend(rules, patch Document) (Document, error) {
	_, complete, err := s.amend(rules, patch)
	return complete, err
}

// amend returns the rules that are chosen after a patch, and the complete rules that follow from them.
func (s Sections) amend(before, patch Document) (chosen, complete Document, err error) {
	// Merging takes quadratic time in an object's members, so unknown ones are refused first.
	for _, name := range slices.Sorted(maps.Keys(patch)) {
		if err := s.checkName(name); err != nil {
			return nil, nil, err
		}
		if err := s[name].checkFields(patch[name]); err != nil {
			return nil, nil, inSection(name, err)
		}
	}
	if chosen, err = before.Patched(patch); err != nil {
		return nil, nil, err
	}
	if complete, err = s.complete(chosen); err != nil {
		return nil, nil, err
	}
	return chosen, complete, s.Check(complete)
}

// Check refuses a document that leaves a rule out, or that the domains could not enforce.
func (s Sections) Check(document Document) error {
	for name := range document {
		if err := s.checkName(name); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if document[name] == nil {
			return fault.Field(name, "is missing from the rulebook")
		}
		if err := s[name].check(document[name]); err != nil {
			return inSection(name, err)
		}
	}
	return nil
}

func (s Sections) checkName(name string) error {
	if _, known := s[name]; !known {
		return fault.Field(name, "is not a section of the rulebook, which has %v", slices.Sorted(maps.Keys(s)))
	}
	return nil
}

func inSection(name string, err error) error {
	return fault.New(fault.Invalid, "invalid_input", "in the %s section, %s", name, fault.From(err).Detail)
}
