package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/run/local"
	"github.com/fleetline/fleetline/internal/run/local/postgres"
	"github.com/fleetline/fleetline/internal/testkit/cutproxy"
)

// waitTimeout bounds every wait, so that a drill which is stuck fails.
const waitTimeout = 5 * time.Minute

// cluster is a primary with a synchronous standby, behind a proxy, and the servers that use them.
type cluster struct {
	dir, binary string
	// standby is nil once it has become the primary.
	primary, standby *postgres.Server
	proxy            *cutproxy.Proxy
	servers          []*server
	// cut is what now happens to one COMMIT in cutOneIn.
	cut, cuts atomic.Int64
	// hasModel is false while servers start with the hash embedder.
	hasModel bool
}

const cutOneIn = 10

// server is one `fleetline up`, which also competes to be the consumer.
type server struct {
	dir     string
	process *exec.Cmd
	exited  chan struct{}
	admin   atomic.Pointer[client.Client]
}

// archive is the folder that the server reaches through a link in its data directory.
func (s *server) archive() string { return s.dir + ".archive" }

// linkArchive replaces that link in one step, so that the server never finds it absent and makes a folder there.
func (s *server) linkArchive(to string) error {
	link := filepath.Join(s.dir, "archive")
	return errors.Join(os.Symlink(to, link+".new"), os.Rename(link+".new", link))
}

