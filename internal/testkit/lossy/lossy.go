// Package lossy is a proxy for tests that loses replies, as a real network does.
package lossy

import (
	"bytes"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// A Fault answers one request. Calling forward sends the request to the server, and returns its reply.
type Fault func(w http.ResponseWriter, r *http.Request, forward func() []byte)

// DropReply lets the server do the work, and then closes the connection.
func DropReply(_ http.ResponseWriter, _ *http.Request, forward func() []byte) {
	forward()
	panic(http.ErrAbortHandler)
}

// DropRequest closes the connection before the server hears anything.
func DropRequest(http.ResponseWriter, *http.Request, func() []byte) { panic(http.ErrAbortHandler) }

// CutReply closes the connection half way through the reply.
func CutReply(w http.ResponseWriter, _ *http.Request, forward func() []byte) {
	reply := forward()
	w.Header().Set("Content-Length", strconv.Itoa(len(reply)))
	_, _ = w.Write(reply[:len(reply)/2])
}

// ShortenReply sends half of the reply as if it were all.
func ShortenReply(w http.ResponseWriter, _ *http.Request, forward func() []byte) {
	reply := forward()
	_, _ = w.Write(reply[:len(reply)/2])
}

// HoldReply lets the server do the work, and says nothing until the client leaves.
func HoldReply(_ http.ResponseWriter, r *http.Request, forward func() []byte) {
	forward()
	<-r.Context().Done()
}

// ReplaceReply lets the server do the work, and then answers with a gateway's error page.
func ReplaceReply(status int) Fault {
	return func(w http.ResponseWriter, _ *http.Request, forward func() []byte) {
		forward()
		http.Error(w, "<h1>Something went wrong</h1>", status)
	}
}

// Refuse answers with status, and with retryAfter unless that is empty. The server hears nothing.
func Refuse(status int, retryAfter string) Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ func() []byte) {
		if retryAfter != "" {
			w.Header().Set("Retry-After", retryAfter)
		}
		w.WriteHeader(status)
	}
}

// Proxy stands in front of one server.
type Proxy struct {
	URL string

	mu          sync.Mutex
	suffix      string
	faults      []Fault
	requests    int
	connections []net.Conn
}

// Start serves a proxy of the server at serverURL until the test ends.
func Start(t testing.TB, serverURL string) *Proxy {
	t.Helper()
	target, err := url.Parse(serverURL)
	if err != nil {
		t.Fatal(err)
	}
	upstream := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, ErrorLog: log.New(io.Discard, "", 0)}
	p := &Proxy{}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fault := p.nextFault(r)
		if fault == nil {
			upstream.ServeHTTP(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body) // a short one fails at the server
		r.Body = io.NopCloser(bytes.NewReader(body))
		fault(w, r, func() []byte {
			reply := httptest.NewRecorder()
			upstream.ServeHTTP(reply, r)
			return reply.Body.Bytes()
		})
	}))
	server.Config.ConnState = func(connection net.Conn, state http.ConnState) {
		if state == http.StateNew {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.connections = append(p.connections, connection)
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	p.URL = server.URL
	return p
}

// Fail gives the next requests whose path ends in suffix one fault each. It replaces any faults that are left.
func (p *Proxy) Fail(suffix string, faults ...Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.suffix, p.faults, p.requests = suffix, faults, 0
}

// FailAlways is Fail with more of one fault than any client will try.
func (p *Proxy) FailAlways(suffix string, fault Fault) {
	p.Fail(suffix, slices.Repeat([]Fault{fault}, 100)...)
}

// Requests counts the requests for the suffix since Fail was called.
func (p *Proxy) Requests() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.requests
}

// CutConnections closes every connection, including WebSockets.
func (p *Proxy) CutConnections() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, connection := range p.connections {
		_ = connection.Close() // some are closed already
	}
	p.connections = nil
}

func (p *Proxy) nextFault(r *http.Request) (fault Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !strings.HasSuffix(r.URL.Path, p.suffix) {
		return nil
	}
	if p.requests++; len(p.faults) > 0 {
		fault, p.faults = p.faults[0], p.faults[1:]
	}
	return fault
}
