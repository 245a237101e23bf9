package signing

import (
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/go-jose/go-jose/v4"

	"github.com/fleetline/fleetline/internal/kernel/wire"
)

const minSecretLength = 32

// Purpose says what a key may sign.
type Purpose string

// Only the feed consumer holds the checkpoint key, so a server that signs
// receipts cannot also rewrite the ledger that seals them.
const (
	ForReceipts    Purpose = "receipt"
	ForCheckpoints Purpose = "checkpoint"
	ForRulebooks   Purpose = "rulebook" // held by people, never by a server
)

// PublicKey is an Ed25519 JSON Web Key.
type PublicKey struct {
	KeyType   string  `json:"kty"`
	Curve     string  `json:"crv"`
	Algorithm string  `json:"alg"`
	Use       string  `json:"use"`
	ID        string  `json:"kid"`
	X         string  `json:"x"`
	Purpose   Purpose `json:"purpose"`
}

// NewPublicKey describes a key, named by its RFC 7638 thumbprint.
func NewPublicKey(public ed25519.PublicKey, purpose Purpose) (PublicKey, error) {
	thumbprint, err := (&jose.JSONWebKey{Key: public}).Thumbprint(crypto.SHA256)
	if err != nil {
		return PublicKey{}, fmt.Errorf("name the key: %w", err)
	}
	encode := base64.RawURLEncoding.EncodeToString
	return PublicKey{
		KeyType: "OKP", Curve: "Ed25519", Algorithm: string(jose.EdDSA), Use: "sig",
		ID: encode(thumbprint), X: encode(public), Purpose: purpose,
	}, nil
}

// Bytes returns the key itself.
func (k PublicKey) Bytes() (ed25519.PublicKey, error) {
	public, err := base64.RawURLEncoding.DecodeString(k.X)
	if err != nil || len(public) != ed25519.PublicKeySize {
		return nil, fmt.Errorf("key %q is not an Ed25519 public key", k.ID)
	}
	return public, nil
}

// Key signs for one purpose.
type Key struct {
	Public PublicKey
	signer jose.Signer
	// successor signs in this key's place, once it has been rotated out.
	successor atomic.Pointer[Key]
}

// HandOver has next make all later signatures. Publish next first.
func (k *Key) HandOver(next *Key) { k.successor.Store(next) }

// NewSecret returns a random secret for KeyFromSecret.
func NewSecret() string { return rand.Text() + rand.Text() }

// KeyFromSecret derives a key from random text, the form that a file and
// Secrets Manager's generator have in common.
func KeyFromSecret(secret string, purpose Purpose) (*Key, error) {
	secret = strings.TrimSpace(secret)
	if len(secret) < minSecretLength {
		return nil, fmt.Errorf("the %s signing secret needs at least %d random characters", purpose, minSecretLength)
	}
	seed := sha256.Sum256([]byte(secret))
	private := ed25519.NewKeyFromSeed(seed[:])
	public, err := NewPublicKey(ed25519.PublicKey(private[ed25519.SeedSize:]), purpose)
	if err != nil {
		return nil, err
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: private},
		new(jose.SignerOptions).WithHeader("kid", public.ID))
	if err != nil {
		return nil, fmt.Errorf("prepare the signer: %w", err)
	}
	return &Key{Public: public, signer: signer}, nil
}

// Sign returns claims as a compact JWS.
func (k *Key) Sign(claims any) (string, error) {
	if next := k.successor.Load(); next != nil {
		return next.Sign(claims)
	}
	payload, err := wire.Marshal(claims)
	if err != nil {
		return "", fmt.Errorf("encode the claims: %w", err)
	}
	signed, err := k.signer.Sign(payload)
	if err != nil {
		return "", fmt.Errorf("sign: %w", err)
	}
	return signed.CompactSerialize()
}

// KeySet is a JWKS document. It keeps retired keys, so old signatures verify.
type KeySet struct {
	Keys    []PublicKey `json:"keys"`
	Revoked []string    `json:"revoked,omitempty" doc:"The ids of receipt keys that have leaked. They are not among the keys."`
}

// Verify checks that a key of the given purpose signed token, and decodes the
// token's payload into claims.
func (s KeySet) Verify(token string, purpose Purpose, claims any) error {
	signed, err := jose.ParseSignedCompact(token, []jose.SignatureAlgorithm{jose.EdDSA})
	if err != nil {
		return fmt.Errorf("the token is not a compact EdDSA JWS: %w", err)
	}
	keyID := signed.Signatures[0].Header.KeyID
	for _, key := range s.Keys {
		// Tools that rewrite a key set drop members they do not know, purpose among them.
		if key.ID != keyID || (key.Purpose != "" && key.Purpose != purpose) {
			continue
		}
		public, err := key.Bytes()
		if err != nil {
			return err
		}
		payload, err := signed.Verify(public)
		if err != nil {
			return fmt.Errorf("the signature does not match key %q", keyID)
		}
		return wire.Unmarshal(payload, claims)
	}
	if slices.Contains(s.Revoked, keyID) {
		return fmt.Errorf("key %q has been revoked, so what it signed proves nothing", keyID)
	}
	return fmt.Errorf("the key set has no %s key %q", purpose, keyID)
}
