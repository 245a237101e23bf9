package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxCallsInFlight makes a client that floods the pipe wait, so that memory stays flat.
const maxCallsInFlight = 32

// ServeStdio serves one client, a frame to a line, until in ends and every call has its answer.
// It calls connect when it first needs the instance, and again whenever that has gone away.
func ServeStdio(ctx context.Context, connect Connector, in io.Reader, out io.Writer) error {
	err := newServer(connect).Run(ctx, newLines(in, out))
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// lines is a stdio transport that outlives bad frames and answers what it has read before it ends.
type lines struct {
	in       *bufio.Reader
	messages chan jsonrpc.Message
	ended    chan struct{}
	end      func()
	readErr  error // set before messages is closed

	mu       sync.Mutex // guards out and inFlight
	out      io.Writer
	inFlight map[jsonrpc.ID]bool
	answered *sync.Cond
}

func newLines(in io.Reader, out io.Writer) *lines {
	l := &lines{
		in:       bufio.NewReaderSize(in, MaxFrameBytes+len("\r\n")),
		messages: make(chan jsonrpc.Message),
		ended:    make(chan struct{}),
		out:      out,
		inFlight: map[jsonrpc.ID]bool{},
	}
	l.end = sync.OnceFunc(func() { close(l.ended) })
	l.answered = sync.NewCond(&l.mu)
	return l
}

func (l *lines) Connect(context.Context) (sdk.Connection, error) {
	// Reading stdin cannot be interrupted, so it has a goroutine of its own.
	go func() {
		for l.readErr == nil {
			l.readErr = l.forwardLine()
		}
		l.waitUntilInFlight(0)
		close(l.messages)
	}()
	return l, nil
}

func (l *lines) forwardLine() error {
	line, readErr := l.in.ReadSlice('\n')
	frame := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
	if errors.Is(readErr, bufio.ErrBufferFull) {
		frame = line
	}
	if len(frame) == 0 {
		return readErr
	}
	message, refusal := decodeFrame(bytes.Clone(frame))
	for errors.Is(readErr, bufio.ErrBufferFull) {
		_, readErr = l.in.ReadSlice('\n')
	}
	if refusal != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		return cmp.Or(json.NewEncoder(l.out).Encode(refusal), readErr)
	}
	// A subscription stays open until the client leaves, so it is never waited for.
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method != "subscriptions/listen" {
		l.waitUntilInFlight(maxCallsInFlight - 1)
		l.mu.Lock()
		l.inFlight[request.ID] = true
		l.mu.Unlock()
	}
	select {
	case l.messages <- message:
		return readErr
	case <-l.ended:
		return io.EOF
	}
}

func (l *lines) waitUntilInFlight(atMost int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.inFlight) > atMost {
		l.answered.Wait()
	}
}

func (l *lines) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message, open := <-l.messages:
		if !open {
			return nil, l.readErr
		}
		return message, nil
	case <-l.ended:
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *lines) Write(_ context.Context, message jsonrpc.Message) error {
	frame, err := jsonrpc.EncodeMessage(message)
	l.mu.Lock()
	defer l.mu.Unlock()
	if response, ok := message.(*jsonrpc.Response); ok {
		delete(l.inFlight, response.ID)
		l.answered.Signal()
	}
	if err == nil {
		_, err = l.out.Write(append(frame, '\n'))
	}
	return err
}

func (l *lines) Close() error {
	l.end()
	return nil
}

func (l *lines) SessionID() string { return "" }
