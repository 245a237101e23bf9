package store

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// History is an append-only table whose rows the ledger vouches for. Each row's
// hash is sealed with the event that wrote it, and `fleetline audit` compares the two.
type History struct {
	// Table has the columns tenant and event_id, besides those listed here.
	Table string
	// Key names a row in the audit's findings. It holds ids, never users' text.
	Key     []string
	Columns []string
	// ErasedBy is the type of event after which a subject's rows may be gone.
	// Such a table needs a random salt among its Columns, or the hash that
	// outlives a row would give a short text away.
	ErasedBy string
	// Drift selects, as text, each mutable row of tenant $1 that disagrees with
	// its history. It may be empty.
	Drift string
}

// Derivation does the work of a Drift for a mutable table whose rows only Go can work out again.
type Derivation struct {
	// Table is derived From a history.
	Table, From string
	// SQL selects the rows of tenant $1, each beside the history that it follows from.
	SQL     string
	Compare func(pgx.CollectableRow) (id string, agrees bool, err error)
}

// Insert queues a row, given the values of Key and then of Columns. The same
// transaction must append the event, before or after.
func (h History) Insert(tx *Tx, tenant string, eventID uuid.UUID, values ...any) error {
	name, hash, err := h.Fingerprint(values)
	if err != nil {
		return err
	}
	if tx.rowHashes == nil {
		tx.rowHashes = map[uuid.UUID]map[string]string{}
	}
	if tx.rowHashes[eventID] == nil {
		tx.rowHashes[eventID] = map[string]string{}
	}
	tx.rowHashes[eventID][name] = hash

	arguments := append([]any{tenant, eventID}, values...)
	placeholders := make([]string, len(arguments))
	for i := range placeholders {
		placeholders[i] = "$" + strconv.Itoa(i+1)
	}
	tx.Write("INSERT INTO "+h.Table+" (tenant, event_id, "+h.ColumnList()+") VALUES ("+strings.Join(placeholders, ", ")+")",
		arguments...)
	return nil
}

// ColumnList spells Key and Columns for a statement.
func (h History) ColumnList() string { return strings.Join(slices.Concat(h.Key, h.Columns), ", ") }

// Fingerprint returns a row's name, such as claim_versions/7/2, and its hash.
// Values as they were bound and values as they are read back give the same result.
func (h History) Fingerprint(values []any) (name, hash string, err error) {
	if want := len(h.Key) + len(h.Columns); len(values) != want {
		return "", "", fmt.Errorf("a row of %s has %d values, not %d", h.Table, want, len(values))
	}
	plain := make([]any, len(values))
	for i, value := range values {
		plain[i] = asStored(value)
	}
	name = h.Table
	for _, part := range plain[:len(h.Key)] {
		name += "/" + fmt.Sprint(part)
	}
	encoded, err := wire.Marshal(plain)
	if err != nil {
		return name, "", fmt.Errorf("hash a row of %s: %w", h.Table, err)
	}
	return name, signing.SHA256(encoded), nil
}

// asStored removes what a trip through the database would change.
func asStored(value any) any {
	switch value := value.(type) {
	case time.Time:
		return value.UTC().Truncate(time.Microsecond)
	case [16]byte:
		return uuid.UUID(value)
	}
	switch reflected := reflect.ValueOf(value); reflected.Kind() {
	case reflect.Pointer:
		if reflected.IsNil() {
			return nil
		}
		return asStored(reflected.Elem().Interface())
	case reflect.Slice:
		if reflected.IsNil() {
			return nil
		}
		if reflected.Type().Elem().Kind() == reflect.Uint8 {
			// JSON may be bound as bytes and read back as text.
			return asText(reflected.Bytes())
		}
		elements := make([]any, reflected.Len())
		for i := range elements {
			elements[i] = asStored(reflected.Index(i).Interface())
		}
		return elements
	}
	return value
}

func asText(data []byte) any {
	if utf8.Valid(data) {
		return string(data)
	}
	return map[string][]byte{"bytes": data}
}
