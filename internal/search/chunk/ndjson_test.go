package chunk_test

import (
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/search/chunk"
)

const (
	first  = `{"source":"markdown","source_id":"a.md","text":"café 🦀"}`
	second = `{"source":" code ","source_id":"b.go","chunk_index":7,"text":"x","extra":{"n":12345678901234567890}}`
)

func scan(input io.Reader) (records []chunk.Record, err error) {
	for record, err := range chunk.Scan(input) {
		if err != nil {
			return records, err
		}
		records = append(records, record)
	}
	return records, nil
}

func TestHoweverAFileWasSavedItReadsTheSame(t *testing.T) {
	clean := first + "\n" + second + "\n"
	want, err := scan(strings.NewReader(clean))
	if err != nil || len(want) != 2 {
		t.Fatalf("got %v, %v", want, err)
	}
	if got := want[1]; got.Source != "code" || got.SourceConfigID != chunk.DefaultSourceConfigID || string(got.Extra) != `{"n":12345678901234567890}` {
		t.Errorf("the second record is %+v", got)
	}
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	littleEndian, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	bigEndian, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, saved := range map[string]string{
		"BOM": "\uFEFF" + clean, "CRLF": windows, "UTF-16LE": littleEndian, "UTF-16BE": bigEndian,
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"blank lines":      "\n" + first + "\n \t\n\n" + second + "\n\n",
		"no last newline":  first + "\n" + second,
		"two files joined": "\uFEFF" + first + "\n\uFEFF" + second,
	} {
		if got, err := scan(iotest.OneByteReader(strings.NewReader(saved))); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestAnErrorNamesItsLineAndCause(t *testing.T) {
	with := func(fields string) string { return `{"source":"s","source_id":"i",` + fields + `}` }
	for _, c := range []struct{ line, cause string }{
		{`{"text":`, "malformed"},
		{`[]`, "must be an object"},
		{first, "same chunk as on line 1"},
		{`{"source":"s","text":"t"}`, "source_id is required"},
		{`{"source":"s","source_id":"a\tb","text":"t"}`, "source_id contains a control"},
		{with(`"text":" "`), "text is required"},
		{with(`"text":"a\u0000"`), "text contains a NUL"},
		{with(`"text":"t","extra":{"k":["\u0000"]}`), "extra.k[0] contains a NUL"},
		{with("\"text\":\"caf\xe9\""), "invalid UTF-8"},
		{with(`"text":"` + strings.Repeat("a ", chunk.MaxTextBytes/2+1) + `"`), "the limit is 262144"},
		{with(`"text":"` + strings.Repeat("a", chunk.MaxWordBytes+1) + `"`), "a word of 16001 bytes"},
		{with(`"text":"t","project":"other"`), "project is not a known field"},
		{with(`"text":"t","chunk_index":-1`), "chunk_index"},
		{with(`"text":"t","ts":"2027-01-05"`), "ts must be an RFC 3339 time"},
		{with(`"text":"t","role":"boss"`), "role must be one of"},
		{with(`"text":"t","extra":[]`), "extra must be an object"},
		{with(`"text":"t","facets":{"project":["other"]}`), "facets.project is reserved"},
		{with(`"text":"t","facets":{"Lang":["go"]}`), `the key "Lang"`},
		{with(`"text":"t","facets":{"lang":[]}`), "facets.lang needs"},
		{with(`"text":"t","links":{"parent_ids":[` + strings.Repeat(`"p",`, 128) + `"p"]}`), "links.parent_ids has 129"},
		{strings.Repeat("x", chunk.MaxLineBytes+1), "over the limit"},
		{strings.Repeat("x", 2*chunk.MaxLineBytes), "over the limit"},
	} {
		_, err := scan(strings.NewReader(first + "\r\n\r\n" + c.line + "\r\n" + second))
		if err == nil || !strings.HasPrefix(err.Error(), "line 3: ") || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%.60q: got %v, want line 3 and %q", c.line, err, c.cause)
		}
	}
}

func TestALongRunWithoutSpacesIsOrdinaryChinese(t *testing.T) {
	if err := chunk.CheckText("text", strings.Repeat("数据库", 5000), chunk.MaxTextBytes); err != nil {
		t.Error(err)
	}
}

func TestAFailedReadIsNotBlamedOnTheTornLine(t *testing.T) {
	broken := errors.New("connection lost")
	_, err := scan(io.MultiReader(strings.NewReader(first+"\n"+second[:20]), iotest.ErrReader(broken)))
	if !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}

func TestTheIDFollowsTheContract(t *testing.T) {
	record := chunk.Record{Source: "code", SourceID: "b.go", ChunkIndex: 7, SourceConfigID: chunk.DefaultSourceConfigID}
	// printf 'code:b.go:\x07\0\0\0fleet:ndjson:v1' | sha256sum
	if got := record.ID(); got != "402392d1c7bf8db6316811ac5393e2c55262478155cc224178ebbec93f03d873" {
		t.Errorf("got %s", got)
	}
}

func FuzzScanBlamesOnlyTheInput(f *testing.F) {
	f.Add(first + "\r\n" + second)
	f.Add("\xff\xfe{\x00")
	f.Fuzz(func(t *testing.T, input string) {
		if _, err := scan(strings.NewReader(input)); err != nil && !strings.HasPrefix(fault.From(err).Detail, "line ") {
			t.Fatal(err)
		}
	})
}
