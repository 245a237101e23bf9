package receipt

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

func readFormat1[T any](t *testing.T, name string) (recorded T) {
	t.Helper()
	text, err := os.ReadFile("../../run/local/lifecycle/testdata/format-1/" + name)
	if err == nil {
		err = wire.Unmarshal(text, &recorded)
	}
	if err != nil {
		t.Fatal(err)
	}
	return recorded
}

// laterRelease adds a rule and a version of a rule, each with the given status for every flight.
func laterRelease(status rules.Status) rules.Catalogue {
	judge := func(rules.Case) rules.Result { return rules.Result{Status: status} }
	format := rules.All.Format() + 1
	return slices.Concat(rules.All, rules.Catalogue{
		{Rule: "noise", Version: 1, Format: format, Judge: judge},
		{Rule: rules.Separation, Version: 99, Format: format, Judge: judge},
	})
}

// reissued changes the recorded receipt and its evidence, and signs the result as a server would.
func reissued(t *testing.T, change func(*Receipt, *Evidence)) (Export, signing.KeySet) {
	t.Helper()
	recorded := readFormat1[Export](t, "receipt.json")
	issued, err := recorded.Verify(readFormat1[signing.KeySet](t, "jwks.json"))
	if err != nil {
		t.Fatal(err)
	}
	change(&issued, recorded.Evidence)
	if issued.Proof, err = NewProof(issued.Proof.Rules, issued.Proof.Terms, *recorded.Evidence); err != nil {
		t.Fatal(err)
	}
	key, err := signing.KeyFromSecret(signing.NewSecret(), signing.ForReceipts)
	if err != nil {
		t.Fatal(err)
	}
	signed, err := issued.Sign(key)
	if err != nil {
		t.Fatal(err)
	}
	return Export{Reply: Reply{Signed: signed}, Evidence: recorded.Evidence}, signing.KeySet{Keys: []signing.PublicKey{key.Public}}
}

func TestFormat1VerifiesAfterRulesAreAddedThatItWouldFail(t *testing.T) {
	export, keys := readFormat1[Export](t, "receipt.json"), readFormat1[signing.KeySet](t, "jwks.json")
	for _, known := range []rules.Catalogue{rules.All, laterRelease(rules.Failed)} {
		if _, err := export.verify(keys, known); err != nil {
			t.Error(err)
		}
	}
}

func TestAPolicyIsCitedWithTheFieldsThatItHad(t *testing.T) {
	for name, change := range map[string]func(string) string{
		"a field that this release lacks": func(p string) string { return strings.Replace(p, "{", `{"max_noise_db":60,`, 1) },
		"a field that was added later":    func(p string) string { return strings.Replace(p, `"late_departure_s":300,`, "", 1) },
	} {
		export, keys := reissued(t, func(_ *Receipt, e *Evidence) {
			changed := change(string(e.Policy))
			if changed == string(e.Policy) {
				t.Fatalf("%s: the policy did not change", name)
			}
			e.Policy = wire.Raw(changed)
		})
		if _, err := export.Verify(keys); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAReceiptIsProvedByTheVersionsThatItNames(t *testing.T) {
	export, keys := reissued(t, func(r *Receipt, _ *Evidence) { r.Proof.Rules[0].Version = 99 })
	if _, err := export.verify(keys, laterRelease(rules.Passed)); err != nil {
		t.Error(err)
	}
	if _, err := export.verify(keys, laterRelease(rules.Failed)); err == nil || !strings.Contains(err.Error(), "fails the separation rule") {
		t.Errorf("the version that it names was not run: %v", err)
	}
}

func TestAReceiptNamesKnownRulesAndAllThatItsFormatRequires(t *testing.T) {
	known := laterRelease(rules.Passed)
	inLatestFormat := func(r *Receipt) {
		r.Format, r.Proof.Rules = formatName(known.Format()), nil
		for _, required := range known.RequiredBy(known.Format()) {
			r.Proof.Rules = append(r.Proof.Rules, rules.Result{Rule: required.Rule, Version: required.Version, Status: rules.Passed})
		}
	}
	for mention, change := range map[string]func(*Receipt){
		`rule "luck", which is unknown`:     func(r *Receipt) { r.Proof.Rules = append(r.Proof.Rules, rules.Result{Rule: "luck"}) },
		`version 98 of the rule "geozones"`: func(r *Receipt) { r.Proof.Rules[1].Version = 98 },
		"version 1 of the rule separation":  func(r *Receipt) { r.Proof.Rules = r.Proof.Rules[1:] },
		"version 99 of the rule separation": func(r *Receipt) { inLatestFormat(r); r.Proof.Rules[0].Version = 1 },
		"rule noise":                        func(r *Receipt) { inLatestFormat(r); r.Proof.Rules = r.Proof.Rules[:len(r.Proof.Rules)-1] },
		"format is not one of":              func(r *Receipt) { r.Format = formatName(known.Format() + 1) },
		"format is not":                     func(r *Receipt) { r.Format = "1" },
	} {
		export, keys := reissued(t, func(r *Receipt, _ *Evidence) { change(r) })
		for _, export.Evidence = range []*Evidence{export.Evidence, nil} {
			if _, err := export.verify(keys, known); err == nil || !strings.Contains(err.Error(), mention) {
				t.Errorf("want an error that mentions %q, got %v", mention, err)
			}
		}
	}
}
