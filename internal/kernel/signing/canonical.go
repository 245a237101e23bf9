// Package signing makes hashes and signatures that a stock library can verify:
// SHA-256 over RFC 8785 JSON, and Ed25519 in compact JWS.
package signing

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// Canonical returns v, which may be wire.Raw, as RFC 8785 JSON. That form reads
// every number as a float64, so integers must stay below 2^53.
func Canonical(v any) (wire.Raw, error) {
	encoded, err := wire.Marshal(v)
	if err != nil {
		return nil, fmt.Errorf("encode for hashing: %w", err)
	}
	canonical := wire.Raw(encoded)
	if err := canonical.Canonicalize(); err != nil {
		return nil, fmt.Errorf("canonicalize: %w", err)
	}
	return canonical, nil
}

// SHA256 returns the lowercase hex digest of data.
func SHA256(data []byte) string {
	digest := sha256.Sum256(data)
	return hex.EncodeToString(digest[:])
}
