package mcp

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// MaxFrameBytes bounds one JSON-RPC message from a client.
const MaxFrameBytes = 1 << 20

// maxFrameObjects is more than any tool's arguments hold. The SDK makes a map of each object.
const maxFrameObjects = 40_000

// A rejection answers a frame that never reached a method. The SDK would end the
// session on stdio, and answer in plain text over HTTP.
type rejection struct {
	Version string        `json:"jsonrpc"`
	ID      any           `json:"id"` // null where the frame's own cannot be read
	Error   jsonrpc.Error `json:"error"`
}

func reject(code int64, message string) *rejection {
	return &rejection{Version: "2.0", Error: jsonrpc.Error{Code: code, Message: message}}
}

func decodeFrame(frame []byte) (jsonrpc.Message, *rejection) {
	switch {
	case len(frame) > MaxFrameBytes:
		return nil, reject(jsonrpc.CodeInvalidRequest, fmt.Sprintf("the frame is over the limit of %d bytes", MaxFrameBytes))
	case !json.Valid(frame):
		return nil, reject(jsonrpc.CodeParseError, "the frame is not JSON")
	case bytes.HasPrefix(bytes.TrimSpace(frame), []byte("[")):
		return nil, reject(jsonrpc.CodeInvalidRequest, "batches are not supported; send one request in each frame")
	case hasTooManyObjects(frame):
		return nil, reject(jsonrpc.CodeInvalidRequest, fmt.Sprintf("the frame holds more than %d objects", maxFrameObjects))
	}
	var members struct{ ID, Result, Error any }
	_ = json.Unmarshal(frame, &members) // What is not an object fails below.
	message, err := jsonrpc.DecodeMessage(frame)
	_, isResponse := message.(*jsonrpc.Response)
	if err != nil || isResponse && members.Result == nil && members.Error == nil {
		refusal := reject(jsonrpc.CodeInvalidRequest, `the frame is not a JSON-RPC request: an object with "jsonrpc": "2.0" and a "method"`)
		if id, err := jsonrpc.MakeID(members.ID); err == nil {
			refusal.ID = id.Raw()
		}
		return nil, refusal
	}
	return message, nil
}

func hasTooManyObjects(frame []byte) bool {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(frame), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	objects := 0
	for token, err := decoder.ReadToken(); err == nil && objects <= maxFrameObjects; token, err = decoder.ReadToken() {
		if token.Kind() == '{' {
			objects++
		}
	}
	return objects > maxFrameObjects
}
