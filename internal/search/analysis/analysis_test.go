package analysis_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/fleetline/fleetline/internal/search/analysis"
)

// shared counts the terms of a query that a text has.
func shared(query, text string) (count int) {
	var analyser analysis.Analyser
	counts := analyser.Document(text).Counts
	for _, term := range analyser.Query(query).Terms {
		if counts[term.Term] > 0 && !term.IsOpening {
			count++
		}
	}
	return count
}

func TestAQueryMeetsOtherFormsOfItsWords(t *testing.T) {
	for query, text := range map[string]string{
		"migrations":   "we migrated it",
		"buy":          "she bought two",
		"CAFE":         "the café opens",
		"cafe\u0301":   "the caf\u00e9 opens",
		"strasse":      "Hauptbahnhof Straße",
		"file":         "a ﬁle",
		"api":          "ＡＰＩ",
		"failed":       "\x1b[1;31mFAILED\x1b[0m",
		"cooperate":    "co\u00adoperate",
		"caroline":     "Caroline’s dog",
		"ΟΔΟΣ":         "οδός",
		"config":       "call parseConfigFile first",
		"http":         "newHTTPServer",
		"parseconfig":  "parseConfig",
		"drone":        "drone7 landed",
		"searchdb":     `internal\store\searchdb`,
		"2.14.3":       "pin v2.14.3",
		"数据库":          "生产数据库周五迁移",
		"库":            "生产数据库",
		"postgres":     "使用postgres数据库",
		"データベース":       "本番ﾃﾞｰﾀﾍﾞｰｽを移行",
		"데이터":          "데이터베이스를 옮긴다",
		"ฐานข้อมูล":    "ย้ายฐานข้อมูลวันศุกร์",
		"किताब":        "यह किताब है",
		"🦀":            "ship it🦀🦀",
		"to be or not": "to be, or not to be",
	} {
		if shared(query, text) == 0 {
			t.Errorf("%q does not find %q", query, text)
		}
	}
}

func TestAQueryDoesNotMeetLookalikes(t *testing.T) {
	for query, text := range map[string]string{
		"the zorblax": "the end",
		"xqzv7":       "gate 7",
		"9f3a7c1":     "step 3 of 9",
		"xQzV":        "plot x against v",
		"don":         "we don't",
		"数据库":         "数学",
		"?!":          "what?!",
	} {
		if shared(query, text) != 0 {
			t.Errorf("%q finds %q", query, text)
		}
	}
}

func TestAnIdentifierSharesMostWithItself(t *testing.T) {
	for _, c := range []struct{ query, own, rival string }{
		{"v2.14.3", "pin v2.14.3.", "pin v2.3.14."},
		{"ERR_CONN_42", "saw (err_conn_42)", "saw ERR_CONN_43 42 times"},
		{"store/tx.go", "see internal/store/tx.go", "see tx/store.go"},
		{"10.0.1.2", "at 10.0.1.2", "at 10.0.2.1"},
		{"C++", "written in C++.", "written in C#."},
		{"sha256", "use sha256", "use sha512"},
		{"boundary-layer", "the boundary layer", "the layer boundary"},
	} {
		if own, rival := shared(c.query, c.own), shared(c.query, c.rival); own <= rival {
			t.Errorf("%q shares %d terms with %q and %d with %q", c.query, own, c.own, rival, c.rival)
		}
	}
}

// Stored postings hold these numbers, so a change to them needs a migration.
func TestTermsAreStable(t *testing.T) {
	const fnvOfMigrat = 3602826629251854135
	if got := new(analysis.Analyser).Query("Migrations").Terms[0].Term; got != fnvOfMigrat {
		t.Errorf("the term is %d", got)
	}
}

func TestBestPassageShowsTheMatch(t *testing.T) {
	stopWord := strings.Repeat("lorem ipsum ", 20)
	for query, needle := range map[string]string{"studies of wings": "We STUDY the wing.", "数据库": "迁移数据库"} {
		index, passage := new(analysis.Analyser).Query(query).BestPassage(stopWord+needle+" "+stopWord, 100)
		if index != 2 || !strings.Contains(passage, needle) || utf8.RuneCountInString(passage) > 100 {
			t.Errorf("%q: passage %d is %q", query, index, passage)
		}
	}
}

func FuzzAnyTextFindsItself(f *testing.F) {
	for _, seed := range []string{"do NOT drop /var & (don't)", "aB'c++#x", "数a据", "v2.\xff3", "ǅx", "\u0301a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var analyser analysis.Analyser
		query, counts := analyser.Query(text), analyser.Document(text).Counts
		for _, term := range query.Terms {
			if !term.IsOpening && counts[term.Term] == 0 {
				t.Fatalf("%q lacks one of its own terms", text)
			}
		}
		if _, passage := query.BestPassage(text, 5); utf8.RuneCountInString(passage) > 5 {
			t.Fatalf("the passage %q is too long", passage)
		}
	})
}
