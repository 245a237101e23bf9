package memory

import (
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

const maxID = 1<<53 - 1

// ID names a claim or a conflict in its project. Zero means none, and is null in JSON.
type ID int64

// newID draws nine digits. A sequence would be a hot row, would tell one tenant
// how much another writes, and could not keep ids through an import. The
// database refuses the rare repeat, and the transaction then runs again.
func newID() ID { return 100_000_000 + rand.N[ID](900_000_000) }

// ParseID reads the id given in field.
func ParseID(field, text string) (ID, error) {
	number, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil || number < 1 || number > maxID {
		return 0, fault.Field(field, "must be a whole number from 1 to 2^53-1")
	}
	return ID(number), nil
}

func (id ID) String() string { return strconv.FormatInt(int64(id), 10) }

// MarshalJSON writes a number, or null for none.
func (id ID) MarshalJSON() ([]byte, error) {
	if id == 0 {
		return []byte("null"), nil
	}
	return []byte(id.String()), nil
}

// UnmarshalJSON reads a number or a string of digits.
func (id *ID) UnmarshalJSON(data []byte) (err error) {
	if string(data) == "null" {
		*id = 0
		return nil
	}
	if *id, err = ParseID("", strings.Trim(string(data), `"`)); err != nil {
		return fault.New(fault.Invalid, "invalid_input", "must be a whole number from 1 to 2^53-1")
	}
	return nil
}

// Ref is the id of a chunk, a claim or a conflict, given as a string or a number.
type Ref string

// UnmarshalJSON keeps a number's digits as text.
func (r *Ref) UnmarshalJSON(data []byte) error {
	switch wire.Raw(data).Kind() {
	case '0':
		*r = Ref(data)
		return nil
	case '"', 'n':
		return wire.Unmarshal(data, (*string)(r))
	}
	return fault.New(fault.Invalid, "invalid_input", "must be a string or a number")
}

// Optional is text that is null in JSON while it is empty.
type Optional string

// MarshalJSON writes a string, or null for none.
func (o Optional) MarshalJSON() ([]byte, error) {
	if o == "" {
		return []byte("null"), nil
	}
	return wire.Marshal(string(o))
}
