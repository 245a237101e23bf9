package memory

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

const maxValueBytes = 100_000

// checkValue returns value without whitespace, or nil if it is absent or null.
func checkValue(value wire.Raw) (wire.Raw, error) {
	if len(value) == 0 || value.Kind() == 'n' {
		return nil, nil
	}
	value = value.Clone()
	if err := value.Compact(); err != nil {
		return nil, fault.Field("value", "is not valid JSON")
	}
	if len(value) > maxValueBytes {
		return nil, fault.TooLong("value", len(value), maxValueBytes)
	}
	return value, wire.CheckDepth("value", value)
}

// plainValue drops a string's quotes and escapes, which are not part of what it says.
func plainValue(value wire.Raw) string {
	plain := string(value)
	if value.Kind() == '"' {
		_ = wire.Unmarshal(value, &plain)
	}
	return plain
}

// ValueDigest is equal for equal JSON values, and empty for a claim that is not compared.
func (s Statement) ValueDigest() []byte {
	if !s.Comparable() {
		return nil
	}
	return digestValue(s.Value)
}

// digestValue hashes valid JSON. It ignores the order of an object's members and the spelling
// of numbers and strings. RFC 8785 would not do: it rounds numbers to float64.
func digestValue(value wire.Raw) []byte {
	return digestNext(jsontext.NewDecoder(bytes.NewReader(value)))
}

func digestNext(decoder *jsontext.Decoder) []byte {
	token, _ := decoder.ReadToken()
	hash := sha256.New()
	hash.Write([]byte{byte(token.Kind())})
	more := func(end jsontext.Kind) bool { next := decoder.PeekKind(); return next != end && next != 0 }
	switch token.Kind() {
	case '0':
		hash.Write([]byte(normalNumber(token.String())))
	case '"':
		hash.Write([]byte(token.String()))
	case '[':
		for more(']') {
			hash.Write(digestNext(decoder))
		}
		_, _ = decoder.ReadToken()
	case '{':
		members := map[string][]byte{}
		for more('}') {
			name := string(digestNext(decoder))
			members[name] = digestNext(decoder)
		}
		for _, name := range slices.Sorted(maps.Keys(members)) {
			hash.Write(append([]byte(name), members[name]...))
		}
		_, _ = decoder.ReadToken()
	}
	return hash.Sum(nil)
}

// normalNumber spells a JSON number as its significant digits and a power of
// ten. It never expands the power, which may be astronomical.
func normalNumber(number string) string {
	unsigned, negative := strings.CutPrefix(strings.ToLower(number), "-")
	mantissa, power, _ := strings.Cut(unsigned, "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	significant := strings.TrimRight(digits, "0")
	if significant == "" {
		return "0"
	}
	exponent := big.NewInt(int64(len(digits) - len(significant) - len(fraction)))
	if written, ok := new(big.Int).SetString(power, 10); ok {
		exponent.Add(exponent, written)
	}
	return fmt.Sprintf("%t %se%s", negative, significant, exponent)
}
