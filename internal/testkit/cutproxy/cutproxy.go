// Package cutproxy is a loopback proxy in front of PostgreSQL that can cut a
// connection just before or just after a COMMIT, for tests and the fault drill.
package cutproxy

import (
	"bufio"
	"encoding/binary"
	"io"
	"net"
	"net/url"
	"strings"
	"sync/atomic"
)

// Cut says what happens to a connection that sends COMMIT.
type Cut int

// The cuts.
const (
	Never        Cut = iota
	BeforeCommit     // the server never sees the COMMIT
	AfterCommit      // the server commits, and the client never hears of it
)

// Proxy forwards connections to one server.
type Proxy struct {
	// URL is the database URL, through the proxy.
	URL string

	listener net.Listener
	server   atomic.Pointer[string]
	decide   func() Cut
}

// Start listens on a free loopback port. It calls decide, possibly from several
// goroutines, for each COMMIT.
func Start(databaseURL string, decide func() Cut) (*Proxy, error) {
	target, err := url.Parse(databaseURL)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	proxy := &Proxy{listener: listener, decide: decide}
	proxy.Redirect(target.Host)
	query := target.Query()
	query.Set("sslmode", "disable") // the proxy has to read the messages
	target.Host, target.RawQuery = listener.Addr().String(), query.Encode()
	proxy.URL = target.String()
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go proxy.relay(client)
		}
	}()
	return proxy, nil
}

// Redirect sends new connections to another server, as an endpoint does in a failover.
func (p *Proxy) Redirect(hostPort string) { p.server.Store(&hostPort) }

// Close refuses new connections.
func (p *Proxy) Close() { _ = p.listener.Close() }

func (p *Proxy) relay(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", *p.server.Load())
	if err != nil {
		return
	}
	var muted atomic.Bool
	go func() {
		defer server.Close()
		defer client.Close()
		buffer := make([]byte, 32<<10)
		for n, err := server.Read(buffer); err == nil; n, err = server.Read(buffer) {
			if !muted.Load() {
				_, _ = client.Write(buffer[:n])
			}
		}
	}()
	toServer := bufio.NewWriter(server)
	p.forward(bufio.NewReader(client), toServer, &muted)
	_ = toServer.Flush() // the connection is ending either way
	// Half-closing lets the server finish what it was sent before it hangs up.
	_ = server.(*net.TCPConn).CloseWrite()
}

// forward copies the client's messages until they end or a COMMIT is cut.
func (p *Proxy) forward(client *bufio.Reader, server *bufio.Writer, muted *atomic.Bool) {
	const parse, bind, sync = 'P', 'B', 'S'
	const header = 5 // a type byte and a length
	commits := map[string]bool{}
	// Only the startup message lacks the type byte.
	for typeBytes := 0; ; typeBytes = 1 {
		message, err := readMessage(client, typeBytes)
		if err != nil {
			return
		}
		fields := strings.SplitN(string(message[min(header, len(message)):]), "\x00", 3)
		switch {
		case message[0] == parse:
			commits[fields[0]] = strings.EqualFold(fields[1], "COMMIT")
		case message[0] == bind && commits[fields[1]]:
			cut := p.decide()
			if cut == BeforeCommit {
				return
			}
			muted.Store(cut == AfterCommit)
		}
		if _, err := server.Write(message); err != nil || (message[0] == sync && muted.Load()) {
			return
		}
		// Messages that came together go on together.
		if client.Buffered() == 0 && server.Flush() != nil {
			return
		}
	}
}

func readMessage(from *bufio.Reader, typeBytes int) ([]byte, error) {
	header, err := from.Peek(typeBytes + 4)
	if err != nil {
		return nil, err
	}
	message := make([]byte, typeBytes+int(binary.BigEndian.Uint32(header[typeBytes:])))
	_, err = io.ReadFull(from, message)
	return message, err
}
