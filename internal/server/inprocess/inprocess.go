// Package inprocess lets one part of the server call the API as any client would, but with no network.
package inprocess

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"

	"github.com/fleetline/fleetline/client"
)

// Client returns a client that calls handler directly. It does not retry:
// no reply can be lost, and it serves a request whose own caller can.
func Client(handler http.Handler, key string) client.Client {
	return client.Client{URL: "http://localhost", Key: key, HTTP: &http.Client{Transport: transport{handler}}, MaxAttempts: 1}
}

type transport struct{ handler http.Handler }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Body = cmp.Or[io.ReadCloser](request.Body, http.NoBody)
	recorder := httptest.NewRecorder()
	t.handler.ServeHTTP(recorder, request)
	return recorder.Result(), nil
}
