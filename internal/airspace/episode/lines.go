package episode

import (
	"bytes"
	"fmt"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// MaxLines bounds one import.
const MaxLines = 10_000

// Line is a report and its place in a file. Number is 0 for a report that came alone.
type Line struct {
	Report
	Number int `json:"-"`
}

// Blame makes a fault name the line.
func (l Line) Blame(err error) error {
	if l.Number == 0 {
		return err
	}
	blamed := *fault.From(err)
	blamed.Detail = fmt.Sprintf("line %d: %s", l.Number, blamed.Detail)
	return &blamed
}

// ReadLines reads and checks NDJSON, a report to a line.
func ReadLines(file []byte) ([]Line, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file)
	if err != nil {
		return nil, fault.New(fault.Malformed, "malformed_json", "the file is not text; save it as UTF-8").Because(err)
	}
	var lines []Line
	number := 0
	for content := range bytes.Lines(text) {
		number++
		if len(bytes.TrimSpace(content)) == 0 {
			continue
		}
		if len(lines) == MaxLines {
			return nil, fault.New(fault.TooLarge, "too_many_episodes", "the file has over %d episodes; split it", MaxLines)
		}
		line := Line{Number: number}
		if err := wire.Decode(content, &line.Report); err != nil {
			return nil, line.Blame(err)
		}
		if line.Report, err = line.Checked(); err != nil {
			return nil, line.Blame(err)
		}
		lines = append(lines, line)
	}
	if len(lines) == 0 {
		return nil, fault.Field("the file", "holds no episode; give one JSON object to a line")
	}
	return lines, nil
}
