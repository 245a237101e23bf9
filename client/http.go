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
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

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
	if err != nil || request.URL.Host == "" || (request.URL.Scheme != "http" && request.URL.Scheme != "https") {
		return nil, usageError("the client's URL must look like https://HOST or http://127.0.0.1:8088")
	}
	if body.MediaType != "" {
		request.Header.Set("Content-Type", body.MediaType)
	}
	return request, c.authorize(request.Header)
}

func (c Client) authorize(header http.Header) error {
	if c.Key == "" {
		return nil
	}
	return setHeader(header, "Authorization", "Bearer "+strings.TrimSpace(c.Key))
}

// setHeader sends a key without the spaces around it, such as the line break that ends a key file.
func setHeader(header http.Header, name, key string) error {
	if key = strings.TrimSpace(key); strings.ContainsFunc(key, unicode.IsControl) {
		return usageError("the key for the " + name + " header contains a line break or another control character")
	}
	header.Set(name, key)
	return nil
}

// usageError is a mistake in a call that is found before anything is sent.
type usageError string

func (e usageError) Error() string { return string(e) }

// connectionError is a failure to get a whole reply.
type connectionError struct{ error }

func (e connectionError) Unwrap() error { return e.error }

func (c Client) roundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.httpClient().Do(request)
	if err != nil {
		what := "no reply came from Fleetline at " + c.URL
		if wasNotSent(err) {
			what = "cannot reach Fleetline at " + c.URL + "; check that it is running and that the URL is right"
		}
		// The outer error would only repeat the URL.
		return nil, connectionError{fmt.Errorf("%s: %w", what, cmp.Or(errors.Unwrap(err), err))}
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
