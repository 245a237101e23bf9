package consumer

import (
	"context"
	"net"
	"net/http"
	"time"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/server/router"
)

const (
	checkTimeout    = 4 * time.Second
	maxHeartbeatAge = time.Minute
)

// answerHealthChecks reports healthy while any consumer has a recent heartbeat. It need not be this
// one, or a new task could never replace the old one that holds the lease.
// Lag does not count either: a restart would only add to it.
func answerHealthChecks(address string, log *ledger.Log) (stop func() error, err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	server := &http.Server{ReadHeaderTimeout: checkTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		health, err := log.Health(r.Context())
		if err == nil && (health.HeartbeatAgeS == nil || *health.HeartbeatAgeS > maxHeartbeatAge.Seconds()) {
			err = fault.New(fault.Unavailable, "feed_stopped", "no consumer is reading the feed, and this one has not taken over")
		}
		if err != nil {
			router.Refuse(w, err)
		}
	})}
	// If serving ends early, the health check fails, which is the report.
	go func() { _ = server.Serve(listener) }()
	return server.Close, nil
}

// CheckHealth asks the consumer that listens at address.
func CheckHealth(ctx context.Context, address string) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	_, err := client.New("http://"+address, "").Send(ctx, http.MethodGet, "/", nil)
	return err
}
