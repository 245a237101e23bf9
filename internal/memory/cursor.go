package memory

import (
	"encoding/base64"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// A cursor is a place in a list, as URL-safe JSON. It carries no scope, so a
// forged one reaches only what its sender could read anyway.

func encodeCursor(place any) string {
	encoded, _ := wire.Marshal(place) // ids and stored times always encode
	return base64.RawURLEncoding.EncodeToString(encoded)
}

// decodeCursor returns nil for the start of the list.
func decodeCursor[T any](cursor string) (*T, error) {
	if cursor == "" {
		return nil, nil
	}
	var place T
	encoded, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || wire.Decode(encoded, &place) != nil {
		return nil, fault.Field("cursor", "is not one that this list returned")
	}
	return &place, nil
}

// page cuts a list that was read with one item to spare, and returns a cursor if there are more.
func page[T any](items []T, limit int, placeOf func(T) any) (_ []T, cursor string) {
	if len(items) <= limit {
		return append([]T{}, items...), ""
	}
	return items[:limit], encodeCursor(placeOf(items[limit-1]))
}
