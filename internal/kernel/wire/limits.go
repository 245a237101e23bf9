package wire

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fleetline/fleetline/internal/kernel/fault"
)

const (
	// An entry such as {} is two bytes of JSON but hundreds in memory, so a limit on bytes is not enough.
	maxListEntries     = 50_000
	maxDocumentEntries = 500_000

	// MaxDepth bounds free-form JSON. Replies nest it further, and clients' parsers have limits of their own.
	MaxDepth = 100
)

// limitEntries makes a decoder stop at the first list entry too many. What stays Raw is not counted.
func limitEntries(data []byte) json.Options {
	if bytes.Count(data, []byte(",")) < maxListEntries {
		return strict // counting would slow every ordinary request
	}
	entries := 0
	count := json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, _ any) error {
		if kind, before := decoder.StackIndex(decoder.StackDepth()); kind == '[' {
			if before >= maxListEntries {
				return fault.New(fault.Invalid, "invalid_input", "is over the limit of %d entries in one list", maxListEntries)
			}
			if entries++; entries > maxDocumentEntries {
				return fault.New(fault.Invalid, "invalid_input", "is over the limit of %d entries in all lists together", maxDocumentEntries)
			}
		}
		return errors.ErrUnsupported // which asks for the usual decoding
	})
	return json.JoinOptions(strict, json.WithUnmarshalers(count))
}

// CheckDepth refuses a value that lies inside more than MaxDepth lists and objects.
func CheckDepth(field string, value Raw) error {
	if bytes.Count(value, []byte("["))+bytes.Count(value, []byte("{")) <= MaxDepth {
		return nil
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value))
	for _, err := decoder.ReadToken(); err == nil; _, err = decoder.ReadToken() {
		if decoder.StackDepth() > MaxDepth {
			return fault.Field(field, "nests deeper than %d levels", MaxDepth)
		}
	}
	return nil
}

// MarshalWithin encodes v, unless that takes more than maxBytes. It then gives up early, and returns nil.
func MarshalWithin(v any, maxBytes int) ([]byte, error) {
	buffer := limitedBuffer{data: make([]byte, 0, min(maxBytes, 16<<10)), maxBytes: maxBytes}
	err := json.MarshalWrite(&buffer, v, output)
	if errors.Is(err, io.ErrShortWrite) {
		return nil, nil
	}
	return buffer.data, err
}

type limitedBuffer struct {
	data     []byte
	maxBytes int
}

func (b *limitedBuffer) Write(data []byte) (int, error) {
	if len(b.data)+len(data) > b.maxBytes {
		return 0, io.ErrShortWrite
	}
	b.data = append(b.data, data...)
	return len(data), nil
}
