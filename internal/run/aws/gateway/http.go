// Package gateway puts Fleetline behind API Gateway: it turns HTTP API and
// WebSocket API events into ordinary calls, and pushes to WebSocket clients.
package gateway

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/server/router"
)

const (
	// maxReplyBytes fits Lambda's 6 MB once it is in base64, with room for headers.
	maxReplyBytes = 4<<20 + 400<<10
	// replyTime is reserved at the end of Lambda's time limit, so that a slow request ends in a problem and not in a killed function.
	replyTime = time.Second
)

// ServeHTTP serves an HTTP API's events with handler. It never returns.
func ServeHTTP(handler http.Handler) {
	lambda.Start(func(ctx context.Context, event events.APIGatewayV2HTTPRequest) (events.APIGatewayV2HTTPResponse, error) {
		deadline, _ := ctx.Deadline() // Lambda always sets one
		ctx, cancel := context.WithDeadline(ctx, deadline.Add(-replyTime))
		defer cancel()
		return exchange(ctx, handler, event), nil
	})
}

func exchange(ctx context.Context, handler http.Handler, event events.APIGatewayV2HTTPRequest) events.APIGatewayV2HTTPResponse {
	newReply := func() *httptest.ResponseRecorder {
		reply := httptest.NewRecorder()
		// The gateway's access log has the same id.
		reply.Header().Set(router.RequestIDHeader, event.RequestContext.RequestID)
		return reply
	}
	reply := newReply()
	if request, err := requestOf(ctx, event); err != nil {
		router.Refuse(reply, fault.New(fault.Malformed, "malformed_request", "the request cannot be read: %v", err))
	} else {
		handler.ServeHTTP(reply, request)
	}
	if size := reply.Body.Len(); size > maxReplyBytes {
		reply = newReply()
		router.Refuse(reply, fault.New(fault.TooLarge, "reply_too_large",
			"the reply has %d bytes and a function can return %d; ask for less at a time", size, maxReplyBytes))
	}
	return responseOf(reply)
}

func requestOf(ctx context.Context, event events.APIGatewayV2HTTPRequest) (*http.Request, error) {
	body := []byte(event.Body)
	if event.IsBase64Encoded {
		var err error
		if body, err = base64.StdEncoding.DecodeString(event.Body); err != nil {
			return nil, fmt.Errorf("its body: %w", err)
		}
	}
	// The parsed parameters join repeated keys with commas, so the raw ones are used.
	target := &url.URL{Path: event.RawPath, RawQuery: event.RawQueryString}
	if unescaped, err := url.PathUnescape(event.RawPath); err == nil {
		target.Path, target.RawPath = unescaped, event.RawPath
	}
	request, err := http.NewRequestWithContext(ctx, event.RequestContext.HTTP.Method, "/", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.URL, request.RequestURI = target, target.RequestURI()
	request.Host = event.RequestContext.DomainName
	request.RemoteAddr = net.JoinHostPort(event.RequestContext.HTTP.SourceIP, "0")
	for name, value := range event.Headers {
		request.Header.Set(name, value)
	}
	if len(event.Cookies) > 0 {
		request.Header.Set("Cookie", strings.Join(event.Cookies, "; "))
	}
	return request, nil
}

func responseOf(reply *httptest.ResponseRecorder) events.APIGatewayV2HTTPResponse {
	// Base64 carries any bytes, and its size is known beforehand, unlike that of escaped text.
	response := events.APIGatewayV2HTTPResponse{
		StatusCode: reply.Code, Headers: map[string]string{},
		Body: base64.StdEncoding.EncodeToString(reply.Body.Bytes()), IsBase64Encoded: true,
	}
	for name, values := range reply.Result().Header {
		if name == "Set-Cookie" {
			response.Cookies = values
		} else {
			response.Headers[name] = strings.Join(values, ", ")
		}
	}
	return response
}
