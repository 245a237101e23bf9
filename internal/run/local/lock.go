package local

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/wait"
)

const (
	pollInterval = 20 * time.Millisecond
	// stopTimeout covers draining requests and the database's last checkpoint.
	stopTimeout = time.Minute
)

// ErrBusy means that another process holds the data directory.
var ErrBusy = errors.New("another Fleetline is running")

// Lock gives this process the sole use of a data directory.
//
// It is a POSIX record lock, because the kernel reports which process holds one, so
// there is no pid file to go stale. The catch is that closing any descriptor of the
// file releases the lock. The holder must therefore not call Running, Down or Ensure,
// which open it.
type Lock struct {
	dir  Dir
	file *os.File
}

// Acquire takes the directory, creating it if need be, or fails with ErrBusy.
func (d Dir) Acquire() (*Lock, error) {
	lock, err := d.acquire()
	if err == nil && exists(d.Path(restoringFile)) {
		lock.Release()
		return nil, fmt.Errorf("a restore into %s was interrupted: run `fleetline restore` again", d)
	}
	return lock, err
}

func (d Dir) acquire() (*Lock, error) {
	if err := d.create(); err != nil {
		return nil, err
	}
	if err := d.checkOwner(); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(d.Path(instanceLockFile), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, fmt.Errorf("use the data directory: %w; choose another with --data-dir", err)
	}
	if err := syscall.FcntlFlock(file.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK}); err != nil {
		_ = file.Close()
		if errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.EACCES) {
			return nil, d.busy()
		}
		return nil, fmt.Errorf("lock %s: %w", file.Name(), err)
	}
	lock := &Lock{dir: d, file: file}
	lock.RemoveConnection() // a killed instance may have left one
	return lock, nil
}

// checkOwner keeps a stray sudo from leaving files that the directory's user cannot open.
func (d Dir) checkOwner() error {
	var lock syscall.Stat_t
	if syscall.Stat(d.Path(instanceLockFile), &lock) == nil && int(lock.Uid) != os.Geteuid() && os.Geteuid() == 0 {
		return fmt.Errorf("%s belongs to user %d: run Fleetline as that user, or take the directory over with chown -R", d, lock.Uid)
	}
	return nil
}

func (d Dir) busy() error {
	where := ""
	if connection, ok, _ := d.Running(); ok {
		where = " at " + connection.URL
	}
	return fmt.Errorf("%w in %s%s: use it, stop it with `fleetline down`, or choose another --data-dir", ErrBusy, d, where)
}

// WriteConnection writes connection.json, which tells clients that the instance is ready.
func (l *Lock) WriteConnection(connection Connection) error {
	connection.PID = os.Getpid()
	text, err := json.MarshalIndent(connection, "", "  ")
	if err != nil {
		return err
	}
	return l.dir.WriteFile(connectionFile, append(text, '\n'))
}

// RemoveConnection stops new clients from finding the instance.
func (l *Lock) RemoveConnection() {
	_ = os.Remove(l.dir.Path(connectionFile)) // if this fails, clients still ignore the file, since its pid no longer holds the lock
}

// Release gives the directory up.
func (l *Lock) Release() {
	l.RemoveConnection()
	_ = l.file.Close() // nothing was written to it
}

// holder is the process that holds the directory. Its pid is 0 if it is in another container.
func (d Dir) holder() (pid int, held bool, err error) {
	file, err := os.Open(d.Path(instanceLockFile))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, false, nil
	}
	if err != nil {
		return 0, false, fmt.Errorf("look for a running Fleetline: %w", err)
	}
	defer file.Close()
	lock := syscall.Flock_t{Type: syscall.F_WRLCK}
	if err := syscall.FcntlFlock(file.Fd(), syscall.F_GETLK, &lock); err != nil {
		return 0, false, fmt.Errorf("look for a running Fleetline: %w", err)
	}
	return int(lock.Pid), lock.Type != syscall.F_UNLCK, nil
}

// Running returns the connection of the instance in the directory, if one is ready.
func (d Dir) Running() (Connection, bool, error) {
	pid, held, err := d.holder()
	if err != nil || !held {
		return Connection{}, false, err
	}
	connection, err := d.readConnection()
	if errors.Is(err, fs.ErrNotExist) {
		return Connection{}, false, nil
	}
	if err != nil {
		return Connection{}, false, fmt.Errorf("read %s: %w; `fleetline down` and a new start will rewrite it", d.Path(connectionFile), err)
	}
	return connection, pid == connection.PID || pid == 0, nil
}

// stop ends the instance in the directory and waits for it. It reports whether there was one.
func (d Dir) stop(ctx context.Context) (bool, error) {
	pid, held, err := d.holder()
	if err != nil || !held {
		return false, err
	}
	if pid <= 0 {
		return false, fmt.Errorf("the Fleetline in %s runs in another container: stop it there", d)
	}
	if err := syscall.Kill(pid, syscall.SIGTERM); err != nil && !errors.Is(err, syscall.ESRCH) {
		return false, fmt.Errorf("stop process %d: %w", pid, err)
	}
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	for {
		if now, held, err := d.holder(); err != nil || !held || now != pid {
			return true, err
		}
		if !wait.For(ctx, pollInterval) {
			return false, fmt.Errorf("process %d has not stopped: %w; `kill -9 %d` loses nothing that was acknowledged", pid, ctx.Err(), pid)
		}
	}
}
