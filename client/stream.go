package client

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/ledger"
)

const (
	maxMessageBytes = 16 << 20
	// A live stream sends something every 20 s.
	silencePatience = time.Minute
)

// Follow passes each page of events after since to receive, over one WebSocket,
// until ctx ends, receive fails or the socket closes. A refusal is a *Problem.
func (c Client) Follow(ctx context.Context, since string, receive func(ledger.Page) error) error {
	socket, err := c.dial(ctx)
	if err != nil {
		return err
	}
	defer socket.CloseNow()
	socket.SetReadLimit(maxMessageBytes)
	subscription, err := wire.Marshal(map[string]string{"since": since})
	if err != nil {
		return err
	}
	if err := socket.Write(ctx, websocket.MessageText, subscription); err != nil {
		return fmt.Errorf("subscribe: %w", err)
	}
	for {
		page, err := readPage(ctx, socket)
		if err == nil {
			err = receive(page)
		}
		if err != nil {
			return err
		}
	}
}

func (c Client) dial(ctx context.Context) (*websocket.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, silencePatience)
	defer cancel()
	health, err := Get[struct {
		Feed struct {
			StreamURL string `json:"stream_url"`
		} `json:"feed"`
	}](ctx, c, "/health")
	if err != nil {
		return nil, err
	}
	socket, response, err := websocket.Dial(ctx, cmp.Or(health.Feed.StreamURL, c.URL+"/v1/events/stream"), &websocket.DialOptions{
		HTTPClient: c.HTTP, HTTPHeader: http.Header{"Authorization": {"Bearer " + c.Key}},
	})
	if err != nil && response != nil && response.StatusCode >= http.StatusBadRequest {
		return nil, readProblem(response)
	}
	return socket, err
}

func readPage(ctx context.Context, socket *websocket.Conn) (ledger.Page, error) {
	ctx, cancel := context.WithTimeout(ctx, silencePatience)
	defer cancel()
	_, message, err := socket.Read(ctx)
	// API Gateway may answer the subscription with an empty message.
	for err == nil && len(message) == 0 {
		_, message, err = socket.Read(ctx)
	}
	if err != nil {
		return ledger.Page{}, fmt.Errorf("the event stream ended: %w", err)
	}
	decoded, err := Decode[struct {
		ledger.Page
		Status int    `json:"status"`
		Code   string `json:"code"`
		Detail string `json:"detail"`
	}](message, nil)
	if err == nil && decoded.Status != 0 {
		err = &Problem{Status: decoded.Status, Code: decoded.Code, Detail: decoded.Detail, Body: message}
	}
	return decoded.Page, err
}
