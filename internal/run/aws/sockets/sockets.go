// Package sockets streams events through API Gateway's WebSocket API, in the
// protocol of a server that holds its own sockets. A function records clients
// in the database, and the consumer pushes to them.
package sockets

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/server/api"
	"github.com/fleetline/fleetline/internal/server/router"
	"github.com/fleetline/fleetline/internal/store/socketdb"
)

// maxLife is just over the two hours after which API Gateway closes a socket, sometimes without a disconnect event.
const maxLife = 2*time.Hour + time.Minute

// Handler records clients as they connect, subscribe and disconnect.
type Handler struct {
	Admit func(context.Context, http.Header) (api.Admission, error)
	Store socketdb.Store
}

type (
	request = events.APIGatewayWebsocketProxyRequest
	reply   = events.APIGatewayProxyResponse
)

// Serve serves a WebSocket API's events with the handler that open returns. It never returns.
func Serve(log *slog.Logger, open func(context.Context) (Handler, error)) {
	lambda.Start(func(ctx context.Context, event request) (reply, error) {
		answer := reply{StatusCode: http.StatusOK}
		handler, err := open(ctx)
		if err == nil {
			answer.Headers, err = handler.handle(ctx, event)
		}
		log := log.With("request_id", event.RequestContext.RequestID, "route", event.RequestContext.RouteKey)
		if err == nil {
			log.InfoContext(ctx, "request", "status", answer.StatusCode)
			return answer, nil
		}
		problem := router.ProblemOf(err)
		if problem.Status >= http.StatusInternalServerError {
			// Failing the invocation is what the alarm counts.
			log.ErrorContext(ctx, "request", "status", problem.Status, "code", problem.Code, "error", err)
			return reply{}, err
		}
		log.InfoContext(ctx, "request", "status", problem.Status, "code", problem.Code)
		body, err := wire.Marshal(problem)
		return reply{StatusCode: problem.Status, Body: string(body)}, err
	})
}

func (h Handler) handle(ctx context.Context, event request) (headers map[string]string, err error) {
	id := event.RequestContext.ConnectionID
	switch event.RequestContext.EventType {
	case "CONNECT":
		return h.connect(ctx, id, event.MultiValueHeaders)
	case "DISCONNECT":
		return nil, h.Store.Remove(ctx, id)
	default:
		// Pushing waits for this message: until the handshake is over, the gateway says that the socket is gone.
		var subscription api.Subscription
		if err := wire.Decode([]byte(event.Body), &subscription); err != nil {
			return nil, err
		}
		return nil, h.Store.Subscribe(ctx, id, subscription.Since)
	}
}

func (h Handler) connect(ctx context.Context, id string, sent map[string][]string) (map[string]string, error) {
	header := http.Header{}
	for name, values := range sent {
		header[http.CanonicalHeaderKey(name)] = values
	}
	admission, err := h.Admit(ctx, header)
	if err != nil {
		return nil, err
	}
	socket := socketdb.Socket{ID: id, Caller: admission.Caller, KeyID: admission.KeyID, ExpiresAt: time.Now().Add(maxLife)}
	if admission.ExpiresAt != nil && admission.ExpiresAt.Before(socket.ExpiresAt) {
		socket.ExpiresAt = *admission.ExpiresAt
	}
	// A browser drops a socket whose subprotocol is not echoed, and other clients one that they did not offer.
	const protocolHeader = "Sec-WebSocket-Protocol"
	var headers map[string]string
	for offered := range strings.SplitSeq(strings.Join(header.Values(protocolHeader), ","), ",") {
		if strings.TrimSpace(offered) == api.StreamProtocol {
			headers = map[string]string{protocolHeader: api.StreamProtocol}
		}
	}
	return headers, h.Store.Add(ctx, socket)
}
