// Package client calls Fleetline's HTTP API, for the CLI, the demo and tests.
package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/google/uuid"

	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// Client calls one instance with one key.
type Client struct {
	URL  string
	Key  string
	HTTP *http.Client
	// idempotencyKey replaces the random one that each POST would get.
	idempotencyKey string
}

// New returns a client of the instance at url.
func New(url, key string) Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 64
	return Client{URL: strings.TrimRight(url, "/"), Key: key, HTTP: &http.Client{Transport: transport}}
}

// InProcess returns a client that calls handler directly, with no network.
func InProcess(handler http.Handler, key string) Client {
	return Client{URL: "http://localhost", Key: key, HTTP: &http.Client{Transport: direct{handler}}}
}

type direct struct{ handler http.Handler }

func (d direct) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Body = cmp.Or[io.ReadCloser](request.Body, http.NoBody)
	recorder := httptest.NewRecorder()
	d.handler.ServeHTTP(recorder, request)
	return recorder.Result(), nil
}

// WithKey returns a client of the same instance with another key.
func (c Client) WithKey(key string) Client {
	c.Key = key
	return c
}

// Once returns a client whose POST can be repeated and happens once.
func (c Client) Once(idempotencyKey string) Client {
	c.idempotencyKey = idempotencyKey
	return c
}

// File is a request body that is sent as it is.
type File struct {
	MediaType string
	Content   []byte
}

// Get returns the decoded reply to a GET.
func Get[Out any](ctx context.Context, c Client, path string) (Out, error) {
	return Decode[Out](c.Send(ctx, http.MethodGet, path, nil))
}

// Post returns the decoded reply to a POST.
func Post[Out any](ctx context.Context, c Client, path string, body any) (Out, error) {
	return Decode[Out](c.Send(ctx, http.MethodPost, path, body))
}

// Decode decodes what Send returned.
func Decode[Out any](reply []byte, err error) (Out, error) {
	var decoded Out
	if err != nil {
		return decoded, err
	}
	if err := wire.Unmarshal(reply, &decoded); err != nil {
		return decoded, fmt.Errorf("the server's reply is not what Fleetline sends: %w", err)
	}
	return decoded, nil
}

// Send makes a request and returns the reply's bytes. The body is nil, a File,
// or a value to send as JSON. A reply that is not a success is a *Problem.
func (c Client) Send(ctx context.Context, method, path string, body any) ([]byte, error) {
	response, err := c.Open(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

// Open is Send for a reply that the caller streams, and must close.
func (c Client) Open(ctx context.Context, method, path string, body any) (*http.Response, error) {
	file, isFile := body.(File)
	if !isFile && body != nil {
		encoded, err := wire.Marshal(body)
		if err != nil {
			return nil, fmt.Errorf("encode the request: %w", err)
		}
		file = File{"application/json", encoded}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.URL+path, bytes.NewReader(file.Content))
	if err != nil {
		return nil, err
	}
	if body != nil {
		request.Header.Set("Content-Type", file.MediaType)
	}
	if c.Key != "" {
		request.Header.Set("Authorization", "Bearer "+c.Key)
	}
	if method != http.MethodGet {
		request.Header.Set("Idempotency-Key", cmp.Or(c.idempotencyKey, uuid.NewString()))
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Fleetline at %s; check that it is running and that the URL is right: %w",
			c.URL, cmp.Or(errors.Unwrap(err), err))
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		return nil, readProblem(response)
	}
	return response, nil
}
