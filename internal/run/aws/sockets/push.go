package sockets

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/wait"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/server/router"
	"github.com/fleetline/fleetline/internal/store/socketdb"
)

const (
	// sweepInterval is how soon a new subscription, a revoked key or a failed push is acted on.
	sweepInterval = 500 * time.Millisecond
	maxFrameBytes = 32_000
)

// Pusher sends each socket its events, at that socket's own pace. It saves the
// cursor after each page, so a consumer that takes over may repeat a page but skips none.
type Pusher struct {
	// Consumer is the name under which this process takes the feed's lease. It pushes only while it holds it.
	Consumer    string
	Store       socketdb.Store
	Ledger      *ledger.Log
	Connections Connections
	Log         *slog.Logger
}

// follower is the goroutine that serves one socket.
type follower struct {
	stop context.CancelFunc
	done chan struct{}
}

func (f follower) ended() bool {
	select {
	case <-f.done:
		return true
	default:
		return false
	}
}

// Run pushes until ctx ends.
func (p *Pusher) Run(ctx context.Context) {
	followers := map[string]follower{}
	var running sync.WaitGroup
	defer running.Wait()
	for ctx.Err() == nil {
		p.sweep(ctx, followers, &running)
		wait.For(ctx, sweepInterval)
	}
}

// sweep starts a follower for each subscribed socket in the database, and stops the others.
func (p *Pusher) sweep(ctx context.Context, followers map[string]follower, running *sync.WaitGroup) {
	// Drop finished followers before listing the sockets, so that a restarted one gets the last cursor that was saved.
	maps.DeleteFunc(followers, func(_ string, f follower) bool { return f.ended() })
	sockets, err := p.Store.ListIfLeader(ctx, p.Consumer)
	if err != nil && ctx.Err() == nil {
		// With no list, every follower is stopped below: a key may have been revoked meanwhile.
		p.Log.WarnContext(ctx, "cannot list the sockets", "error", err)
	}
	wanted := map[string]bool{}
	for _, socket := range sockets {
		unauthorized := socket.Revoked || time.Now().After(socket.ExpiresAt)
		wanted[socket.ID] = !unauthorized
		if _, served := followers[socket.ID]; served || (socket.Since == nil && !unauthorized) {
			continue
		}
		following, stop := context.WithCancel(ctx)
		done := make(chan struct{})
		followers[socket.ID] = follower{stop, done}
		running.Go(func() {
			defer close(done)
			defer stop()
			if unauthorized {
				p.disconnect(ctx, socket, fault.New(fault.Unauthenticated, "invalid_key", "the key has been revoked or has expired"))
			} else {
				p.follow(following, socket)
			}
		})
	}
	for id, follower := range followers {
		if !wanted[id] {
			follower.stop()
		}
	}
}

func (p *Pusher) follow(ctx context.Context, socket socketdb.Socket) {
	err := p.Ledger.Follow(ctx, socket.Caller, *socket.Since, func(page ledger.Page) error { return p.send(ctx, socket.ID, page) })
	switch {
	case ctx.Err() != nil:
	case errors.Is(err, errGone):
		p.remove(ctx, socket)
	case router.ProblemOf(err).Status < http.StatusInternalServerError:
		p.disconnect(ctx, socket, err)
	default:
		p.Log.WarnContext(ctx, "a push failed, and will be tried again", "socket", socket.ID, "error", err)
	}
}

// send halves a page until each part fits a frame.
func (p *Pusher) send(ctx context.Context, id string, page ledger.Page) error {
	message, err := wire.Marshal(page)
	if err != nil {
		return err
	}
	if len(message) > maxFrameBytes && len(page.Events) > 1 {
		first, rest := page.Events[:len(page.Events)/2], page.Events[len(page.Events)/2:]
		if err := p.send(ctx, id, ledger.Page{Events: first, Cursor: first[len(first)-1].Cursor}); err != nil {
			return err
		}
		return p.send(ctx, id, ledger.Page{Events: rest, Cursor: page.Cursor})
	}
	if len(message) > maxFrameBytes {
		// One event that can never be sent would stop the stream for good. /v1/events still has its facts.
		page.Events[0].Facts = wire.Raw(`{"omitted":true}`)
		if message, err = wire.Marshal(page); err != nil {
			return err
		}
	}
	if err := p.Connections.post(ctx, id, message); err != nil {
		return err
	}
	return p.Store.Advance(ctx, id, page.Cursor)
}

// disconnect tells a client why, and closes its socket.
func (p *Pusher) disconnect(ctx context.Context, socket socketdb.Socket, cause error) {
	// A client that misses this, or a socket that stays open, is sent nothing more either way.
	if problem, err := wire.Marshal(router.ProblemOf(cause)); err == nil {
		_ = p.Connections.post(ctx, socket.ID, problem)
	}
	_ = p.Connections.close(ctx, socket.ID)
	p.remove(ctx, socket)
}

func (p *Pusher) remove(ctx context.Context, socket socketdb.Socket) {
	if err := p.Store.Remove(ctx, socket.ID); err != nil {
		p.Log.WarnContext(ctx, "cannot forget a socket", "socket", socket.ID, "error", err)
	}
}
