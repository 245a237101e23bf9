package cli

import (
	"io"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

func TestAMistakeGetsItsCauseAndWhatToDo(t *testing.T) {
	o := apptest.Start(t)
	t.Setenv("FLEETLINE_URL", o.Admin.URL)
	t.Setenv("FLEETLINE_KEY", o.Admin.Key)
	mistake := func(t *testing.T, line string, wants ...string) {
		t.Helper()
		root := Root()
		root.SetArgs(strings.Fields(line))
		root.SetOut(io.Discard)
		cmd, err := root.ExecuteContextC(t.Context())
		if err == nil {
			t.Fatalf("%s succeeded", line)
		}
		for _, want := range wants {
			if said := withAdvice(cmd, err); !strings.Contains(said, want) {
				t.Errorf("%s: %q lacks %q", line, said, want)
			}
		}
	}

	mistake(t, "recal x", `no command "recal"`, "did you mean recall")
	mistake(t, "route lst", "did you mean list", "`fleetline route --help`")
	mistake(t, "plan", "needs more arguments", "Usage: fleetline plan FILE")
	mistake(t, "plan a b", `"b" is one argument too many`)
	mistake(t, "scenario race --memory false", "--FLAG=false")
	mistake(t, "plan a --speed 12m/s", `--speed is "12m/s"`, "a number with no unit")
	mistake(t, "recall x --as-of yesterday", `--as-of is "yesterday"`, "2027-01-05T10:00:00Z")
	mistake(t, "resolve 1", "needs --keep and --reason")
	mistake(t, "keys create --agent --json", "--agent needs a value")
	mistake(t, "plan missing.plan", "missing.plan: no such file", "Check the path")
	mistake(t, "ingest missing", "nothing was written", "Check the path")
	mistake(t, "plan .", "Name a file, not a folder")
	mistake(t, "route show nothing", "was not found", "`fleetline route list`")
	mistake(t, "remember x --kind fakt", "kind must be one of", "`fleetline remember --help`")

	t.Setenv("FLEETLINE_KEY", "flk_wrong")
	mistake(t, "recall x", "not valid", "Check FLEETLINE_KEY")
	t.Setenv("FLEETLINE_URL", o.Admin.URL+"/v1")
	mistake(t, "recall x", "no path after the host")
}
