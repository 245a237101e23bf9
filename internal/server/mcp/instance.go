package mcp

import (
	"context"
	"errors"
	"sync"
	"syscall"

	"github.com/fleetline/fleetline/client"
)

// A Connector finds the instance to use, starting it if need be.
type Connector func() (client.Client, error)

// instance is the API behind the tools. An MCP session can last for days, and outlive a restart on another port.
type instance struct {
	connect Connector

	mu     sync.Mutex
	cached *client.Client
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
		i.cached = nil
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
		api, err = i.client()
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

func (i *instance) client() (client.Client, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.cached == nil {
		api, err := i.connect()
		if err != nil {
			return api, err
		}
		i.cached = &api
	}
	return *i.cached, nil
}
