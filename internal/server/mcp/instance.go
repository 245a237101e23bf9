package mcp

import (
	"context"
	"errors"
	"sync"
	"syscall"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fleetline/fleetline/client"
)

// A Connector finds the instance to use, starting it if need be. It is given the
// name by which the MCP client calls itself, which may be empty.
type Connector func(clientName string) (client.Client, error)

// instance is the API behind the tools. An MCP session can last for days, and outlive a restart on another port.
type instance struct {
	connect Connector

	mu     sync.Mutex
	cached map[string]client.Client // by the MCP client's name
}

type clientNameKey struct{}

// withClientName notes who makes a request. Since revision 2026-07-28 each request says so itself, and before that the session did.
func withClientName(ctx context.Context, request sdk.Request) context.Context {
	if named, ok := request.(interface{ ClientInfo() *sdk.Implementation }); ok && named.ClientInfo() != nil {
		return context.WithValue(ctx, clientNameKey{}, named.ClientInfo().Name)
	}
	return ctx
}

// A request is what a tool call becomes.
type request struct {
	method, path   string
	body           any
	idempotencyKey string
}

// unsentError is a failure from before the request left, so nothing can have been written.
type unsentError struct{ error }

func (i *instance) send(ctx context.Context, r request) ([]byte, error) {
	reply, err := i.sendOnce(ctx, r)
	if errors.Is(err, syscall.ECONNREFUSED) {
		i.mu.Lock()
		clear(i.cached)
		i.mu.Unlock()
		reply, err = i.sendOnce(ctx, r)
	}
	return reply, err
}

func (i *instance) sendOnce(ctx context.Context, r request) ([]byte, error) {
	// A first start may install a database. It goes on when the call that caused it gives up.
	var api client.Client
	connected := make(chan error, 1)
	go func() {
		var err error
		clientName, _ := ctx.Value(clientNameKey{}).(string)
		api, err = i.client(clientName)
		connected <- err
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-connected:
		if err != nil {
			return nil, unsentError{err}
		}
		return api.Once(r.idempotencyKey).Send(ctx, r.method, r.path, r.body)
	}
}

func (i *instance) client(clientName string) (client.Client, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if api, known := i.cached[clientName]; known {
		return api, nil
	}
	api, err := i.connect(clientName)
	if err == nil {
		i.cached[clientName] = api
	}
	return api, err
}
