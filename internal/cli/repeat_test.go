package cli_test

import (
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/clitest"
	"github.com/fleetline/fleetline/internal/testkit/lossy"
)

const mission = "../../examples/flights/delivery.plan"

func behindProxy(t *testing.T) (clitest.Operator, *lossy.Proxy) {
	o := clitest.Start(t)
	proxy := lossy.Start(t, o.Admin.URL)
	t.Setenv("FLEETLINE_URL", proxy.URL)
	return o, proxy
}

func countRoutes(t *testing.T, o clitest.Operator) int {
	t.Helper()
	list, err := o.Admin.ListRoutes(t.Context(), client.ListRoutesOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return len(list.Routes)
}

// printedCommand runs a command whose write happens and whose reply is lost, and returns the command that it advises.
func printedCommand(t *testing.T, o clitest.Operator, proxy *lossy.Proxy, path string, words ...string) []string {
	t.Helper()
	// A 500 makes the command give up at once, where more lost replies would take seconds.
	proxy.Fail(path, lossy.DropReply, lossy.ReplaceReply(http.StatusInternalServerError))
	_, err := o.Try(words...)
	if err == nil {
		t.Fatalf("%v succeeded", words)
	}
	_, line, found := strings.Cut(err.Error(), "\n  fleetline ")
	if !found {
		t.Fatalf("%v gave no command to run: %v", words, err)
	}
	// A real shell splits the line into words.
	split, err := exec.CommandContext(t.Context(), "sh", "-c", `printf '%s\0' `+line).Output()
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return strings.Split(strings.TrimSuffix(string(split), "\x00"), "\x00")
}

func TestACommitOutlastsLostReplies(t *testing.T) {
	o, proxy := behindProxy(t)
	proxy.Fail("/plan", lossy.DropReply, lossy.CutReply, lossy.ReplaceReply(http.StatusGatewayTimeout))
	o.Says("is committed", "plan", mission, "--commit")
	if proxy.Requests() != 4 || countRoutes(t, o) != 1 {
		t.Errorf("%d requests made %d routes", proxy.Requests(), countRoutes(t, o))
	}
}

func TestThePrintedCommandReplaysAFlightLater(t *testing.T) {
	o, proxy := behindProxy(t)
	volumes := o.File(`{"volume": {"outline_circle": {"center": {"lat": 40, "lng": 8}, "radius": {"value": 50, "units": "M"}},
		"altitude_lower": {"value": 500, "reference": "W84", "units": "M"}, "altitude_upper": {"value": 520, "reference": "W84", "units": "M"}},
		"time_start": {"value": "2020-01-01T10:00:00Z", "format": "RFC3339"}, "time_end": {"value": "2020-01-01T10:10:00Z", "format": "RFC3339"}}`)
	onward := o.File("lat,lon,alt_amsl\n47,8.004,500\n47,8.01,500\n")
	booked := o.Route("plan", o.File("lat,lon,alt_amsl\n47,8,500\n47,8.004,500\n"), "--speed", "10", "--commit").RouteID
	commands := [][]string{
		printedCommand(t, o, proxy, "/plan", "plan", mission, "--commit"),
		printedCommand(t, o, proxy, "/plan", "plan", mission, "--commit", "--depart", "+3h", "--label", "Ana's $HOME run", "--maneuvers=false"),
		printedCommand(t, o, proxy, "/plan", "plan", volumes, "--commit", "--depart", "10m"),
		printedCommand(t, o, proxy, "/extend", "route", "extend", booked, onward, "--speed", "10"),
		printedCommand(t, o, proxy, "/cancel", "route", "cancel", booked, "--reason", "fog"),
	}
	time.Sleep(time.Second) // so that a departure which counted from now would move
	o.Advance(24 * time.Hour)
	for _, words := range commands {
		if !o.Route(words...).IdempotentReplay {
			t.Errorf("%q was not a replay", words)
		}
	}
	if routes := countRoutes(t, o); routes != 4 {
		t.Errorf("there are %d routes", routes)
	}
}

func TestThePrintedCommandKeepsAwkwardText(t *testing.T) {
	o, proxy := behindProxy(t)
	words := printedCommand(t, o, proxy, "/remember", "remember", "--subject", "it's", "--predicate", "a b", "--value", `{"a": "$x"}`,
		"--valid-to", "2099-01-01T00:00:00.5+02:00", "--confidence", "0.25", "--", "-v `is` *\r\n\tverbose\\")
	o.Says("This was done before", words...)
}

func TestAGivenKeyReplaysAPlan(t *testing.T) {
	o := clitest.Start(t)
	plan := []string{"plan", mission, "--commit", "--idempotency-key", "job-7", "--depart", o.Now().Add(time.Hour).Format(time.RFC3339)}
	if first, again := o.Route(plan...), o.Route(plan...); first.IdempotentReplay || again.RouteID != first.RouteID {
		t.Errorf("got routes %s and %s", first.RouteID, again.RouteID)
	}
	o.Refuses("A write under that key has happened", append(plan, "--label", "another")...)
}

func TestAKeyIsNotIssuedTwice(t *testing.T) {
	o, proxy := behindProxy(t)
	proxy.Fail("/keys", lossy.DropReply)
	o.Refuses("revoke it, since its secret is lost", "keys", "create", "--agent", "scout")
	if issued := strings.Count(o.Says("scout", "keys", "list"), "scout"); issued != 1 {
		t.Errorf("%d keys were issued", issued)
	}
}
