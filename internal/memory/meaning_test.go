package memory

import (
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/kernel/wire"
)

func TestSpellingIsNotDisagreement(t *testing.T) {
	// Each row is a property, and then values that all agree or of which no two do.
	agreeing := []string{
		`framework | "Next.js" | "nextjs" | "NEXT JS" | " next_js " | "ｎｅｘｔ.js"`,
		`license | "Apache-2.0" | "apache 2.0"`,
		`database | "PostgreSQL" | "postgres" | "Postgres."`,
		`name | "café" | "CAFE\u0301"`,
		`replicas | 5 | "5" | 5.0 | "5.0" | [5] | "Five"`,
		`limit | 10000 | "10,000" | "10_000" | 1e4`,
		`version | 3.10 | "3.10" | "v3.10"`, `start | "02:00" | "2:00" | "02:00:00"`, `deadline | "2027-01-05" | "2027-1-5"`,
		`price | 2.50 | 2.5 | "2.50"`,
		`strict | true | "true" | "Yes" | "on"`,
		`timeout | "30s" | 30 | "30 seconds" | "30 S"`,
		`timeout | "2m" | "120s" | "2 minutes" | "120000ms" | 120`,
		`timeout | "1h30m" | "90 min" | "1.5 hours" | "1 hour 30 minutes"`,
		`memory | "1GiB" | "1024 MiB" | "1024Mi" | "1073741824 bytes"`,
		`memory | "1GB" | "1024 MB"`, `memory | "1 gb" | "1000MB"`, `memory | "512m" | "512MB"`,
		`coverage | "80%" | 80 | "80 percent"`,
		`packages | ["cli","core","web"] | ["Web","core","cli"] | "core, web, and cli"`,
		`build-targets | ["linux","darwin"] | ["darwin","linux"]`, `endpoints | ["a","b"] | ["b","a"]`, `ignored-paths | ["bin","out"] | ["out","bin"]`,
		`ports | [80,443] | ["443",80]`,
		`output | "./out/" | "out" | "OUT/"`,
		`start | "2027-01-05T12:00:00+02:00" | "2027-01-05T10:00:00Z"`,
		`retry | {"max_tries":3,"wait":"30s"} | {"wait":30,"maxTries":"3"}`,
	}
	differing := []string{
		`version | 3.10 | 3.1 | 31 | "3.1.0" | "1.23" | "12.3"`, `runtime | "3.10" | "3.1"`, `runtime | "python 3.10" | "python 3.1" | "python 31"`,
		`language | "C++" | "C#" | "C" | "java" | "javascript"`,
		`timeout | "30s" | "30ms" | "30m" | "30h" | 31`,
		`memory | "1GB" | "1GiB" | "1Gb" | "1MB" | "1 day"`,
		`offset | 5 | -5 | "+5" | "05"`, `id | 9007199254740992 | 9007199254740993 | "1e5" | 100000`,
		`node | ">=18" | "18" | "<18" | "^18"`,
		`flag | true | false | 1 | "" | [] | {}`,
		`host | "api.example.com" | "api-example.com" | "a.pi.example.com"`, `file | "/etc/app" | "etc/app" | ".env" | "env" | "/" | "."`,
		`packages | ["cli","core"] | ["cli","core","web"] | ["cli","web"]`,
		`deploy-order | ["db","api"] | ["api","db"]`, `resolution | [1920,1080] | [1080,1920]`,
		`retry | {"tries":3} | {"tries":4} | {"tries":3,"wait":1} | {"wait":3}`,
		`start | "02:00" | "20:00"`, `deadline | "2027-1-15" | "2027-11-5"`,
		`migration-version | 3.10 | 3.1`, `feed-schema | "3.10" | "3.1"`, `cli-args | ["a","b"] | ["b","a"]`,
		`character | "'" | "\"" | "\t" | " " | "  " | "-" | "_" | "\n" | "\r\n"`,
		`mood | "🦀" | "🐍"`,
	}
	for want, rows := range map[bool][]string{true: agreeing, false: differing} {
		for _, row := range rows {
			cells := strings.Split(row, " | ")
			rules, values := DefaultRules().forPredicate(cells[0]), cells[1:]
			for i, a := range values {
				for j, b := range values {
					if got := rules.valuesAgree(wire.Raw(a), wire.Raw(b)); got != (want || i == j) {
						t.Errorf("%s: %s and %s agree: %v", cells[0], a, b, got)
					}
				}
			}
		}
	}
}

func TestNamesMatchAcrossSpellings(t *testing.T) {
	// Names in one group match, and no two groups do.
	groups := [][]string{
		{"node version", "nodeVersion", "node_version", "NODE-VERSION", "the node version", "a node.version"},
		{"name of the api", "name_of_api"}, {"api", "the API"}, {"the"}, {"plan a"}, {"plan"},
		{"node 1", "node_1", "node1"}, {"node-1-2", "node_1_2"}, {"node-12"}, {"v1.23"}, {"v12.3"},
		{".env"}, {"env"}, {"c++"}, {"c#"}, {"theme"}, {"me"},
	}
	for i, group := range groups {
		for j, other := range groups {
			for _, name := range group {
				if (MatchName(fold(name)) == MatchName(fold(other[0]))) != (i == j) {
					t.Errorf("%q and %q: want a match to be %v", name, other[0], i == j)
				}
			}
		}
	}
}

func TestAReasonKeepsNoWordOfWhatIsForgotten(t *testing.T) {
	claim := Statement{Text: "The phrase is Quokkaberry, 口令是山茶.", Value: wire.Raw(`{"pin":4821}`)}
	for reason, want := range map[string]string{
		"QUOKKABERRY leaked in the chat": "*** leaked in the chat",
		"quokka... and quokkaberrys":     "***... and ***",
		"4821 was real; 山茶 too":          "*** was real; ** too",
	} {
		if got := withoutWordsOf(reason, claim); got != want {
			t.Errorf("%q became %q, want %q", reason, got, want)
		}
	}
}
