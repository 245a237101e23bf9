package seal

import (
	"encoding/hex"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/fleetline/fleetline/internal/kernel/fault"
)

// Hash is a node of the tree. Like every hash in the API, it is written in hex.
type Hash tlog.Hash

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// MarshalText implements encoding.TextMarshaler.
func (h Hash) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (h *Hash) UnmarshalText(text []byte) error {
	decoded, err := hex.DecodeString(string(text))
	if err != nil || len(decoded) != len(h) {
		return fault.New(fault.Invalid, "invalid_input", "must be a SHA-256 hash in hex")
	}
	*h = Hash(decoded)
	return nil
}

// Path converts a proof that package tlog made.
func Path(proof []tlog.Hash) []Hash {
	path := make([]Hash, len(proof))
	for i, node := range proof {
		path[i] = Hash(node)
	}
	return path
}

func nodes(path []Hash) []tlog.Hash {
	proof := make([]tlog.Hash, len(path))
	for i, node := range path {
		proof[i] = tlog.Hash(node)
	}
	return proof
}