func (c *cluster) start(ctx context.Context, servers int) (err error) {
	if err := c.startDatabases(ctx); err != nil {
		return err
	}
	c.proxy, err = cutproxy.Start(c.primary.URL("postgres"), func() cutproxy.Cut {
		cut := cutproxy.Cut(c.cut.Load())
		if cut == cutproxy.Never || rand.N(cutOneIn) > 0 {
			return cutproxy.Never
		}
		c.cuts.Add(1)
		return cut
	})
	if err != nil {
		return err
	}
	// The servers share keys, and each keeps an archive of its own.
	keys := filepath.Join(c.dir, "keys")
	for n := range servers {
		s := &server{dir: filepath.Join(c.dir, fmt.Sprint("server-", n))}
		c.servers = append(c.servers, s)
		err := errors.Join(os.MkdirAll(s.dir, 0o700), os.MkdirAll(s.archive(), 0o700), s.linkArchive(s.archive()),
			os.MkdirAll(keys, 0o700), os.Symlink(keys, filepath.Join(s.dir, "keys")))
		if err != nil {
			return err
		}
		if err := c.startServer(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

// startDatabases makes the standby from a copy of the new, stopped primary.
func (c *cluster) startDatabases(ctx context.Context) (err error) {
	primaryDir, standbyDir := filepath.Join(c.dir, "primary"), filepath.Join(c.dir, "standby")
	blank, err := postgres.Start(ctx, postgres.Options{Dir: primaryDir, Progress: os.Stderr})
	if err != nil {
		return err
	}
	if err := errors.Join(blank.Stop(ctx), exec.Command("cp", "-Rp", primaryDir, standbyDir).Run()); err != nil {
		return err
	}
	c.primary, err = postgres.Start(ctx, postgres.Options{Dir: primaryDir, Settings: map[string]string{
		"synchronous_standby_names": "standby", "wal_keep_size": "2GB",
	}})
	if err != nil {
		return err
	}
	following := fmt.Sprintf("primary_conninfo = '%s&application_name=standby'\nwal_retrieve_retry_interval = 200\n", c.primary.URL("postgres"))
	for name, content := range map[string]string{"postgresql.auto.conf": following, "standby.signal": ""} {
		if err := os.WriteFile(filepath.Join(standbyDir, "data", name), []byte(content), 0o644); err != nil {
			return err
		}
	}
	if c.standby, err = postgres.Start(ctx, postgres.Options{Dir: standbyDir}); err != nil {
		return err
	}
	return c.awaitStandby(ctx)
}

func (c *cluster) awaitStandby(ctx context.Context) error {
	return c.await(ctx, "the standby to be synchronous", `SELECT count(*) = 1 FROM pg_stat_replication WHERE sync_state = 'sync' AND state = 'streaming'`)
}

func (c *cluster) command(s *server, args ...string) *exec.Cmd {
	command := exec.Command(c.binary, append(args, "--data-dir", s.dir)...)
	for _, setting := range os.Environ() {
		if !strings.HasPrefix(setting, "FLEETLINE_") || strings.HasPrefix(setting, "FLEETLINE_MODEL") {
			command.Env = append(command.Env, setting)
		}
	}
	command.Env = append(command.Env, "FLEETLINE_DATABASE_URL="+c.proxy.URL, "HF_HUB_OFFLINE=1")
	if !c.hasModel {
		command.Env = append(command.Env, "FLEETLINE_MODEL_HASH_ONLY=1")
	}
	return command
}

func (c *cluster) startServer(ctx context.Context, s *server) error {
	log, err := os.OpenFile(s.dir+".log", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	announced := filepath.Join(s.dir, "connection.json")
	if err := os.RemoveAll(announced); err != nil {
		return err
	}
	process, exited := c.command(s, "up", "--no-demo", "--listen", "127.0.0.1:0"), make(chan struct{})
	process.Stdout, process.Stderr = log, log
	if err := process.Start(); err != nil {
		return err
	}
	s.process, s.exited = process, exited
	go func() {
		_ = process.Wait() // it is meant to be killed
		close(exited)
	}()
	return eventually(ctx, "a server to start (see "+log.Name()+")", func() bool {
		var connection local.Connection
		content, err := os.ReadFile(announced)
		if err != nil || wire.Unmarshal(content, &connection) != nil {
			return false
		}
		s.admin.Store(new(client.New(connection.URL, connection.Key)))
		return true
	})
}

func (s *server) kill() {
	if s.process != nil {
		_ = s.process.Process.Kill() // it may have ended already
		<-s.exited
	}
}

// anyServer returns an admin's client of a server, which may be down.
func (c *cluster) anyServer() client.Client { return *c.servers[rand.N(len(c.servers))].admin.Load() }

// failOver kills the primary for good, and promotes the standby.
func (c *cluster) failOver(ctx context.Context) error {
	standby, err := url.Parse(c.standby.URL("postgres"))
	if err != nil {
		return err
	}
	if err := syscall.Kill(c.primary.PID(), syscall.SIGKILL); err != nil {
		return err
	}
	c.proxy.Redirect(standby.Host)
	old := c.primary
	c.primary, c.standby = c.standby, nil
	if err := old.Stop(ctx); err != nil {
		return err
	}
	return c.await(ctx, "the standby's promotion", `SELECT pg_promote()`)
}

func (c *cluster) stop() {
	for _, s := range c.servers {
		s.kill()
	}
	if c.proxy != nil {
		c.proxy.Close()
	}
	for _, database := range []*postgres.Server{c.primary, c.standby} {
		if database != nil {
			_ = database.Stop(context.Background()) // its data is of no further use
		}
	}
}

// query asks the primary directly, as its superuser.
func query[T any](ctx context.Context, c *cluster, scan pgx.RowToFunc[T], sql string) ([]T, error) {
	conn, err := pgx.Connect(ctx, c.primary.URL("postgres"))
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	rows, _ := conn.Query(ctx, sql)
	return pgx.CollectRows(rows, scan)
}

func (c *cluster) isTrue(ctx context.Context, condition string) bool {
	answers, err := query(ctx, c, pgx.RowTo[bool], condition)
	return err == nil && answers[0]
}

func (c *cluster) await(ctx context.Context, what, condition string) error {
	return eventually(ctx, what, func() bool { return c.isTrue(ctx, condition) })
}

func eventually(ctx context.Context, what string, done func() bool) error {
	for deadline := time.Now().Add(waitTimeout); !done(); time.Sleep(50 * time.Millisecond) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("waited %s for %s", waitTimeout, what)
		}
	}
	return nil
}
