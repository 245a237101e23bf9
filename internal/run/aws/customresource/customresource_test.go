package customresource

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/cfn"
)

var quiet = slog.New(slog.DiscardHandler)

func replyTo(ctx context.Context, t *testing.T, event cfn.Event, step Step) (reply cfn.Response) {
	t.Helper()
	bodies := make(chan []byte, 1)
	bucket := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- body
	}))
	defer bucket.Close()
	event.ResponseURL, event.LogicalResourceID = bucket.URL, "Schema"
	if _, err := handle(ctx, quiet, step, event); err != nil {
		t.Fatal(err)
	}
	body := <-bodies
	if err := json.Unmarshal(body, &reply); err != nil || len(body) > 4096 {
		t.Fatalf("a reply of %d bytes: %v", len(body), err)
	}
	return reply
}

func TestCreateAndUpdateRunUnderOneIDAndDeleteDoesNothing(t *testing.T) {
	runs := 0
	count := func(context.Context) error { runs++; return nil }
	id := replyTo(t.Context(), t, cfn.Event{RequestType: cfn.RequestCreate}, count).PhysicalResourceID
	for _, request := range []cfn.RequestType{cfn.RequestUpdate, cfn.RequestDelete} {
		reply := replyTo(t.Context(), t, cfn.Event{RequestType: request, PhysicalResourceID: id}, count)
		if reply.Status != cfn.StatusSuccess || reply.PhysicalResourceID != id || id == "" || runs != 2 {
			t.Errorf("%s: %+v after %d runs", request, reply, runs)
		}
	}
}

func TestEveryFailureIsAnswered(t *testing.T) {
	for reason, step := range map[string]Step{
		"no table":          func(context.Context) error { return errors.New("no table" + strings.Repeat("<é", 5000)) },
		"panic: boom":       func(context.Context) error { panic("boom") },
		"deadline exceeded": func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() },
	} {
		ctx, cancel := context.WithTimeout(t.Context(), replyTime+time.Millisecond)
		reply := replyTo(ctx, t, cfn.Event{RequestType: cfn.RequestCreate}, step)
		if reply.Status != cfn.StatusFailed || !strings.Contains(reply.Reason, reason) || ctx.Err() != nil {
			t.Errorf("%s: %+v, with the function's own time %v", reason, reply, ctx.Err())
		}
		cancel()
	}
}

func TestInvocationByHandReturnsTheError(t *testing.T) {
	failure := errors.New("no database")
	if _, err := handle(t.Context(), quiet, func(context.Context) error { return failure }, cfn.Event{}); !errors.Is(err, failure) {
		t.Fatalf("got %v", err)
	}
}
