package client

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	maxPause = 10 * time.Second
	// maxRetryAfter is the longest that a call waits because the server asks it to. Past that it gives up.
	maxRetryAfter = time.Minute
	// maxBusyTime is how long a call goes on asking a server that is only busy, however many attempts that takes.
	maxBusyTime = 2 * time.Minute
)

// retry calls attempt until it succeeds, or until another attempt would be unsafe or useless.
func (c Client) retry(ctx context.Context, op operation, attempt func(context.Context) error) error {
	var (
		last            error
		sent            bool // some attempt may have reached the server
		mayHaveHappened bool
	)
	pauses, started := c.newPauses(), time.Now()
	maxAttempts, failures := cmp.Or(c.MaxAttempts, DefaultMaxAttempts), 0
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		var sends int
		if sends, last = c.try(ctx, op, attempt); last == nil {
			return struct{}{}, nil
		}
		sent = sent || sends > 0
		problem := ProblemOf(last)
		switch {
		case op.repeat == repeatWithKey && settlesKey(problem):
			mayHaveHappened = false
		case sends > 1, sends == 1 && !isRefusal(problem.Status) && problem.Code != CodeBusy:
			mayHaveHappened = true
		}
		if !c.waitsOut(problem, started) {
			failures++
		}
		if failures >= maxAttempts || !sent || !isTemporary(last) || problem.RetryAfter > maxRetryAfter || (mayHaveHappened && op.repeat == repeatNever) {
			return struct{}{}, backoff.Permanent(last)
		}
		pauses.atLeast = problem.RetryAfter
		return struct{}{}, last
	}, backoff.WithBackOff(pauses), backoff.WithNotify(c.OnRetry), backoff.WithMaxElapsedTime(0))
	if err == nil {
		return nil
	}
	if cause := context.Cause(ctx); cause != nil && !errors.Is(last, cause) {
		last = fmt.Errorf("%w, after: %w", cause, last)
	}
	if mayHaveHappened && op.repeat != repeatFreely {
		return &UnknownOutcomeError{IdempotencyKey: op.key, Err: last}
	}
	return last
}

// try makes one attempt, and reports how many times the request may have been sent. That can be twice:
// net/http itself repeats a request that has an idempotency key, if a connection that it reused fails.
func (c Client) try(ctx context.Context, op operation, attempt func(context.Context) error) (sends int, err error) {
	if err := context.Cause(ctx); err != nil {
		return 0, err
	}
	if !op.longRunning {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, cmp.Or(c.AttemptTimeout, DefaultAttemptTimeout))
		defer cancel()
	}
	var connections, replies atomic.Int32
	err = attempt(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn:              func(httptrace.GotConnInfo) { connections.Add(1) },
		GotFirstResponseByte: func() { replies.Add(1) },
	}))
	// Each reply before the last was a redirect, which changed nothing.
	redirects := max(replies.Load()-1, 0)
	if sends = int(connections.Load() - redirects); sends == 0 && !wasNotSent(err) {
		sends = 1 // a transport of the caller's own may report no connections
	}
	return sends, err
}

// wasNotSent reports whether err shows that the request never left this machine.
func wasNotSent(err error) bool {
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return failure.Op == "dial" || failure.Op == "proxyconnect"
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, misused := errors.AsType[usageError](err)
	return untrusted || misused || errors.Is(err, http.ErrSchemeMismatch)
}

// isRefusal reports whether status says that this attempt changed nothing.
func isRefusal(status int) bool {
	return status >= http.StatusMultipleChoices && status < http.StatusInternalServerError
}

// waitsOut reports whether a call that began at started should ask again because the server is only busy, or limits its rate.
func (c Client) waitsOut(problem Problem, started time.Time) bool {
	isBusy := problem.Code == CodeBusy || problem.Code == CodeRateLimited && problem.RetryAfter <= maxRetryAfter
	return isBusy && cmp.Or(c.MaxAttempts, DefaultMaxAttempts) > 1 && time.Since(started) < maxBusyTime
}

// settlesKey reports whether a refusal shows that no earlier attempt succeeded either. The server looks
// the key up before it refuses for one of these reasons. Others, such as a revoked API key, come first.
func settlesKey(problem Problem) bool {
	return problem.Code != "" && slices.Contains([]int{http.StatusNotFound, http.StatusConflict, http.StatusUnprocessableEntity}, problem.Status)
}

// isTemporary reports whether the same request might succeed a little later.
func isTemporary(err error) bool {
	switch problem := ProblemOf(err); problem.Status {
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	case http.StatusTooManyRequests:
		return problem.RetryAfter > 0
	}
	// If a reply has no length, only its unfinished JSON shows that it was cut.
	_, lost := errors.AsType[connectionError](err)
	return lost || errors.Is(err, io.ErrUnexpectedEOF)
}

// pauses is exponential backoff that also honours Retry-After.
type pauses struct {
	backoff.ExponentialBackOff
	atLeast time.Duration
}

func (c Client) newPauses() *pauses {
	return &pauses{ExponentialBackOff: backoff.ExponentialBackOff{
		InitialInterval: cmp.Or(c.FirstPause, DefaultFirstPause), Multiplier: 2, RandomizationFactor: 0.25, MaxInterval: maxPause,
	}}
}

func (p *pauses) NextBackOff() time.Duration {
	return max(p.ExponentialBackOff.NextBackOff(), p.atLeast)
}
