// Package postgres runs a private PostgreSQL with pgvector: it finds or installs
// the programs, creates the cluster, and keeps it running on loopback.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/fleetline/fleetline/internal/kernel/retry"
)

const (
	superuser    = "postgres"
	loopback     = "127.0.0.1"
	pollInterval = 10 * time.Millisecond
)

// Options say where a cluster lives and how it differs from the defaults.
type Options struct {
	// Dir holds the cluster, its password and its log. It is created if missing.
	Dir string
	// Progress receives a line for each slow step and each restart. It may be nil.
	Progress io.Writer
	// Settings override PostgreSQL's configuration, by parameter name.
	Settings map[string]string
}

// Server is a running cluster. If PostgreSQL dies, it is restarted on the same port.
type Server struct {
	cluster *cluster
	owner   *flock.Flock

	stopSupervising context.CancelFunc
	supervised      chan struct{}

	mu      sync.Mutex
	process *postmaster
}

// Start returns once the cluster in opts.Dir accepts connections. It installs
// PostgreSQL and creates the cluster if need be, and replaces a server that a
// killed process left behind. ctx bounds the start, not the server's life.
func Start(ctx context.Context, opts Options) (*Server, error) {
	if opts.Progress == nil {
		opts.Progress = io.Discard
	}
	c, err := newCluster(opts)
	if err != nil {
		return nil, err
	}
	owner := flock.New(c.path(ownerLockFile))
	locked, err := owner.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock the database: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("the database in %s is in use by another process: stop that one first", c.dir)
	}
	process, err := c.open(ctx)
	if err != nil {
		return nil, errors.Join(err, owner.Unlock())
	}

	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	s := &Server{cluster: c, owner: owner, process: process, stopSupervising: cancel, supervised: make(chan struct{})}
	go s.supervise(life)
	return s, nil
}

// URL is the superuser's connection string for a database, password included.
func (s *Server) URL(database string) string {
	return s.cluster.url(database)
}

// PID is the id of PostgreSQL's main process. It changes with each restart.
func (s *Server) PID() int {
	return s.current().pid()
}

// Stop shuts PostgreSQL down cleanly. If ctx ends first it is stopped at once,
// which loses nothing: the next start recovers from the write-ahead log.
func (s *Server) Stop(ctx context.Context) error {
	s.stopSupervising()
	<-s.supervised
	s.current().stop(ctx)
	return s.owner.Unlock()
}

func (s *Server) current() *postmaster {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.process
}

func (s *Server) supervise(ctx context.Context) {
	defer close(s.supervised)
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-s.current().exited:
			report(s.cluster.progress, "PostgreSQL stopped unexpectedly; restarting it")
			s.restart(ctx)
		}
	}
}

// restart tries until it succeeds or ctx ends: the cause, such as a full disk, may go away.
func (s *Server) restart(ctx context.Context) {
	backoff := retry.NewBackoff(500*time.Millisecond, 5*time.Second)
	for ctx.Err() == nil {
		process, err := s.cluster.launch(ctx)
		if err == nil {
			s.mu.Lock()
			s.process = process
			s.mu.Unlock()
			return
		}
		if ctx.Err() == nil {
			report(s.cluster.progress, "Could not restart PostgreSQL: %v", err)
		}
		backoff.Wait(ctx)
	}
}

func (c *cluster) url(database string) string {
	address := url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(superuser, c.password),
		Host:     net.JoinHostPort(loopback, strconv.Itoa(c.port)),
		Path:     "/" + database,
		RawQuery: "sslmode=disable",
	}
	return address.String()
}
