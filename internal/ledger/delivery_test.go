package ledger_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/server/api"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
	"github.com/fleetline/fleetline/internal/trust"
)

// elsewhere makes a consumer behave as one in another process, which cannot wake this one's streams.
func elsewhere(consumer *ledger.Consumer) { consumer.Announce = func(string, int64) {} }

func TestEachReaderSeesItsOwnScope(t *testing.T) {
	t.Parallel()
	instance := apptest.Start(t)
	instance.StartFeed(t, elsewhere)
	bob, cy, foreigner, auditor := ann, ann, ann, ann
	bob.Agent = "bob"
	cy.Project = "rival"
	foreigner.Tenant = "other"
	auditor.Project, auditor.Roles = "audit", []scope.Role{scope.Read, scope.Audit}
	commit(t, instance.Database.DB, newEvent(ann, "private", event.ForAgent), newEvent(ann, "project", event.ForProject),
		newEvent(ann, "end", event.ForTenant), newEvent(foreigner, "foreign", event.ForTenant))

	for _, reader := range []struct {
		scope.Caller
		want []string
	}{
		{ann, []string{"private", "project", "end"}},
		{bob, []string{"project", "end"}},
		{cy, []string{"end"}},
		{auditor, []string{"project", "end"}},
		{foreigner, []string{"foreign"}},
	} {
		key := instance.As(t, reader.Caller)
		wantNoted(t, follow(t, key, "").until(t, reader.want[len(reader.want)-1]), reader.want...)
		events := apptest.Events(t, key)
		wantNoted(t, events, reader.want...)
		text, _ := wire.Marshal(events)
		if reader.Project == "rival" && strings.Contains(string(text), `"ops"`) {
			t.Errorf("%s of %s was told too much: %s", reader.Agent, reader.Project, text)
		}
	}

	var subjects []string
	for i, leaf := range apptest.Get[ledger.Leaves](t, instance.As(t, auditor), "/v1/ledger/entries").Leaves {
		switch {
		case leaf.Position != int64(i+1):
			t.Errorf("the auditor's entry %d has position %d", i+1, leaf.Position)
		case leaf.Entry == nil:
			subjects = append(subjects, "(hash)")
		case leaf.Entry.Type == "thing.noted":
			subjects = append(subjects, leaf.Entry.SubjectID)
		}
	}
	if got := strings.Join(subjects, " "); got != "(hash) project end" {
		t.Errorf("the auditor sees %q", got)
	}
	apptest.Refused(t, http.StatusForbidden, instance.As(t, ann), http.MethodGet, "/v1/ledger/entries", nil)
}

func TestCursors(t *testing.T) {
	t.Parallel()
	instance := apptest.Start(t)
	db, reader := instance.Database.DB, instance.As(t, ann)
	if page := apptest.Get[ledger.Page](t, reader, "/v1/events"); len(page.Events) != 0 || page.Cursor != "0" {
		t.Errorf("an empty ledger gives %+v", page)
	}
	instance.StartFeed(t)
	note(t, db, "a", "b", "c")
	instance.AwaitFeed(t)

	events := apptest.Events(t, reader)
	afterB := events[len(events)-2].Cursor
	resumed, fresh := follow(t, reader, afterB), follow(t, reader, ledger.Latest)
	note(t, db, "d")
	wantNoted(t, resumed.until(t, "d"), "c", "d")
	wantNoted(t, fresh.until(t, "d"), "d")
	wantNoted(t, apptest.Get[ledger.Page](t, reader, "/v1/events?limit=1&since="+afterB).Events, "c")

	for query, status := range map[string]int{
		"since=abc": 422, "since=-1": 422, "since=99999999999999999999": 422, "limit=0": 422, "limit=1001": 422, "since=5000": 409,
	} {
		field, _, _ := strings.Cut(query, "=")
		if problem := apptest.Refused(t, status, reader, http.MethodGet, "/v1/events?"+query, nil); !strings.Contains(problem.Detail, field) {
			t.Errorf("%s: %q does not name the field", query, problem.Detail)
		}
	}
	if problem := client.ProblemOf(reader.Follow(t.Context(), "5000", nil)); problem.Status != http.StatusConflict || problem.Code != "cursor_ahead" {
		t.Errorf("a stream from beyond the end gave %+v", problem)
	}
	apptest.Refused(t, http.StatusBadRequest, reader, http.MethodGet, api.StreamPath, nil)

	// Another ledger of the same length is what a restore leaves, once it has grown again.
	other := apptest.Start(t)
	otherReader := other.As(t, ann)
	other.StartFeed(t)
	note(t, other.Database.DB, "w", "x", "y", "z")
	other.AwaitFeed(t)
	for _, cursor := range []string{afterB, apptest.Get[ledger.Page](t, reader, "/v1/events?since=latest").Cursor} {
		apptest.Refused(t, http.StatusConflict, otherReader, http.MethodGet, "/v1/events?since="+cursor, nil)
	}
	wantNoted(t, apptest.Get[ledger.Page](t, otherReader, fmt.Sprint("/v1/events?since=", events[len(events)-2].Position)).Events, "y", "z")
}

