package memory

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/wire"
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
	// DetectorV3 also knows that another spelling, of a key or of a value, is no disagreement.
	DetectorV3 Detector = "same_key_equivalent_value_v3"
	// DisputedByAgent marks a conflict that an agent opened. No rulebook can choose it.
	DisputedByAgent Detector = "disputed_by_agent"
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
	Detector   Detector      `json:"detector" enum:"same_key_equivalent_value_v3,same_key_functional_value_v2,same_key_typed_value"`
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
	rules := Rules{Detector: DetectorV3}
	for _, name := range []string{"uses", "depends on", "contains", "includes", "supports", "tagged"} {
		rules.Predicates = append(rules.Predicates, Declaration{Name: name, Values: Many})
	}
	return rules
}

const maxDeclarations, maxAliases = 1000, 16

// Validate returns a fault that names the first bad field.
func (r Rules) Validate() error {
	if err := oneOf("memory.detector", r.Detector, DetectorV3, DetectorV2, DetectorV1); err != nil {
		return err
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

// name returns a folded subject or predicate as the detector compares it.
func (d Detector) name(folded string) string {
	if d == DetectorV3 {
		return MatchName(folded)
	}
	return folded
}

func (r Rules) forPredicate(predicate string) PredicateRules {
	// Two declarations may spell one name in two ways. It then belongs to the first.
	declared := map[string]bool{}
	wanted := r.Detector.name(predicate)
	for _, declaration := range r.Predicates {
		names := slices.DeleteFunc(declaration.names(), func(name string) bool {
			name = r.Detector.name(name)
			taken := declared[name]
			declared[name] = true
			return taken
		})
		if declared[wanted] {
			return PredicateRules{Detector: r.Detector, Values: declaration.Values, Predicates: names}
		}
	}
	return PredicateRules{Detector: r.Detector, Predicates: []string{predicate}}
}

func (p PredicateRules) sameName(a, b string) bool {
	return a == b || p.Detector.name(a) == p.Detector.name(b)
}

func (p PredicateRules) equal(other PredicateRules) bool {
	return p.Detector == other.Detector && p.Values == other.Values && slices.EqualFunc(p.Predicates, other.Predicates, p.sameName)
}

// covers reports whether the claims of key are compared with those on this predicate of subject.
func (p PredicateRules) covers(subject string, key Key) bool {
	return p.sameName(subject, key.Subject) && slices.ContainsFunc(p.Predicates, func(name string) bool { return p.sameName(name, key.Predicate) })
}

// meaningOf returns nil for a value that the detector compares exactly.
func (p PredicateRules) meaningOf(value wire.Raw) *meaning {
	if p.Detector != DetectorV3 || len(value) == 0 || len(value) > MaxMeaningBytes {
		return nil
	}
	return new(meaningOf(value, MatchName(p.Predicates[0])))
}

func (p PredicateRules) valuesAgree(a, b wire.Raw) bool {
	if first, second := p.meaningOf(a), p.meaningOf(b); first != nil && second != nil {
		return first.agrees(*second)
	}
	return bytes.Equal(digestValue(a), digestValue(b))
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
	case p.Detector == DisputedByAgent:
		return "An agent holds that these claims cannot both be right."
	case p.Values == Many:
		return "One claim affirms a value that another denies, for the same time."
	case p.Detector == DetectorV1:
		return "Claims on this key differ in value or polarity, for the same time."
	default:
		return "This key holds one value at a time, but claims affirm different ones, or one denies what another affirms."
	}
}
