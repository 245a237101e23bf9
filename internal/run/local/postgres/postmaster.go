package postgres

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"github.com/fleetline/fleetline/internal/kernel/wait"
)

// PostgreSQL's own meanings for these signals.
const (
	fastShutdown      = syscall.SIGINT
	immediateShutdown = syscall.SIGQUIT
)

const maxLogBytes = 8 << 20

var errPortTaken = errors.New("another program took the database's port")

// postmaster is one run of PostgreSQL's main process.
type postmaster struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

func (c *cluster) configuration() map[string]string {
	settings := map[string]string{
		"listen_addresses": loopback,
		"port":             strconv.Itoa(c.port),
		// A socket's path is limited to about 100 bytes; a data directory's is not.
		"unix_socket_directories": "",
		"max_connections":         "200",
		"shared_buffers":          "256MB",
		"fsync":                   "on",
		"wal_level":               "logical",
		// An event that the feed finds by rescanning still gets its exact commit time.
		"track_commit_timestamp": "on",
		// A stopped consumer must not fill the disk; it rescans when its slot is lost.
		"max_slot_wal_keep_size": "1GB",
		// Compiling takes longer than any of our queries.
		"jit":          "off",
		"timezone":     "UTC",
		"log_timezone": "UTC",
		// Statements and error details quote users' text, which `forget` could not erase from a log.
		"log_min_error_statement": "panic",
		"log_error_verbosity":     "terse",
		"log_checkpoints":         "off",
	}
	maps.Copy(settings, c.settings)
	return settings
}

// launch starts PostgreSQL on c.port and waits until it has recovered.
func (c *cluster) launch(ctx context.Context) (*postmaster, error) {
	running, err := c.awaitRunningLock(ctx)
	if err != nil {
		return nil, err
	}
	defer running.Close()
	log, err := c.openLog()
	if err != nil {
		return nil, err
	}
	defer log.Close()

	postgres, err := c.command(context.WithoutCancel(ctx), "postgres", running)
	if err != nil {
		return nil, err
	}
	defer postgres.release()
	postgres.Args = append(postgres.Args, "-D", postgres.path(dataDir))
	for name, value := range c.configuration() {
		postgres.Args = append(postgres.Args, "-c", name+"="+value)
	}
	postgres.Stdout, postgres.Stderr = log, log
	stopWithParent(postgres.SysProcAttr)

	process, err := spawn(postgres.Cmd)
	if err != nil {
		return nil, fmt.Errorf("start PostgreSQL: %w", err)
	}
	if err := c.awaitReady(ctx, process); err != nil {
		process.stop(ctx)
		return nil, err
	}
	return process, nil
}

func (c *cluster) openLog() (*os.File, error) {
	path := c.path(logFile)
	if info, err := os.Stat(path); err == nil && info.Size() > maxLogBytes {
		if err := os.Rename(path, path+".old"); err != nil {
			return nil, err
		}
	}
	return os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
}

func spawn(cmd *exec.Cmd) (*postmaster, error) {
	process := &postmaster{cmd: cmd, exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the starting thread ends, so keep that thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(process.exited)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // the log says why it ended
		}
	}()
	return process, <-started
}

func (c *cluster) awaitReady(ctx context.Context, process *postmaster) error {
	for {
		select {
		case <-process.exited:
			return c.startFailure()
		default:
		}
		if status := c.readStatus(); status.pid == process.pid() && status.ready {
			return nil
		}
		if !wait.For(ctx, pollInterval) {
			return fmt.Errorf("wait for PostgreSQL: %w", ctx.Err())
		}
	}
}

func (c *cluster) startFailure() error {
	log, _ := os.ReadFile(c.path(logFile))
	reason := lastLines(string(log))
	if strings.Contains(reason, "Address already in use") {
		return fmt.Errorf("%w, %d", errPortTaken, c.port)
	}
	return fmt.Errorf("PostgreSQL did not start; %s ends with:\n%s", c.path(logFile), withRemedy(reason))
}

func (p *postmaster) pid() int {
	return p.cmd.Process.Pid
}

// stop returns once the process has ended. Signalling fails only if it already has.
func (p *postmaster) stop(ctx context.Context) {
	_ = p.cmd.Process.Signal(fastShutdown)
	select {
	case <-p.exited:
	case <-ctx.Done():
		_ = p.cmd.Process.Signal(immediateShutdown)
		<-p.exited
	}
}
