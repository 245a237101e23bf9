package client_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/testkit/lossy"
)

func behindProxy(t *testing.T) (client.Client, *lossy.Proxy) {
	api := newProject(t)
	proxy := lossy.Start(t, api.URL)
	api.URL = proxy.URL
	return api, proxy
}

var lostReplies = map[string]lossy.Fault{
	"dropped": lossy.DropReply, "cut": lossy.CutReply, "shortened": lossy.ShortenReply,
	"502": lossy.ReplaceReply(502), "503": lossy.ReplaceReply(503), "504": lossy.ReplaceReply(504),
}

func TestAWriteWhoseReplyIsLostHappensOnce(t *testing.T) {
	for name, fault := range lostReplies {
		t.Run(name, func(t *testing.T) {
			api, proxy := behindProxy(t)
			proxy.Fail("/plan", fault, fault)
			route, err := api.PlanRoute(t.Context(), newFlight())
			if err != nil || route.State != client.RouteStateCommitted || !route.IdempotentReplay {
				t.Fatalf("got state %q, replay %v and error %v", route.State, route.IdempotentReplay, err)
			}
			proxy.Fail("/remember", fault, fault)
			must(api.Record(t.Context(), client.RecordRequest{Kind: client.ClaimKindNote, Text: "once"}))

			routes, status := must(api.ListRoutes(t.Context(), client.ListRoutesOptions{})).Routes, must(api.Status(t.Context()))
			if len(routes) != 1 || status.Data.Counts.CurrentClaims != 1 {
				t.Errorf("there are %d routes and %d claims", len(routes), status.Data.Counts.CurrentClaims)
			}
		})
	}
}

func TestAReplyThatNeverComesIsAskedForAgain(t *testing.T) {
	api, proxy := behindProxy(t)
	api.AttemptTimeout, api.MaxAttempts = 500*time.Millisecond, 60
	proxy.Fail("/plan", lossy.HoldReply)
	if _, err := api.PlanRoute(t.Context(), newFlight()); err != nil || proxy.Requests() < 2 {
		t.Errorf("got %v after %d requests", err, proxy.Requests())
	}
}

func TestGivingUpReturnsAKeyThatReplays(t *testing.T) {
	api, proxy := behindProxy(t)
	flight := newFlight()
	for name, test := range map[string]struct {
		path  string
		write func(client.Client) (replayed bool, err error)
	}{
		"in a header": {"/plan", func(api client.Client) (bool, error) {
			route, err := api.PlanRoute(t.Context(), flight)
			return route.IdempotentReplay, err
		}},
		"in the body": {"/remember", func(api client.Client) (bool, error) {
			result, err := api.Record(t.Context(), client.RecordRequest{Kind: client.ClaimKindNote, Text: "once"})
			return result.Data.IdempotentReplay, err
		}},
	} {
		proxy.FailAlways(test.path, lossy.ReplaceReply(502))
		_, err := test.write(api)
		unknown, ok := errors.AsType[*client.UnknownOutcomeError](err)
		if !ok || proxy.Requests() != client.DefaultMaxAttempts {
			t.Fatalf("%s: got %v after %d requests", name, err, proxy.Requests())
		}
		proxy.Fail(test.path)
		if replayed, err := test.write(api.Once(unknown.IdempotencyKey)); !replayed || err != nil {
			t.Errorf("%s: got replay %v and error %v", name, replayed, err)
		}
	}
}

