package memory

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/wire"
)

func TestDetectorTable(t *testing.T) {
	assertionOf := func(signed string) assertion { return assertion{digest: signed[1:], denies: signed[0] == '-'} }
	for _, row := range []struct {
		a, b             string
		v1, v2, whenMany bool
	}{
		{"+A", "+B", true, true, false},
		{"+A", "-A", true, true, true},
		{"+A", "-B", true, false, false},
		{"-A", "-B", true, false, false},
		{"+A", "+A", false, false, false},
		{"-A", "-A", false, false, false},
	} {
		judges := []PredicateRules{{Detector: DetectorV1}, {Detector: DetectorV2}, {Detector: DetectorV2, Values: Many}}
		for i, want := range []bool{row.v1, row.v2, row.whenMany} {
			a, b := assertionOf(row.a), assertionOf(row.b)
			if judges[i].clash(a, b) != want || judges[i].clash(b, a) != want {
				t.Errorf("%s against %s under %+v: want a clash to be %v", row.a, row.b, judges[i], want)
			}
		}
	}
}

func TestSweepFindsWhatComparingEveryPairFinds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	day := func(n int) time.Time { return time.Date(2027, 1, n, 0, 0, 0, 0, time.UTC) }
	for round := range 3000 {
		judge := PredicateRules{Detector: []Detector{DetectorV1, DetectorV2}[random.IntN(2)], Values: []Cardinality{Undeclared, Single, Many}[random.IntN(3)]}
		claims := make([]ComparedClaim, random.IntN(8))
		for i := range claims {
			from := random.IntN(8)
			claims[i] = ComparedClaim{
				ClaimVersion: ClaimVersion{ID: ID(i + 1), PrivateTo: []string{"", "", "a", "b"}[random.IntN(4)]},
				ValueDigest:  []byte{byte(random.IntN(3))}, Polarity: 1 - 2*random.IntN(2), ManyValued: random.IntN(2) == 0,
				ValidFrom: []*time.Time{nil, new(day(from))}[random.IntN(2)],
				ValidTo:   []*time.Time{nil, new(day(from + 1 + random.IntN(3)))}[random.IntN(2)],
				CreatedAt: day(random.IntN(8)),
			}
		}
		for _, audience := range []string{"", "a"} {
			var want []ID
			for _, p := range claims {
				if slices.ContainsFunc(claims, func(q ComparedClaim) bool {
					owners := p.PrivateTo + q.PrivateTo
					concerns := owners == audience || owners == audience+audience
					return concerns && p.start().Before(q.end()) && q.start().Before(p.end()) && judge.clash(p.assertion(), q.assertion())
				}) {
					want = append(want, p.ID)
				}
			}
			if got := judge.members(claims, audience); !slices.Equal(got, want) {
				t.Fatalf("round %d, audience %q: got %v, want %v of %+v", round, audience, got, want, claims)
			}
		}
	}
}

func TestExactValuesIgnoreOnlyHowJSONIsWritten(t *testing.T) {
	// Values in one group are equal, and no two groups are.
	groups := [][]string{
		{`1`, `1.0`, `10e-1`, `0.1E+1`}, {`-1`}, {`"1"`}, {`0`, `-0`, `0.0e9`}, {`100`, `1e2`},
		{`9007199254740992`}, {`9007199254740993`}, {`1e999999999999999999999`, `10e999999999999999999998`},
		{`"é"`, `"\u00e9"`}, {`"É"`}, {`true`}, {`"true"`}, {`[]`}, {`{}`}, {`[null]`},
		{`[1,2]`, `[1.0, 2]`}, {`[2,1]`}, {`[[1],2]`}, {`{"x":1,"y":[2]}`, `{"y":[2.0],"x":1}`}, {`{"x":[2],"y":1}`},
	}
	for i, group := range groups {
		for j, other := range groups {
			for _, value := range group {
				if bytes.Equal(digestValue(wire.Raw(value)), digestValue(wire.Raw(other[0]))) != (i == j) {
					t.Errorf("%s and %s: want equal to be %v", value, other[0], i == j)
				}
			}
		}
	}
}

func TestKeysMatchAcrossCaseAndUnicodeForms(t *testing.T) {
	for _, spellings := range [][]string{
		{"fleet-deployment", " Fleet \t Deployment\n", "FLEET\u00a0DEPLOYMENT", "ｆｌｅｅｔ deploy\u200bment"},
		{"café", "CAFE\u0301"},
		{"strasse", "Straße", "STRAẞE"},
		{"οδοσ", "ΟΔΟΣ", "οδος"},
	} {
		for _, spelling := range spellings {
			if got := fold(spelling); got != spellings[0] {
				t.Errorf("fold(%q) = %q, want %q", spelling, got, spellings[0])
			}
		}
	}
}

func TestNearKeys(t *testing.T) {
	key := func(text string) Key {
		subject, predicate, _ := strings.Cut(text, "::")
		return Key{subject, predicate}
	}
	for pair, want := range map[string]bool{
		"api-server::port api_server::port":     true,
		"api-server::port api::server-port":     true,
		"api::port api::ports":                  true,
		"db::policy db::policies":               true,
		"api::port api::prot":                   true,
		"the-api::port api::port":               true,
		"café::hours cafe::hours":               true,
		"db::migration-plan db::plan-migration": true,
		"fleet::strategy fleet::stratgy":        true,
		"api::port web::port":                   false,
		"api::host api::cost":                   false,
		"node-1::port node-2::port":             false,
		"node-1::port-2 node-2::port-1":         false,
		"release-1.23::date release-12.3::date": false,
		"server1::port server2::port":           false,
		"agent-a::role agent-b::role":           false,
		"🦀::🦀 🐍::🐍":                             false,
	} {
		a, b, _ := strings.Cut(pair, " ")
		if nearly(key(a), key(b)) != want || nearly(key(b), key(a)) != want {
			t.Errorf("%s: want near to be %v", pair, want)
		}
	}
}

func TestRulesNameWhatIsWrong(t *testing.T) {
	if err := DefaultRules().Validate(); err != nil {
		t.Fatal(err)
	}
	for want, rules := range map[string]Rules{
		"memory.detector":             {Detector: "v3"},
		"memory.predicates[0].values": {DetectorV2, []Declaration{{Name: "port"}}},
		"needs a name":                {DetectorV2, []Declaration{{Name: " ", Values: Many}}},
		`"port" a second time`:        {DetectorV2, []Declaration{{"port", Single, nil}, {"socket", Single, []string{"Port"}}}},
	} {
		if err := rules.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %s", err, want)
		}
	}
}
