package rulebook

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// Review is what a signer should know of a proposal.
type Review struct {
	// Differences are from the rulebook in force, whose version is Against.
	Against     int64        `json:"against_version"`
	Differences []Difference `json:"differences"`
	// SignedBy has only the signatures that count.
	SignedBy []string `json:"signed_by"`
	// Obstacle says why it cannot be activated as it is. It is empty if it can.
	Obstacle string `json:"obstacle,omitempty"`
}

// Difference is one value that a proposal changes, as JSON. One that is absent is empty.
type Difference struct {
	Field string `json:"field"`
	From  string `json:"from"`
	To    string `json:"to"`
}

// Review sets a proposal beside the rulebook in force.
func (s Sections) Review(chain Chain, proposal Proposal) (Review, error) {
	review := Review{Against: chain.InForce.Version, SignedBy: proposal.SignedBy(chain.DecidingQuorum(proposal))}
	if _, err := s.admit(chain, proposal, time.Time{}); err != nil {
		review.Obstacle = fault.From(err).Detail
	}
	digest, err := proposal.Statement.SHA256()
	if err != nil {
		return review, err
	}
	if version, found := chain.find(digest); found {
		review.Obstacle = fmt.Sprintf("it is already version %d", version.Version)
	}

	var outgoing *Quorum
	if chain.Bootstrapped() {
		outgoing = &chain.InForce.Proposal.Statement.Quorum
	}
	before, err := valuesOf(chain.InForce.Rules, outgoing)
	if err != nil {
		return review, err
	}
	after, err := valuesOf(proposal.Statement.Rules, &proposal.Statement.Quorum)
	if err != nil {
		return review, err
	}
	either := maps.Clone(before)
	maps.Copy(either, after)
	for _, field := range slices.Sorted(maps.Keys(either)) {
		if before[field] != after[field] {
			review.Differences = append(review.Differences, Difference{field, before[field], after[field]})
		}
	}
	return review, nil
}

// valuesOf lists a rulebook by field. An entry of a list, such as a maneuver, is one value.
func valuesOf(rules Document, quorum *Quorum) (map[string]string, error) {
	parts := map[string]any{}
	for name, section := range rules {
		parts[name] = section
	}
	if quorum != nil {
		parts["quorum"] = quorum
	}
	values := map[string]string{}
	for name, part := range parts {
		// In canonical form, 40 and 40.0 are one value.
		canonical, err := signing.Canonical(part)
		if err != nil {
			return nil, err
		}
		flatten(name, canonical, values)
	}
	return values, nil
}

func flatten(field string, value wire.Raw, into map[string]string) {
	var members Document
	var entries []wire.Raw
	switch {
	case value.Kind() == '{' && wire.Unmarshal(value, &members) == nil:
		for name, member := range members {
			flatten(field+"."+name, member, into)
		}
	case value.Kind() == '[' && wire.Unmarshal(value, &entries) == nil:
		for i, entry := range entries {
			into[fmt.Sprintf("%s[%d]", field, i)] = string(entry)
		}
	default:
		into[field] = string(value)
	}
}
