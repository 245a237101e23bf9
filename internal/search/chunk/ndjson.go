package chunk

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// Bounds of one import.
const (
	MaxRecords     = 10_000
	MaxLineBytes   = 1 << 20
	MaxImportBytes = 64 << 20
)

// Scan yields the checked records of an NDJSON stream, and stops after the first error, which names
// its line. It leaves the bounds on the whole to the caller, who may be cutting the stream into batches.
func Scan(input io.Reader) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		lines := bufio.NewScanner(transform.NewReader(input, unicode.BOMOverride(transform.Nop)))
		lines.Buffer(nil, MaxLineBytes+len("\r\n"))
		lines.Split(SplitLines)
		firstLines := map[string]int{}
		number := 1
		// After a failed read the scanner still offers the torn line, which would hide the real cause.
		for ; lines.Scan() && lines.Err() == nil; number++ {
			if len(bytes.TrimSpace(lines.Bytes())) == 0 {
				continue
			}
			record, err := parseLine(lines.Bytes(), number, firstLines)
			if err != nil {
				yield(Record{}, atLine(number, err))
				return
			}
			if !yield(record, nil) {
				return
			}
		}
		switch err := lines.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			yield(Record{}, atLine(number, lineTooLong()))
		case err != nil:
			yield(Record{}, fault.New(fault.Malformed, "unreadable_input", "the input could not be read to its end").Because(err))
		}
	}
}

// SplitLines ends a line at LF, CRLF or CR.
func SplitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	untilLF, _, _ := bytes.Cut(data, []byte("\n"))
	if line, rest, _ := bytes.Cut(untilLF, []byte("\r")); len(rest) > 0 {
		return len(line) + 1, line, nil
	}
	return bufio.ScanLines(data, atEOF)
}

func parseLine(line []byte, number int, firstLines map[string]int) (record Record, err error) {
	if len(line) > MaxLineBytes {
		return record, lineTooLong()
	}
	if err := wire.Decode(line, &record); err != nil {
		return record, err
	}
	if err := record.Check(); err != nil {
		return record, err
	}
	id := record.ID()
	if first, repeated := firstLines[id]; repeated {
		return record, fault.New(fault.Invalid, "repeated_chunk",
			"this is the same chunk as on line %d; give it another source_id or chunk_index", first)
	}
	firstLines[id] = number
	return record, nil
}

func lineTooLong() error {
	return fault.New(fault.TooLarge, "line_too_long", "it is over the limit of %d bytes; put one record on each line", MaxLineBytes)
}

func atLine(number int, err error) error {
	cause := fault.From(err)
	return fault.New(cause.Kind, cause.Code, "line %d: %s", number, cause.Detail).With("line", number)
}
