package mcp

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fleetline/fleetline/internal/client"
)

// Handler serves stateless Streamable HTTP to the holder of api's key.
// Every answer is one JSON document, which API Gateway can carry.
func Handler(api client.Client) http.Handler {
	server := newServer(func() (client.Client, error) { return api, nil })
	streamable := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server },
		&sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true, PropagateRequestCancellation: true})

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A body that ends early is not JSON, and is refused as such.
		frame, _ := io.ReadAll(io.LimitReader(r.Body, MaxFrameBytes+1))
		if _, refusal := decodeFrame(frame); refusal != nil {
			status := http.StatusBadRequest
			if len(frame) > MaxFrameBytes {
				status = http.StatusRequestEntityTooLarge
			}
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(refusal) // A client that has gone away cannot be told so.
			return
		}
		r = r.Clone(r.Context())
		r.Body = io.NopCloser(bytes.NewReader(frame))
		// The SDK insists that clients accept event streams, although none is ever sent.
		r.Header.Set("Accept", "application/json, text/event-stream")
		streamable.ServeHTTP(w, r)
	})
}
