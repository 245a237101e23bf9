package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// File is a request body that is sent as it is.
type File struct {
	MediaType string
	Content   []byte
}

// Send makes any request, and returns the reply's bytes. The path includes any query. The body is nil,
// a [File], or a value to send as JSON. A reply that is not a success is a [*Problem].
//
// Unlike the typed methods it does not retry, because it cannot know whether that is safe.
func (c Client) Send(ctx context.Context, method, path string, body any) ([]byte, error) {
	response, err := c.Open(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	return readBody(response)
}

// Open is [Client.Send] for a reply that the caller streams, and must close.
func (c Client) Open(ctx context.Context, method, path string, body any) (*http.Response, error) {
	file, err := encodeBody(body)
	if err != nil {
		return nil, err
	}
	request, err := c.newRequest(ctx, method, path, file)
	if err != nil {
		return nil, err
	}
	if method != http.MethodGet {
		request.Header.Set(idempotencyHeader, c.keyForWrite(""))
		// net/http sends a request with that header again if its connection fails, provided
		// that it can rewind the body. This route may be one that ignores the header.
		if c.idempotencyKey == "" {
			request.GetBody = nil
		}
	}
	return c.roundTrip(request)
}

// Get is [Client.Send] for a GET, with the reply decoded.
func Get[Reply any](ctx context.Context, c Client, path string) (Reply, error) {
	return Decode[Reply](c.Send(ctx, http.MethodGet, path, nil))
}

// Post is [Client.Send] for a POST, with the reply decoded.
func Post[Reply any](ctx context.Context, c Client, path string, body any) (Reply, error) {
	return Decode[Reply](c.Send(ctx, http.MethodPost, path, body))
}

// Decode decodes what [Client.Send] returned. It ignores fields that Reply does not have.
func Decode[Reply any](reply []byte, err error) (Reply, error) {
	var decoded Reply
	if err != nil {
		return decoded, err
	}
	if err := json.Unmarshal(reply, &decoded); err != nil {
		return decoded, fmt.Errorf("the server's reply is not what Fleetline sends: %w", err)
	}
	return decoded, nil
}

const idempotencyHeader = "Idempotency-Key"

// keyForWrite prefers a key from the request itself, then one from Once, and otherwise makes one.
func (c Client) keyForWrite(inRequest string) string {
	return cmp.Or(inRequest, c.idempotencyKey, rand.Text())
}

func marshal(value any) ([]byte, error) {
	encoded, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, fmt.Errorf("encode the request: %w", err)
	}
	return encoded, nil
}

func encodeBody(body any) (File, error) {
	if file, isFile := body.(File); isFile || body == nil {
		return file, nil
	}
	encoded, err := marshal(body)
	return File{"application/json", encoded}, err
}

func (c Client) newRequest(ctx context.Context, method, path string, body File) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.URL+path, bytes.NewReader(body.Content))
	if err != nil {
		return nil, err
	}
	if body.MediaType != "" {
		request.Header.Set("Content-Type", body.MediaType)
	}
	if c.Key != "" {
		request.Header.Set("Authorization", "Bearer "+c.Key)
	}
	return request, nil
}

// connectionError is a failure to get a whole reply.
type connectionError struct{ error }

func (e connectionError) Unwrap() error { return e.error }

func (c Client) roundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.httpClient().Do(request)
	if err != nil {
		// The outer error would only repeat the URL.
		return nil, connectionError{fmt.Errorf("cannot reach Fleetline at %s; check that it is running and that the URL is right: %w",
			c.URL, cmp.Or(errors.Unwrap(err), err))}
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, readProblem(response)
	}
	return response, nil
}

func readBody(response *http.Response) ([]byte, error) {
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, connectionError{fmt.Errorf("the reply was cut short: %w", err)}
	}
	return body, nil
}
