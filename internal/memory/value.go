package memory

import (
	"crypto/sha256"
	"fmt"
	"io"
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

// ValueDigest is equal for values that mean the same, and empty for a claim that is not compared.
func (s Statement) ValueDigest() []byte {
	if !s.Comparable() {
		return nil
	}
	digest, _ := digestValue(s.Value) // checkValue has found it valid
	return digest
}

// digestValue ignores the order of an object's members and the spelling of
// numbers and strings. RFC 8785 would not do: it rounds numbers to float64.
func digestValue(value wire.Raw) ([]byte, error) {
	return digestNext(jsontext.NewDecoder(strings.NewReader(string(value))))
}

func digestNext(decoder *jsontext.Decoder) ([]byte, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, fault.Field("value", "is not valid JSON")
	}
	hash := sha256.New()
	hash.Write([]byte{byte(token.Kind())})
	switch token.Kind() {
	case '0':
		hash.Write([]byte(normalNumber(token.String())))
	case '"':
		hash.Write([]byte(token.String()))
	case '[':
		err = digestElements(decoder, hash)
	case '{':
		err = digestMembers(decoder, hash)
	}
	return hash.Sum(nil), err
}

func digestElements(decoder *jsontext.Decoder, into io.Writer) error {
	for decoder.PeekKind() != ']' {
		element, err := digestNext(decoder)
		if err != nil {
			return err
		}
		_, _ = into.Write(element)
	}
	_, err := decoder.ReadToken()
	return err
}

func digestMembers(decoder *jsontext.Decoder, into io.Writer) error {
	members := map[string][]byte{}
	for decoder.PeekKind() != '}' {
		name, err := digestNext(decoder)
		if err != nil {
			return err
		}
		if members[string(name)], err = digestNext(decoder); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		_, _ = into.Write(append([]byte(name), members[name]...))
	}
	_, err := decoder.ReadToken()
	return err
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
