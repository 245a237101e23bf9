package router

import (
	"maps"
	"math"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/fleetline/fleetline/internal/kernel/fault"
)

// maxBuckets bounds a limiter's memory, however many clients there are.
const maxBuckets = 10_000

// retryAfter is the member of a fault that becomes the Retry-After header.
const retryAfter = "retry_after_s"

// Limiter gives each client a token bucket.
type Limiter struct {
	PerSecond float64
	Burst     int

	mu      sync.Mutex
	buckets map[string]*rate.Limiter
	swept   time.Time
}

// Allow takes a token from the client's bucket, or says how long to wait for one.
func (l *Limiter) Allow(client string, now time.Time) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	bucket := l.bucket(client, now)
	if bucket.AllowN(now, 1) {
		return nil
	}
	waitS := int(math.Ceil((1 - bucket.TokensAt(now)) / l.PerSecond))
	return fault.New(fault.RateLimited, "rate_limited", "too many requests; try again in %d s", waitS).With(retryAfter, waitS)
}

func (l *Limiter) bucket(client string, now time.Time) *rate.Limiter {
	if l.buckets == nil {
		l.buckets = map[string]*rate.Limiter{}
	}
	if l.buckets[client] == nil && len(l.buckets) >= maxBuckets {
		if now.Sub(l.swept) > time.Second {
			// A full bucket can be dropped, since a new one starts full.
			maps.DeleteFunc(l.buckets, func(_ string, b *rate.Limiter) bool { return b.TokensAt(now) >= float64(l.Burst) })
			l.swept = now
		}
		if len(l.buckets) >= maxBuckets {
			client = "" // new clients share one bucket until some are dropped
		}
	}
	if l.buckets[client] == nil {
		l.buckets[client] = rate.NewLimiter(rate.Limit(l.PerSecond), l.Burst)
	}
	return l.buckets[client]
}
