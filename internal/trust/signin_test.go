package trust_test

import (
	"slices"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/trust"
)

func TestASignInCodeWorksOnceAndNotForLong(t *testing.T) {
	now := time.Now()
	signIns := &trust.SignIns{Now: func() time.Time { return now }}
	leave := func(key string) trust.SignInCode {
		code, err := signIns.Leave(trust.Keyring{Keys: []string{key}})
		if err != nil {
			t.Fatal(err)
		}
		return code
	}
	refused := func(why string, code trust.SignInCode) {
		if keyring, err := signIns.Collect(code); !fault.Is(err, "spent_code") {
			t.Errorf("%s code gave %v, %v", why, keyring, err)
		}
	}

	first, second := leave("first"), leave("second")
	refused("an empty", trust.SignInCode{})
	if keyring, err := signIns.Collect(second); err != nil || !slices.Equal(keyring.Keys, []string{"second"}) {
		t.Errorf("got %v, %v, want the keys left under that code", keyring, err)
	}
	refused("a used", second)
	now = now.Add(trust.SignInLifetime)
	refused("an expired", first)

	oldest := leave("oldest")
	for range 100 {
		leave("newer")
	}
	refused("a crowded-out", oldest)
}
