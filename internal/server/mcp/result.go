package mcp

import (
	"encoding/json"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fleetline/fleetline/internal/kernel/truncate"
)

const (
	maxResultBytes = 768 << 10
	// frameAllowanceBytes is kept for what the SDK puts around a result.
	frameAllowanceBytes = 4 << 10
)

// boundedResult returns a reply both as text and as structured content, cut until the two fit together.
func boundedResult(reply []byte, describe func([]byte) string) (result *sdk.CallToolResult) {
	truncate.Reply(reply, func(shown []byte) bool {
		result = &sdk.CallToolResult{
			Content:           []sdk.Content{&sdk.TextContent{Text: describe(shown)}},
			StructuredContent: json.RawMessage(shown),
		}
		encoded, _ := json.Marshal(result) // The reply has been checked to be JSON.
		return len(encoded) <= maxResultBytes-frameAllowanceBytes
	})
	return result
}
