package memory

import (
	"github.com/fleetline/fleetline/internal/kernel/truncate"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// maxResultBytes leaves room for a headline within the 768 KiB of an MCP result.
const maxResultBytes = 700 << 10

// items counts the entries of whichever list the data holds.
func (d Data) items() int { return len(d.Hits) + len(d.Claims) + len(d.Conflicts) + len(d.Events) }

// truncated returns the result, with its long texts and lists cut if it is too large.
func (r Result) truncated() (short Result, err error) {
	if encoded, err := wire.MarshalWithin(r, maxResultBytes); encoded != nil {
		return r, err
	}
	whole, err := wire.Marshal(r)
	if err != nil {
		return Result{}, err
	}
	err = wire.Unmarshal(truncate.Reply(whole, func(reply []byte) bool { return len(reply) <= maxResultBytes }), &short)
	return short, err
}
