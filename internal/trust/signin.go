package trust

import (
	"crypto/rand"
	"crypto/subtle"
	"slices"
	"sync"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/fault"
)

const (
	// SignInLifetime is how long an unused code works.
	SignInLifetime = time.Hour
	maxSignIns     = 32
	maxKeyringKeys = 8
)

// Keyring is the keys that a browser signs in with. It opens the first.
type Keyring struct {
	Keys []string `json:"keys"`
}

// SignInCode stands for a keyring in a link, where a key would stay in the terminal and the browser's history.
type SignInCode struct {
	Code string `json:"code"`
}

// SignIns hands keys from a terminal to a browser. A code gives back only what was left
// under it, so it grants nothing that its maker did not hold.
type SignIns struct {
	Now func() time.Time

	mutex   sync.Mutex
	waiting []signIn
}

type signIn struct {
	code      string
	keyring   Keyring
	expiresAt time.Time
}

// Leave keeps a keyring under a new code. When too many are waiting, the oldest makes way.
func (s *SignIns) Leave(keyring Keyring) (SignInCode, error) {
	if len(keyring.Keys) == 0 || len(keyring.Keys) > maxKeyringKeys {
		return SignInCode{}, fault.Field("keys", "must have from 1 to %d keys", maxKeyringKeys)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.waiting) == maxSignIns {
		s.waiting = slices.Delete(s.waiting, 0, 1)
	}
	code := rand.Text()
	s.waiting = append(s.waiting, signIn{code, keyring, s.Now().Add(SignInLifetime)})
	return SignInCode{code}, nil
}

// Collect returns a code's keyring, once.
func (s *SignIns) Collect(given SignInCode) (Keyring, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	i := slices.IndexFunc(s.waiting, func(waiting signIn) bool {
		return subtle.ConstantTimeCompare([]byte(waiting.code), []byte(given.Code)) == 1 && s.Now().Before(waiting.expiresAt)
	})
	if i < 0 {
		return Keyring{}, fault.New(fault.Unauthenticated, "spent_code",
			"this sign-in link has been used or has expired; `fleetline sign-in` prints a new one")
	}
	keyring := s.waiting[i].keyring
	s.waiting = slices.Delete(s.waiting, i, i+1)
	return keyring, nil
}
