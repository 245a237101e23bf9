package local

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/fleetline/fleetline/internal/kernel/wait"
)

// Ensure returns the connection of the directory's instance. If none is running
// it starts up in the background, and copies what that says to progress until it
// is ready. Of several callers at once, one starts it and the others wait.
func (d Dir) Ensure(ctx context.Context, up *exec.Cmd, progress io.Writer) (Connection, error) {
	if connection, ok, err := d.Running(); ok || err != nil {
		return connection, err
	}
	startLock, err := d.lockStart(ctx, progress)
	if err != nil {
		return Connection{}, err
	}
	defer startLock.Close()
	if connection, ok, err := d.awaitStable(ctx, progress); ok || err != nil {
		return connection, err
	}

	_, _ = fmt.Fprintf(progress, "Starting Fleetline in the background in %s (`fleetline down` stops it)\n", d)
	if err := d.startDetached(ctx, up, progress); err != nil {
		return Connection{}, err
	}
	// The process that we started may have exited because a `fleetline up` took the directory first.
	connection, ok, err := d.awaitStable(ctx, progress)
	if err == nil && !ok {
		err = fmt.Errorf("the background Fleetline did not start: see above, or %s", d.Path(logFile))
	}
	return connection, err
}

// Takeover acquires the directory for a foreground instance. It stops one that a client
// command started in the background, and fails with ErrBusy for any other.
func (d Dir) Takeover(ctx context.Context, progress io.Writer) (*Lock, error) {
	startLock, err := d.lockStart(ctx, progress)
	if err != nil {
		return nil, err
	}
	defer startLock.Close()
	connection, ok, err := d.awaitStable(ctx, progress)
	if err != nil {
		return nil, err
	}
	if ok && connection.Background {
		_, _ = fmt.Fprintf(progress, "Taking over from the Fleetline in the background (process %d)\n", connection.PID)
		if _, err := d.stop(ctx); err != nil {
			return nil, err
		}
	}
	return d.Acquire()
}

// lockStart waits for the start lock, which lets only one process at a time start or stop something in the directory.
func (d Dir) lockStart(ctx context.Context, progress io.Writer) (*flock.Flock, error) {
	if err := d.create(); err != nil {
		return nil, err
	}
	startLock := flock.New(d.Path(startLockFile))
	locked, err := startLock.TryLock()
	if err == nil && !locked {
		_, _ = fmt.Fprintf(progress, "Waiting for another fleetline command in %s\n", d)
		_, err = startLock.TryLockContext(ctx, pollInterval)
	}
	if err != nil {
		return nil, fmt.Errorf("use the data directory: %w; choose another with --data-dir", err)
	}
	return startLock, nil
}

// awaitStable waits until an instance that is starting or stopping is either ready or gone.
func (d Dir) awaitStable(ctx context.Context, progress io.Writer) (Connection, bool, error) {
	for attempt := 0; ; attempt++ {
		if connection, ok, err := d.Running(); ok || err != nil {
			return connection, ok, err
		}
		pid, held, err := d.holder()
		if err != nil || !held {
			return Connection{}, false, err
		}
		if attempt == 0 {
			_, _ = fmt.Fprintf(progress, "Waiting for Fleetline (process %d) to finish starting or stopping (`fleetline down` ends it)\n", pid)
		}
		if !wait.For(ctx, pollInterval) {
			return Connection{}, false, ctx.Err()
		}
	}
}

// startDetached returns once up is ready or has ended. It outlives this process and its terminal.
func (d Dir) startDetached(ctx context.Context, up *exec.Cmd, progress io.Writer) error {
	log, err := os.OpenFile(d.Path(logFile), os.O_CREATE|os.O_TRUNC|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	tail, err := os.Open(log.Name())
	if err != nil {
		return err
	}
	defer tail.Close()

	up.Stdout, up.Stderr = log, log
	up.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := up.Start(); err != nil {
		return fmt.Errorf("start Fleetline in the background: %w", err)
	}
	ended := make(chan error, 1)
	go func() { ended <- up.Wait() }()
	for {
		_, ready, err := d.Running()
		done := ready || err != nil || len(ended) > 0
		_, _ = io.Copy(progress, tail)
		if done {
			return err
		}
		if !wait.For(ctx, pollInterval) {
			return ctx.Err()
		}
	}
}
