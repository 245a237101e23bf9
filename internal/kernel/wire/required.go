package wire

import "github.com/fleetline/fleetline/internal/kernel/fault"

// DecodeRequiring is Decode for an object whose named members must be present and not null. It is
// for the decoders of types in which a forgotten number must not pass for zero.
func DecodeRequiring(data []byte, into any, names ...string) error {
	var members map[string]Raw
	if err := Unmarshal(data, &members); err != nil {
		return fault.New(fault.Invalid, "invalid_input", "must be an object")
	}
	for _, name := range names {
		if value := members[name]; value == nil || value.Kind() == 'n' {
			return fault.Field(name, "is required")
		}
	}
	return Decode(data, into)
}
