// Package rulebook governs a tenant's rules: its safety policy and maneuvers,
// its predicate declarations and detector, and who may change them.
//
// Until the rulebook is bootstrapped, an admin key may change it. From then on a
// version has force only at the end of an unbroken chain of signed proposals.
//
// The rules in force are those that the tenant chose, and today's defaults for the
// rest. So a release may add a rule, or change a default, without touching a stored version.
package rulebook

import (
	"bytes"
	"fmt"
	"maps"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// Document holds rules, a section per domain. The domains give them meaning.
type Document map[string]wire.Raw

// equal ignores how the rules are spelt: the order of members, spacing, and 40 against 40.0.
func (d Document) equal(other Document) bool { return sameJSON(d, other) }

func sameJSON(a, b any) bool {
	one, oneErr := signing.Canonical(a)
	two, twoErr := signing.Canonical(b)
	return oneErr == nil && twoErr == nil && bytes.Equal(one, two)
}

// Patched applies a JSON merge patch (RFC 7396): objects merge, null removes a
// member, and anything else, a list included, replaces what was there.
func (d Document) Patched(patch Document) (patched Document, err error) {
	original, err := wire.Marshal(d)
	if err != nil {
		return nil, err
	}
	changes, err := wire.Marshal(patch)
	if err != nil {
		return nil, err
	}
	merged, err := jsonpatch.MergePatch(original, changes)
	if err != nil {
		return nil, fmt.Errorf("merge the rules: %w", err)
	}
	if err := wire.Unmarshal(merged, &patched); err != nil {
		return nil, err
	}
	// A section with nothing left in it says no more than an absent one.
	maps.DeleteFunc(patched, func(_ string, section wire.Raw) bool { return string(section) == "{}" })
	return patched, nil
}