func TestWhatCountsAsUnknown(t *testing.T) {
	api, proxy := behindProxy(t)
	cancelled, cancel := context.WithCancel(t.Context())
	cancelAfterWork := func(w http.ResponseWriter, r *http.Request, forward func() []byte) {
		forward()
		cancel()
		<-r.Context().Done()
	}
	invalid := newFlight()
	invalid.Region = ""
	for _, test := range []struct {
		name     string
		ctx      context.Context
		flight   client.PlanRequest
		faults   []lossy.Fault
		unknown  bool
		requests int
	}{
		{"a refusal", t.Context(), invalid, nil, false, 1},
		{"a refusal that follows a lost request", t.Context(), invalid, []lossy.Fault{lossy.DropRequest}, false, 2},
		{"a 401 that follows a lost reply", t.Context(), newFlight(), []lossy.Fault{lossy.CutReply, lossy.Refuse(401, "")}, true, 2},
		{"a 401 that follows net/http's own retry", t.Context(), newFlight(), []lossy.Fault{lossy.DropReply, lossy.Refuse(401, "")}, true, 2},
		{"a 500", t.Context(), newFlight(), []lossy.Fault{lossy.ReplaceReply(500)}, true, 1},
		{"a 429 with no Retry-After", t.Context(), newFlight(), []lossy.Fault{lossy.Refuse(429, "")}, false, 1},
		{"a 429 that asks for an hour", t.Context(), newFlight(), []lossy.Fault{lossy.Refuse(429, "3600")}, false, 1},
		{"a context that ends on the way", cancelled, newFlight(), []lossy.Fault{cancelAfterWork}, true, 1},
		{"a context that has ended", cancelled, newFlight(), nil, false, 0},
	} {
		proxy.Fail("/plan", test.faults...)
		_, err := api.PlanRoute(test.ctx, test.flight)
		_, unknown := errors.AsType[*client.UnknownOutcomeError](err)
		if err == nil || unknown != test.unknown || proxy.Requests() != test.requests || errors.Is(err, context.Canceled) != (test.ctx == cancelled) {
			t.Errorf("%s: got %v after %d requests", test.name, err, proxy.Requests())
		}
	}
}

func TestAWriteWithNoKeyIsNeverRepeated(t *testing.T) {
	api, proxy := behindProxy(t)
	request := client.KeyRequest{Project: "keys", Agent: "scout", Roles: []client.Role{client.RoleRead}}
	for name, fault := range lostReplies {
		for path, write := range map[string]func() (any, error){
			"/keys":    func() (any, error) { return api.CreateKey(t.Context(), request) },
			"/codes":   func() (any, error) { return api.CreateSignInCode(t.Context(), client.Keyring{Keys: []string{api.Key}}) },
			"/sign-in": func() (any, error) { return api.SignIn(t.Context(), client.SignInCode{Code: "spent"}) },
		} {
			must(api.GetHealth(t.Context())) // net/http repeats requests only on a connection that it has used before
			proxy.Fail(path, fault)
			_, err := write()
			if unknown, ok := errors.AsType[*client.UnknownOutcomeError](err); !ok || unknown.IdempotencyKey != "" || proxy.Requests() != 1 {
				t.Errorf("%s, %s: got %v after %d requests", path, name, err, proxy.Requests())
			}
		}
	}

	must(api.GetHealth(t.Context()))
	proxy.Fail("/keys", lossy.DropReply)
	if _, err := api.Send(t.Context(), http.MethodPost, "/v1/keys", request); err == nil || proxy.Requests() != 1 {
		t.Errorf("Send: got %v after %d requests", err, proxy.Requests())
	}
}

func TestRetryAfterIsWaitedFor(t *testing.T) {
	api, proxy := behindProxy(t)
	var paused time.Duration
	api.OnRetry = func(_ error, pause time.Duration) { paused += pause }
	// Even a write with no key may be repeated, since a 429 says that it did not happen.
	proxy.Fail("/keys", lossy.Refuse(429, "1"))
	_, err := api.CreateKey(t.Context(), client.KeyRequest{Project: "keys", Agent: "scout", Roles: []client.Role{client.RoleRead}})
	if err != nil || paused != time.Second {
		t.Errorf("got %v after pausing for %s", err, paused)
	}
}

