package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// What Options.Dir holds.
const (
	dataDir         = "data"
	unfinishedDir   = "data.new"
	passwordFile    = "password"
	portFile        = "port"
	logFile         = "postgres.log"
	ownerLockFile   = "owner.lock"
	runningLockFile = "running.lock"
)

// portAttempts allows for another program taking a port between our probe and PostgreSQL's bind.
const portAttempts = 3

// cluster is a directory of database files, and what it takes to run them.
type cluster struct {
	dir      string
	settings map[string]string
	progress io.Writer

	account  account
	programs installation
	password string
	port     int
}

func newCluster(opts Options) (*cluster, error) {
	if opts.Dir == "" {
		return nil, errors.New("the database needs a directory")
	}
	dir, err := filepath.Abs(opts.Dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the database directory: %w", err)
	}
	return &cluster{dir: dir, settings: opts.Settings, progress: opts.Progress}, nil
}

func (c *cluster) path(names ...string) string {
	return filepath.Join(c.dir, filepath.Join(names...))
}

func report(progress io.Writer, format string, args ...any) {
	_, _ = fmt.Fprintf(progress, format+"\n", args...)
}

// open starts the server, first creating the cluster or cleaning up after a crash if need be.
func (c *cluster) open(ctx context.Context) (*postmaster, error) {
	major, err := c.majorVersion()
	if err != nil {
		return nil, err
	}
	c.account = chooseAccount(ctx)
	if c.programs, err = locate(ctx, major, c.account, c.progress); err != nil {
		return nil, err
	}
	if major == anyMajor {
		if err := c.create(ctx); err != nil {
			return nil, fmt.Errorf("create the database in %s: %w", c.dir, err)
		}
	}
	password, err := os.ReadFile(c.path(passwordFile))
	if err != nil {
		return nil, fmt.Errorf("read the database password: %w; put the file back, or restore a backup into a new data directory", err)
	}
	c.password = strings.TrimSpace(string(password))

	// A server left behind still holds the port that we would like to keep.
	if err := c.stopLeftovers(ctx); err != nil {
		return nil, err
	}
	for attempt := 1; ; attempt++ {
		if err := c.choosePort(); err != nil {
			return nil, err
		}
		process, err := c.launch(ctx)
		if !errors.Is(err, errPortTaken) || attempt == portAttempts {
			return process, err
		}
	}
}

// majorVersion is the PostgreSQL version that made the cluster, or anyMajor if there is none yet.
func (c *cluster) majorVersion() (int, error) {
	if _, err := os.Stat(c.path(dataDir)); errors.Is(err, fs.ErrNotExist) {
		return anyMajor, nil
	}
	text, err := os.ReadFile(c.path(dataDir, "PG_VERSION"))
	if err != nil {
		return 0, fmt.Errorf("the database in %s cannot be read: %w; restore a backup into a new data directory", c.dir, err)
	}
	version := strings.TrimSpace(string(text))
	major, err := strconv.Atoi(version)
	if err != nil || major < oldestMajor {
		return 0, fmt.Errorf("the database in %s was made by PostgreSQL %q, and Fleetline needs %d or later: use another data directory",
			c.dir, version, oldestMajor)
	}
	return major, nil
}

// create runs initdb beside the final place and renames the result, so that an
// interrupted attempt is never mistaken for a cluster.
func (c *cluster) create(ctx context.Context) error {
	report(c.progress, "Creating a PostgreSQL %d database in %s", c.programs.major, c.dir)
	running, err := c.awaitRunningLock(ctx)
	if err != nil {
		return err
	}
	defer running.Close()
	if err := os.RemoveAll(c.path(unfinishedDir)); err != nil {
		return err
	}
	if err := writeDurably(c.path(passwordFile), rand.Text()); err != nil {
		return err
	}
	initdb, err := c.command(ctx, "initdb", running)
	if err != nil {
		return err
	}
	defer initdb.release()
	// The built-in locale needs nothing from the operating system, so indexes keep their order on any machine.
	initdb.Args = append(initdb.Args,
		"--pgdata", initdb.path(unfinishedDir), "--username", superuser, "--pwfile", initdb.path(passwordFile),
		"--auth", "scram-sha-256", "--encoding", "UTF8", "--locale", "C",
		"--locale-provider", "builtin", "--builtin-locale", "C.UTF-8", "--no-instructions")
	// initdb writes these two into postgresql.conf, where other values than ours would fail every reload.
	for _, name := range []string{"max_connections", "shared_buffers"} {
		initdb.Args = append(initdb.Args, "--set", name+"="+c.configuration()[name])
	}
	if output, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, withRemedy(lastLines(string(output))))
	}
	if err := os.Rename(c.path(unfinishedDir), c.path(dataDir)); err != nil {
		return err
	}
	return syncPath(c.dir)
}

// choosePort keeps the last port if it is free, so that a saved URL goes on working.
func (c *cluster) choosePort() error {
	last, _ := os.ReadFile(c.path(portFile)) // with none, the system picks
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, string(last)))
	if err != nil {
		listener, err = net.Listen("tcp", net.JoinHostPort(loopback, "0"))
	}
	if err != nil {
		return fmt.Errorf("find a free port for the database: %w", err)
	}
	c.port = listener.Addr().(*net.TCPAddr).Port
	return errors.Join(listener.Close(), os.WriteFile(c.path(portFile), []byte(strconv.Itoa(c.port)), 0o600))
}

func writeDurably(path, text string) error {
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		return err
	}
	return syncPath(path)
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// lastLines is the end of a program's output, where it says why it failed.
func lastLines(output string) string {
	const kept = 8
	lines := strings.Split(strings.TrimSpace(output), "\n")
	return strings.Join(lines[max(0, len(lines)-kept):], "\n")
}

// withRemedy adds what to do about the failure that one of PostgreSQL's programs reported.
func withRemedy(reason string) string {
	remedy := "Mend that and start again, or set FLEETLINE_DATABASE_URL to use a database of your own."
	switch {
	case strings.Contains(reason, "No space left on device"):
		remedy = "The disk is full: make room, or choose another --data-dir."
	case strings.Contains(reason, "could not look up effective user ID"):
		remedy = "PostgreSQL needs its user to be in /etc/passwd: add it there, or run Fleetline as a user that is."
	}
	return reason + "\n" + remedy
}

// LastRun returns when the database in dir last started, stopped or made a checkpoint. It is zero if that is unknown.
func LastRun(dir string) time.Time {
	info, err := os.Stat(filepath.Join(dir, dataDir, "global", "pg_control"))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
