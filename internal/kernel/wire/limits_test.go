package wire_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/kernel/wire"
)

func listOf(count int, entry string) string {
	return "[" + strings.Repeat(entry+",", count-1) + entry + "]"
}

func TestDecodingStopsAtTheFirstEntryTooMany(t *testing.T) {
	for _, test := range []struct{ document, want string }{
		{`{"items":` + listOf(50_000, "{}") + "}", "<nil>"},
		{`{"free":` + listOf(60_000, "0") + "}", "<nil>"},
		{`{"items":` + listOf(300_000, "null") + "}", "items[50000] is over the limit of 50000 entries in one list"},
		{`{"items":` + listOf(11, `{"parts":`+listOf(50_000, "0")+"}") + "}", "items[9].parts[49990] is over the limit of 500000 entries in all"},
	} {
		var into struct {
			Items []struct {
				Parts []int `json:"parts"`
			} `json:"items"`
			Free wire.Raw `json:"free"`
		}
		if got := fmt.Sprint(wire.Decode([]byte(test.document), &into)); !strings.HasPrefix(got, test.want) || len(into.Items) > 50_001 {
			t.Errorf("got %q after %d items, want %q", got, len(into.Items), test.want)
		}
	}
}

func TestDepthCountsNestingAndNotBrackets(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + "0" + strings.Repeat("]", depth) }
	for value, tooDeep := range map[string]bool{
		nested(wire.MaxDepth): false, nested(wire.MaxDepth + 1): true, listOf(500, "[]"): false, `"` + nested(500) + `"`: false,
	} {
		if err := wire.CheckDepth("value", wire.Raw(value)); (err != nil) != tooDeep {
			t.Errorf("%.20s…: got %v", value, err)
		}
	}
}

func TestFitsIsExactToTheByte(t *testing.T) {
	value := strings.Fields(strings.Repeat("word ", 5000))
	encoded, _ := wire.Marshal(value)
	within, _ := wire.MarshalWithin(value, len(encoded))
	if over, err := wire.MarshalWithin(value, len(encoded)-1); string(within) != string(encoded) || over != nil || err != nil {
		t.Errorf("it should fit in %d bytes and no fewer", len(encoded))
	}
}
