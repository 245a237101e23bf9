package api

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

	// An unhurried upload has uploadPatience for each uploadStrideBytes.
	uploadPatience    = 30 * time.Second
	uploadStrideBytes = 1 << 20
)

func (r Route) maxBodyBytes() int64 { return cmp.Or(r.MaxBodyBytes, defaultMaxBodyBytes) }

// Body reads the whole request body, within the route's limit.
func (c *Call) Body() ([]byte, error) {
	if c.Request.ContentLength > c.maxBodyBytes {
		// It is read, though not kept, because many clients hear no answer until they have sent it.
		_, err := io.Copy(io.Discard, c.Request.Body)
		return nil, unreadable(err)
	}
	body, err := io.ReadAll(c.Request.Body)
	if err != nil {
		return nil, unreadable(err)
	}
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

// limitPatience cuts off a client that sends or reads too slowly, since others may be waiting for
// its share. Where deadlines are not supported, as on Lambda, there is no such client.
func limitPatience(route Route, w http.ResponseWriter, r *http.Request) {
	connection := http.NewResponseController(w)
	if r.ContentLength != 0 {
		_ = connection.SetReadDeadline(time.Now().Add(requestDeadline))
	}
	if route.Unhurried {
		r.Body = &pacedBody{ReadCloser: r.Body, connection: connection}
	} else {
		_ = connection.SetWriteDeadline(time.Now().Add(2 * requestDeadline))
	}
}

// pacedBody moves the read deadline on for as long as an upload keeps up its pace.
type pacedBody struct {
	io.ReadCloser
	connection *http.ResponseController
	// dueBytes must arrive before the deadline moves again.
	dueBytes int
	ended    bool
}

func (b *pacedBody) Read(buffer []byte) (int, error) {
	// After the body's end, a deadline would cancel the request's work.
	if b.dueBytes <= 0 && !b.ended {
		b.renew()
	}
	n, err := b.ReadCloser.Read(buffer)
	b.dueBytes, b.ended = b.dueBytes-n, err != nil
	return n, err
}

func (b *pacedBody) renew() {
	b.dueBytes = uploadStrideBytes
	_ = b.connection.SetReadDeadline(time.Now().Add(uploadPatience))
}
