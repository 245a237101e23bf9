package client_test

import (
	"bytes"
	"context"
	"fmt"
	"go/build"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/testkit/lossy"
)

func TestThePackageImportsNothingElseOfThisModule(t *testing.T) {
	imports := must(build.ImportDir(".", 0)).Imports
	if !slices.Contains(imports, "net/http") {
		t.Fatalf("these are not the package's imports: %v", imports)
	}
	for _, path := range imports {
		if strings.HasPrefix(path, "github.com/fleetline/") || path == "net/http/httptest" {
			t.Errorf("it imports %s", path)
		}
	}
}

// whole returns a reply, after checking that its type has a field for all that the server sent.
func whole[Reply any](t *testing.T, sent *[]byte) func(Reply, error) Reply {
	return func(reply Reply, err error) Reply {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal(*sent, new(Reply), json.RejectUnknownMembers(true)); err != nil {
			t.Error(err)
		}
		return reply
	}
}

func TestTheTypesHoldWholeReplies(t *testing.T) {
	var sent []byte
	ctx, api := t.Context(), newProject(t).Capture(&sent)
	result, route := whole[client.Result](t, &sent), whole[client.Route](t, &sent)
	port := func(value int) client.ID {
		request := client.RecordRequest{Kind: client.ClaimKindFact, Text: "The port.", Subject: "api", Predicate: "port", Value: client.Value(value)}
		return result(api.Record(ctx, request)).Data.Claim.ID
	}
	first, second := port(1), port(2)
	result(api.Search(ctx, client.SearchRequest{Query: "port", Kind: "claim"}))
	result(api.Relate(ctx, client.RelateRequest{ID: first, Relation: "supports", To: second}))
	conflict := result(api.Conflicts(ctx, client.ConflictsRequest{})).Data.Conflicts[0]
	result(api.Resolve(ctx, client.ResolveRequest{ConflictID: conflict.ID, Keep: []client.ID{first}, Reason: "checked"}))
	third := result(api.Supersede(ctx, client.SupersedeRequest{ID: first, Kind: client.ClaimKindNote, Text: "It moved."})).Data.Claim.ID
	result(api.Retract(ctx, client.RetractRequest{ID: third, Reason: "done"}))
	result(api.Forget(ctx, client.ForgetRequest{ID: second, Reason: "wrong"}))
	result(api.History(ctx, client.HistoryRequest{ID: first.String()}))
	result(api.Status(ctx))
	if got := result(api.Get(ctx, client.GetRequest{ID: first.String()})).Data.Claim; got.SupersededBy != third || !got.ValidTo.IsZero() {
		t.Errorf("got %+v", got)
	}

	booked := route(api.PlanRoute(ctx, newFlight()))
	route(api.ActivateRoute(ctx, booked.RouteID))
	signed := whole[client.SignedReceipt](t, &sent)(api.GetReceipt(ctx, booked.ReceiptID))
	if receipt := whole[client.Receipt](t, (*[]byte)(&signed.Receipt))(signed.Content()); receipt.RouteID != booked.RouteID {
		t.Errorf("the receipt is for route %q", receipt.RouteID)
	}
	whole[client.ReceiptExport](t, &sent)(api.ExportReceipt(ctx, booked.ReceiptID))
	whole[client.World](t, &sent)(api.GetWorld(ctx, client.GetWorldOptions{}))
	whole[client.CommandList](t, &sent)(api.ListCommands(ctx, client.ListCommandsOptions{}))
	whole[client.Rulebook](t, &sent)(api.GetRulebook(ctx))
	whole[client.Health](t, &sent)(api.GetHealth(ctx))
	whole[client.LedgerPage](t, &sent)(api.ListLedgerEntries(ctx, client.ListLedgerEntriesOptions{}))
}

