package router

import (
	"bytes"
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

func TestATenantCheckRunsForItsOwnTenantOnlyAndLeavesTheBodyReadable(t *testing.T) {
	type request struct {
		Word string `json:"word"`
	}
	var checked []string
	route := Route{
		Method: http.MethodPost, Path: "/echo",
		Handler: JSON(func(_ context.Context, _ *Call, in request) (string, error) { return in.Word, nil }),
		TenantChecks: map[string]func(context.Context, *Call) error{"watched": func(_ context.Context, c *Call) error {
			checked = append(checked, c.Caller.Tenant)
			body, err := c.Body()
			if bytes.Contains(body, []byte("refused")) {
				return fault.New(fault.Conflict, "refused", "the check refused it")
			}
			return err
		}},
	}
	rt := &Router{Log: slog.New(slog.DiscardHandler), AuthenticateKey: func(_ context.Context, key string) (scope.Caller, error) {
		return scope.Caller{Tenant: key}, nil
	}}
	for _, test := range []struct {
		tenant, word string
		status       int
	}{{"watched", "allowed", 200}, {"watched", "refused", 409}, {"other", "refused", 200}} {
		reply, post := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/echo", strings.NewReader(`{"word":"`+test.word+`"}`))
		post.Header.Set("Authorization", "Bearer "+test.tenant)
		rt.Handler([]Route{route}).ServeHTTP(reply, post)
		if reply.Code != test.status || !strings.Contains(reply.Body.String(), test.word) {
			t.Errorf("%+v got %d: %s", test, reply.Code, reply.Body)
		}
	}
	if !slices.Equal(checked, []string{"watched", "watched"}) {
		t.Errorf("the check ran for %v", checked)
	}
}
