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
	// stopPatience covers draining requests and the database's last checkpoint.
	stopPatience = time.Minute
)

// ErrBusy means that another process holds the data directory.
var ErrBusy = errors.New("another Fleetline is running")

// Instance is this process's hold on a data directory.
//
// The hold is a POSIX record lock, because the kernel will name the process that
// has one: no pid is ever read from a file that may have outlived it. The price
// is that the holder must not open the lock file again, as closing it would let
// go, so it must not call Running, Down or Ensure.
type Instance struct {
	dir  Dir
	lock *os.File
}

// Acquire takes the directory, creating it if need be, or fails with ErrBusy.
func (d Dir) Acquire() (*Instance, error) {
	instance, err := d.acquire()
	if err == nil && exists(d.Path(restoringFile)) {
		instance.Release()
		return nil, fmt.Errorf("a restore into %s was interrupted: run `fleetline restore` again", d)
	}
	return instance, err
}

func (d Dir) acquire() (*Instance, error) {
	if err := d.create(); err != nil {
		return nil, err
	}
	if err := d.checkOwner(); err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(d.Path(instanceLockFile), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, fmt.Errorf("use the data directory: %w; choose another with --data-dir", err)
	}
	if err := syscall.FcntlFlock(lock.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK}); err != nil {
		_ = lock.Close()
		if errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.EACCES) {
			return nil, d.busy()
		}
		return nil, fmt.Errorf("lock %s: %w", lock.Name(), err)
	}
	instance := &Instance{dir: d, lock: lock}
	instance.Withdraw() // what a killed instance left
	return instance, nil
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

// Announce tells clients that the instance is ready.
func (i *Instance) Announce(connection Connection) error {
	connection.PID = os.Getpid()
	text, err := json.MarshalIndent(connection, "", "  ")
	if err != nil {
		return err
	}
	return i.dir.WriteFile(connectionFile, append(text, '\n'))
}

// Withdraw stops new clients from finding the instance.
func (i *Instance) Withdraw() {
	_ = os.Remove(i.dir.Path(connectionFile)) // one left over is ignored, since its pid holds no lock
}

// Release gives the directory up.
func (i *Instance) Release() {
	i.Withdraw()
	_ = i.lock.Close() // nothing was written to it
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
	ctx, cancel := context.WithTimeout(ctx, stopPatience)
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
