package rulebook

import (
	"cmp"
	_ "embed"
	"maps"

	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// format1Defaults are the defaults of storage format 1. Never edit them.
//
//go:embed format1.json
var format1Defaults []byte

// chosenInFormat1 works out which rules an admin had set. Format 1 stored an
// unsigned version with every default filled in, and did not keep the change that made it.
//
// A rule counts as chosen if it differs from the default of that time, or was chosen
// in the version before. Two more cases show that an admin spelled out a default.
func chosenInFormat1(rules Document, before Version) (Document, error) {
	var defaults, stored, earlier sectionRules
	if err := wire.Unmarshal(format1Defaults, &defaults); err != nil {
		return nil, err
	}
	if err := cmp.Or(convert(rules, &stored), convert(before.Chosen, &earlier)); err != nil {
		return nil, err
	}
	// A first version that changes nothing was stored only to fix some default, and which one is not known.
	if before.Version == 0 && sameJSON(stored, defaults) {
		return rules, nil
	}
	chosen := sectionRules{}
	for section, members := range stored {
		chosen[section] = map[string]wire.Raw{}
		for name, value := range members {
			if earlier[section][name] != nil || !sameJSON(value, defaults[section][name]) {
				chosen[section][name] = value
			}
		}
	}
	// The manual's example for declaring predicates named the detector too.
	if len(chosen["memory"]) > 0 {
		chosen["memory"]["detector"] = stored["memory"]["detector"]
	}
	maps.DeleteFunc(chosen, func(_ string, members map[string]wire.Raw) bool { return len(members) == 0 })
	var document Document
	err := convert(chosen, &document)
	return document, err
}

// sectionRules is a Document, rule by rule.
type sectionRules map[string]map[string]wire.Raw

func convert(from, into any) error {
	encoded, err := wire.Marshal(from)
	if err != nil {
		return err
	}
	return wire.Decode(encoded, into)
}