func TestABrowserOffersItsKeyAsASubprotocol(t *testing.T) {
	t.Parallel()
	instance := apptest.Start(t)
	reader := instance.As(t, ann)
	dial := func(key string) (*websocket.Conn, *http.Response, error) {
		return websocket.Dial(t.Context(), reader.URL+api.StreamPath+"?since=0",
			&websocket.DialOptions{Subprotocols: []string{api.StreamProtocol, "bearer." + key}})
	}
	socket, response, err := dial(reader.Key)
	if err != nil {
		t.Fatal(err)
	}
	defer socket.CloseNow()
	if _, message, err := socket.Read(t.Context()); err != nil || string(message) != `{"events":[],"cursor":"0"}` {
		t.Errorf("the first message is %s (%v)", message, err)
	}
	if echoed := response.Header.Get("Sec-WebSocket-Protocol"); echoed != api.StreamProtocol {
		t.Errorf("the server chose protocol %q", echoed)
	}
	if _, response, err := dial("wrong"); err == nil || response.StatusCode != http.StatusUnauthorized {
		t.Errorf("a wrong key gave %v", err)
	}
}

func TestAStreamEndsWhenItsKeyIsRevoked(t *testing.T) {
	t.Parallel()
	instance := apptest.Start(t)
	issued := apptest.Post[trust.IssuedKey](t, instance.Admin, "/v1/keys", map[string]any{"project": "ops", "agent": "ann", "roles": ann.Roles})
	listener := follow(t, instance.Admin.WithKey(issued.Key), "")
	admin := apptest.Get[scope.Caller](t, instance.Admin, "/v1/me")
	if _, err := instance.Services.Keys.Revoke(t.Context(), admin, issued.ID); err != nil {
		t.Fatal(err)
	}
	apptest.Eventually(t, "the stream to end", func() bool { return len(listener.ended) > 0 })
	if err := <-listener.ended; client.ProblemOf(err).Status != http.StatusUnauthorized {
		t.Errorf("the stream ended with %v", err)
	}
}

func TestASlowClientIsDroppedAndHoldsUpNobody(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for a client to time out")
	}
	t.Parallel()
	instance := apptest.Start(t)
	db, reader := instance.Database.DB, instance.As(t, ann)
	instance.StartFeed(t)
	slow, _, err := websocket.Dial(t.Context(), reader.URL+api.StreamPath+"?since=0",
		&websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + reader.Key}}})
	if err != nil {
		t.Fatal(err)
	}
	defer slow.CloseNow()
	// Enough to fill the sockets' buffers, since the client never reads.
	for range 12 {
		large := newEvent(ann, "large", event.ForProject)
		large.Facts = map[string]any{"filler": strings.Repeat("x", 1<<20)}
		commit(t, db, large)
	}
	instance.AwaitFeed(t)
	prompt := follow(t, reader, ledger.Latest)
	note(t, db, "next")
	wantNoted(t, prompt.until(t, "next"), "next")

	apptest.Eventually(t, "the server to hang up", func() bool {
		err := slow.Write(t.Context(), websocket.MessageText, []byte("{}"))
		return err != nil && !errors.Is(err, context.Canceled)
	})
}

func TestAStreamSkipsNothingAfterTheDatabaseIsRestoredUnderItsServer(t *testing.T) {
	t.Parallel()
	instance := apptest.Start(t)
	db, admin, reader := instance.Database.DB, instance.Database.Admin(t), instance.As(t, ann)
	feed := instance.StartFeed(t)
	noteAtOnce(t, db, ann, 20)
	note(t, db, "lost with the restore")
	earlier := follow(t, reader, "")
	earlier.until(t, "lost with the restore")
	feed.Stop()

	dbtest.Exec(t, admin, `TRUNCATE outbox, outbox_pending, ledger_entries, ledger_checkpoints, ledger_heads`)
	apptest.Eventually(t, "the earlier stream to end", func() bool { return len(earlier.ended) > 0 })
	if err := <-earlier.ended; client.ProblemOf(err).Code != "cursor_ahead" {
		t.Errorf("a stream from before the restore ended with %v", err)
	}
	later := follow(t, reader, "")
	instance.StartFeed(t)
	note(t, db, "first", "second")
	wantNoted(t, later.until(t, "second"), "first", "second")
}
