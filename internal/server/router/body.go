package router

// This file bounds the size of one request body, and the time that it takes.

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/fault"
)

const (
	defaultMaxBodyBytes = 1 << 20

	// An upload to a LongRunning route must deliver uploadStepBytes in every uploadStepTimeout.
	uploadStepTimeout = 30 * time.Second
	uploadStepBytes   = 1 << 20
)

func (r Route) maxBodyBytes() int64 { return cmp.Or(r.MaxBodyBytes, defaultMaxBodyBytes) }

// Body reads the whole request body, within the route's limit. It may be called more than once.
func (c *Call) Body() ([]byte, error) {
	if c.body != nil {
		return c.body, nil
	}
	if c.Request.ContentLength > c.maxBodyBytes {
		// Many clients read no reply until they have sent the body, so read it up to the limit before refusing.
		_, err := io.Copy(io.Discard, c.Request.Body)
		return nil, unreadable(err)
	}
	body, err := io.ReadAll(c.Request.Body)
	if err != nil {
		return nil, unreadable(err)
	}
	c.body = body
	return body, nil
}

func unreadable(err error) error {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return err
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return fault.New(fault.Malformed, "unreadable_body", "the request body came too slowly").Because(err)
	}
	return fault.New(fault.Malformed, "unreadable_body", "the request body ended early").Because(err)
}

// setDeadlines disconnects a client that sends or reads too slowly, since other requests may be waiting
// for the memory that it has reserved. Lambda supports no deadlines and needs none: it buffers both bodies.
func setDeadlines(route Route, w http.ResponseWriter, r *http.Request) {
	connection := http.NewResponseController(w)
	if r.ContentLength != 0 {
		_ = connection.SetReadDeadline(time.Now().Add(requestTimeout))
	}
	if route.LongRunning {
		r.Body = &pacedBody{ReadCloser: r.Body, connection: connection}
	} else {
		_ = connection.SetWriteDeadline(time.Now().Add(2 * requestTimeout))
	}
}

// pacedBody extends the read deadline for as long as an upload keeps making progress.
type pacedBody struct {
	io.ReadCloser
	connection *http.ResponseController
	// dueBytes must arrive before the deadline moves again.
	dueBytes int
	ended    bool
}

func (b *pacedBody) Read(buffer []byte) (int, error) {
	// Once the body has ended, net/http would cancel the request when a read deadline passed, so set no more.
	if b.dueBytes <= 0 && !b.ended {
		b.renew()
	}
	n, err := b.ReadCloser.Read(buffer)
	b.dueBytes, b.ended = b.dueBytes-n, err != nil
	return n, err
}

func (b *pacedBody) renew() {
	b.dueBytes = uploadStepBytes
	_ = b.connection.SetReadDeadline(time.Now().Add(uploadStepTimeout))
}
