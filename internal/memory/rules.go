package memory

import (
	"fmt"
	"slices"

	"github.com/fleetline/fleetline/internal/kernel/fault"
)

// RulesSection names the part of the rulebook that holds Rules.
const RulesSection = "memory"

// Detector says which pairs of claims clash.
type Detector string

// The detectors.
const (
	// DetectorV1 takes any difference in value or polarity for a clash.
	DetectorV1 Detector = "same_key_typed_value"
	// DetectorV2 knows that denying one value leaves room for another.
	DetectorV2 Detector = "same_key_functional_value_v2"
)

// Cardinality says how many values a predicate holds at once.
type Cardinality string

// The cardinalities. An undeclared predicate holds one value, except between
// claims that both say it is many-valued.
const (
	Undeclared Cardinality = ""
	Single     Cardinality = "single"
	Many       Cardinality = "many"
)

// Rules are the tenant's choices about conflicts.
type Rules struct {
	Detector   Detector      `json:"detector" enum:"same_key_functional_value_v2,same_key_typed_value"`
	Predicates []Declaration `json:"predicates"`
}

// Declaration describes a predicate. Its names are matched as keys are.
type Declaration struct {
	Name    string      `json:"name"`
	Values  Cardinality `json:"values" enum:"single,many"`
	Aliases []string    `json:"aliases,omitempty" doc:"Other names, whose claims are judged together with this one's."`
}

// Rulebook is the rules in force, with the version that holds them.
type Rulebook struct {
	Version int64
	Rules
}

// DefaultRules apply until a tenant replaces them. They declare the predicates
// that plainly name a collection, so that `api uses` can be both redis and kafka.
func DefaultRules() Rules {
	rules := Rules{Detector: DetectorV2}
	for _, name := range []string{"uses", "depends on", "contains", "includes", "supports", "tagged"} {
		rules.Predicates = append(rules.Predicates, Declaration{Name: name, Values: Many})
	}
	return rules
}

const maxDeclarations, maxAliases = 1000, 16

// Validate returns a fault that names the first bad field.
func (r Rules) Validate() error {
	if r.Detector != DetectorV1 && r.Detector != DetectorV2 {
		return fault.Field("memory.detector", "must be %s or %s", DetectorV2, DetectorV1)
	}
	if len(r.Predicates) > maxDeclarations {
		return fault.Field("memory.predicates", "has %d entries; the limit is %d", len(r.Predicates), maxDeclarations)
	}
	declared := map[string]bool{}
	for i, declaration := range r.Predicates {
		field := fmt.Sprintf("memory.predicates[%d]", i)
		if declaration.Values != Single && declaration.Values != Many {
			return fault.Field(field+".values", "must be %s or %s", Single, Many)
		}
		if len(declaration.Aliases) > maxAliases {
			return fault.Field(field+".aliases", "has %d entries; the limit is %d", len(declaration.Aliases), maxAliases)
		}
		for _, name := range declaration.names() {
			if name == "" || len(name) > maxKeyPartBytes {
				return fault.Field(field, "needs a name and aliases of 1 to %d bytes", maxKeyPartBytes)
			}
			if declared[name] {
				return fault.Field(field, "declares %q a second time", name)
			}
			declared[name] = true
		}
	}
	return nil
}

// names returns the folded name, and then the aliases in order.
func (d Declaration) names() []string {
	names := []string{fold(d.Name)}
	for _, alias := range d.Aliases {
		names = append(names, fold(alias))
	}
	slices.Sort(names[1:])
	return names
}

// PredicateRules is all that the rules say about one predicate.
type PredicateRules struct {
	Detector Detector    `json:"detector"`
	Values   Cardinality `json:"declared_values,omitzero"`
	// Predicates holds the predicate's own name, and then its aliases.
	Predicates []string `json:"predicates"`
}

func (r Rules) forPredicate(predicate string) PredicateRules {
	for _, declaration := range r.Predicates {
		if names := declaration.names(); slices.Contains(names, predicate) {
			return PredicateRules{Detector: r.Detector, Values: declaration.Values, Predicates: names}
		}
	}
	return PredicateRules{Detector: r.Detector, Predicates: []string{predicate}}
}

func (p PredicateRules) equal(other PredicateRules) bool {
	return p.Detector == other.Detector && p.Values == other.Values && slices.Equal(p.Predicates, other.Predicates)
}

// keys returns the keys of subject whose claims are judged together.
func (p PredicateRules) keys(subject string) []Key {
	keys := make([]Key, len(p.Predicates))
	for i, predicate := range p.Predicates {
		keys[i] = Key{subject, predicate}
	}
	return keys
}

func (p PredicateRules) rationale() string {
	switch {
	case p.Values == Many:
		return "One claim affirms a value that another denies, for the same time."
	case p.Detector == DetectorV1:
		return "Claims on this key differ in value or polarity, for the same time."
	default:
		return "This key holds one value at a time, but claims affirm different ones, or one denies what another affirms."
	}
}
