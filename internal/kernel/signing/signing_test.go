package signing

import (
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/kernel/wire"
)

func TestCanonicalFollowsRFC8785(t *testing.T) {
	got, err := Canonical(wire.Raw(`{"b": [1.0, 1e21, 1e-7, -0.0], "\uFB33": 1, "😀": 2, "a": "<\u00e9>"}`))
	// UTF-16 order puts the emoji's surrogates before U+FB33.
	want := `{"a":"<é>","b":[1,1e+21,1e-7,0],"😀":2,"` + "\uFB33" + `":1}`
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestVerify(t *testing.T) {
	key, err := KeyFromSecret(NewSecret(), ForReceipts)
	if err != nil {
		t.Fatal(err)
	}
	keys := KeySet{Keys: []PublicKey{key.Public}}
	token, _ := key.Sign(map[string]string{"route_id": "one"})
	other, _ := key.Sign(map[string]string{"route_id": "two"})

	var claims map[string]string
	if err := keys.Verify(token, ForReceipts, &claims); err != nil || claims["route_id"] != "one" {
		t.Fatalf("got %v, %v", claims, err)
	}
	forged := other[:strings.LastIndex(other, ".")] + token[strings.LastIndex(token, "."):]
	if keys.Verify(forged, ForReceipts, &claims) == nil {
		t.Error("a signature verified for another payload")
	}
	if keys.Verify(token, ForCheckpoints, &claims) == nil {
		t.Error("a receipt key passed for a checkpoint key")
	}
}
