package once

import (
	"encoding/hex"
	"testing"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

func digestsOf(t *testing.T, agent string, sent, understood any) Digests {
	t.Helper()
	request, err := NewRequest(scope.Caller{Tenant: "t", Project: "p", Agent: agent}, "key", "op", sent)
	if err == nil {
		request, err = request.WithDefaults(understood)
	}
	if err != nil {
		t.Fatal(err)
	}
	return request.Digests
}

func TestWhichRequestsAreTheSame(t *testing.T) {
	type before struct {
		Name  string `json:"name"`
		Slack int64  `json:"slack"`
	}
	type after struct {
		Priority int    `json:"priority"`
		SlackS   int64  `json:"slack"`
		Label    string `json:"name"`
	}
	stored := digestsOf(t, "ann", before{Name: "a"}, before{Name: "a", Slack: 1})
	for _, c := range []struct {
		name, agent      string
		sent, understood any
		same             bool
	}{
		{"the default spelled out", "ann", before{"a", 1}, before{"a", 1}, true},
		{"a changed default", "ann", before{Name: "a"}, before{"a", 5}, true},
		{"fields renamed, moved and added", "ann", after{Label: "a"}, after{3, 5, "a"}, true},
		{"the new default spelled out", "ann", before{"a", 5}, before{"a", 5}, false},
		{"the new field given", "ann", after{Priority: 4, Label: "a"}, after{4, 1, "a"}, false},
		{"another value", "ann", before{Name: "b"}, before{"b", 1}, false},
		{"another agent", "bob", before{Name: "a"}, before{"a", 1}, false},
	} {
		if got := stored.Match(digestsOf(t, c.agent, c.sent, c.understood)); got != c.same {
			t.Errorf("%s: the same is %v, want %v", c.name, got, c.same)
		}
	}
	large, next := wire.Raw(`9007199254740992`), wire.Raw(`9007199254740993`)
	if digestsOf(t, "ann", large, large).Match(digestsOf(t, "ann", next, next)) {
		t.Error("two large integers are the same")
	}
}

// Digests are stored for good, so the way that they are computed may never change.
func TestTheDigestIsPinned(t *testing.T) {
	// printf '1:p3:ann2:op{"a":{"x":1.50,"y":"é"},"b":2}' | sha256sum
	const want = "e587b7f769b609c8eadfb4a9eb433e9040883f95dcfb77768c3813cc59cf1242"
	input := wire.Raw(`{"b": 2, "a": {"y": "\u00e9", "x": 1.50}}`)
	if got := hex.EncodeToString(digestsOf(t, "ann", input, input).AsSent); got != want {
		t.Errorf("the digest is %s, want %s", got, want)
	}
}