func TestANewerServersFieldsAreIgnored(t *testing.T) {
	api, proxy := behindProxy(t)
	proxy.Fail("/me", func(w http.ResponseWriter, _ *http.Request, forward func() []byte) {
		_, _ = w.Write(bytes.Replace(forward(), []byte("{"), []byte(`{"added":{"later":[1]},`), 1))
	})
	var sent []byte
	if caller := must(api.Capture(&sent).GetCaller(t.Context())); caller.Agent != "tester" || !bytes.Contains(sent, []byte("later")) {
		t.Errorf("got %+v from %s", caller, sent)
	}
}

func TestAnIDStaysOneSegmentOfThePath(t *testing.T) {
	api := newProject(t)
	for _, id := range []string{".", "..", "../me", "a?b", "a#b", "a b"} {
		if _, err := api.GetRoute(t.Context(), id); client.ProblemOf(err).Status != http.StatusNotFound {
			t.Errorf("%q: got %v", id, err)
		}
	}
}

func TestIteratorsReadEveryPageAndNoMore(t *testing.T) {
	api, proxy := behindProxy(t)
	var want []string
	for range 5 {
		want = append(want, must(api.PlanRoute(t.Context(), newFlight())).RouteID)
	}
	slices.Sort(want)
	routes := api.AllRoutes(t.Context(), client.ListRoutesOptions{Limit: 2})
	for range 2 { // an iterator can be used again
		var got []string
		for route, err := range routes {
			got = append(got, must(route, err).RouteID)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}

	proxy.Fail("/routes")
	for route, err := range routes {
		must(route, err)
		break
	}
	if proxy.Requests() != 1 {
		t.Errorf("one route took %d requests", proxy.Requests())
	}

	proxy.Fail("/routes", nil, lossy.Refuse(http.StatusForbidden, ""))
	var failed []bool
	for _, err := range routes {
		failed = append(failed, err != nil)
	}
	if !slices.Equal(failed, []bool{false, false, true}) {
		t.Errorf("with a second page that fails, got errors at %v", failed)
	}
}

func TestWatchGoesOnAfterACutWithNothingLostOrRepeated(t *testing.T) {
	api, proxy := behindProxy(t)
	direct := client.New(newProject(t).URL, api.Key)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var want, got []string
	record := func() {
		result := must(direct.Record(ctx, client.RecordRequest{Kind: client.ClaimKindNote, Text: fmt.Sprint("note ", len(want))}))
		want = append(want, result.Data.Claim.ID.String())
	}
	reconnections := 0
	api.OnRetry = func(error, time.Duration) { reconnections++ }
	record()
	for event, err := range api.Watch(ctx, client.Beginning) {
		if must(event, err).Type != "claim.recorded" || !slices.Contains(want, event.SubjectID) {
			continue
		}
		if got = append(got, event.SubjectID); len(got) == 4 {
			break
		}
		// It outlasts more failures than a call would.
		proxy.Fail("/stream", slices.Repeat([]lossy.Fault{lossy.Refuse(http.StatusBadGateway, "")}, client.DefaultMaxAttempts)...)
		proxy.CutConnections()
		record()
	}
	if !slices.Equal(got, want) || reconnections < 3*client.DefaultMaxAttempts {
		t.Errorf("got %v after %d reconnections, want %v", got, reconnections, want)
	}

	var listed []string
	for event, err := range api.AllEvents(ctx, client.ListEventsOptions{Limit: 3}) {
		if must(event, err).Type == "claim.recorded" && slices.Contains(want, event.SubjectID) {
			listed = append(listed, event.SubjectID)
		}
	}
	if !slices.Equal(listed, want) {
		t.Errorf("listed %v, want %v", listed, want)
	}
}

func TestWatchEndsWhenItIsRefused(t *testing.T) {
	var codes []string
	for _, err := range newProject(t).WithKey("flk_wrong").Watch(t.Context(), client.Latest) {
		codes = append(codes, client.ProblemOf(err).Code)
	}
	if !slices.Equal(codes, []string{client.CodeInvalidKey}) {
		t.Errorf("got %q", codes)
	}
}