func TestIngestAndReadsAreRepeated(t *testing.T) {
	api, proxy := behindProxy(t)
	proxy.Fail("/ingest", lossy.DropReply, lossy.CutReply)
	must(api.IngestChunks(t.Context(), client.ChunkRecord{Source: "note", SourceID: "a", Text: "The quay is long."}))
	proxy.Fail("/recall", lossy.DropReply, lossy.ReplaceReply(503))
	if hits := must(api.Search(t.Context(), client.SearchRequest{Query: "quay"})).Data.Hits; len(hits) != 1 {
		t.Errorf("got %d hits", len(hits))
	}
}

func TestAWrongAddressFailsAtOnce(t *testing.T) {
	gone := httptest.NewServer(nil)
	gone.Close()
	for _, address := range []string{gone.URL, "", "127.0.0.1:8088"} {
		api := client.New(address, "key")
		api.OnRetry = func(err error, _ time.Duration) { t.Errorf("%q was tried again after: %v", address, err) }
		_, err := api.CommitRoute(t.Context(), "route", client.CommitRequest{})
		if _, unknown := errors.AsType[*client.UnknownOutcomeError](err); err == nil || unknown {
			t.Errorf("%q: got %v", address, err)
		}
	}
}

func TestARedirectDoesNotTurnAWriteIntoARead(t *testing.T) {
	api, proxy := behindProxy(t)
	proxy.Fail("/corridors", func(w http.ResponseWriter, r *http.Request, _ func() []byte) {
		http.Redirect(w, r, r.URL.Path, http.StatusMovedPermanently)
	})
	if _, err := api.AddCorridor(t.Context(), client.CorridorRequest{}); client.ProblemOf(err).Status != http.StatusMovedPermanently {
		t.Errorf("got %v", err)
	}
}

func TestAMistakenCallFailsAtOnceAndSaysWhy(t *testing.T) {
	api, proxy := behindProxy(t)
	proxy.Fail("")
	api.OnRetry = func(err error, _ time.Duration) { t.Errorf("tried again after: %v", err) }
	for _, test := range []struct {
		api      client.Client
		id, want string
	}{
		{api, "", "the id is empty"},
		{api.WithKey("two\nlines"), "route", "Authorization header contains a line break"},
		{api.Once("two\nlines"), "route", "Idempotency-Key header contains a line break"},
	} {
		_, err := test.api.CommitRoute(t.Context(), test.id, client.CommitRequest{})
		if _, unknown := errors.AsType[*client.UnknownOutcomeError](err); err == nil || unknown || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
	if proxy.Requests() > 0 {
		t.Errorf("%d requests were sent", proxy.Requests())
	}
}

func TestKeysWorkAsTheyAreReadFromAFile(t *testing.T) {
	api, flight := newProject(t), newFlight()
	fromFile := api.WithKey(api.Key + "\r\n")
	must(fromFile.Once("flight-1\n").PlanRoute(t.Context(), flight))
	if !must(api.Once("flight-1").PlanRoute(t.Context(), flight)).IdempotentReplay {
		t.Error("the line break made another idempotency key")
	}
	for _, err := range fromFile.WatchPages(t.Context(), client.Latest) {
		if err != nil {
			t.Error(err)
		}
		break
	}
}

func TestARefusalAfterARedirectIsNotAnUnknownOutcome(t *testing.T) {
	api, proxy := behindProxy(t)
	proxy.Fail("/commit", func(w http.ResponseWriter, r *http.Request, _ func() []byte) {
		http.Redirect(w, r, r.URL.Path, http.StatusPermanentRedirect)
	})
	_, err := api.WithKey("revoked").CommitRoute(t.Context(), "route", client.CommitRequest{})
	if _, unknown := errors.AsType[*client.UnknownOutcomeError](err); unknown || client.ProblemOf(err).Code != client.CodeInvalidKey {
		t.Errorf("got %v", err)
	}
}

func TestALostReplyIsNotBlamedOnTheAddress(t *testing.T) {
	api, proxy := behindProxy(t)
	proxy.FailAlways("/plan", lossy.DropReply)
	if _, err := api.PlanRoute(t.Context(), newFlight()); err == nil || !strings.Contains(err.Error(), "no reply came") {
		t.Errorf("got %v", err)
	}
}
