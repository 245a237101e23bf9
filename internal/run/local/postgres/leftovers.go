package postgres

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	statusFile = "postmaster.pid"
	// leftoverTimeout covers a shutdown checkpoint on a slow disk.
	leftoverTimeout = 2 * time.Minute
)

// status is what PostgreSQL says of itself in postmaster.pid. The file outlives
// a killed server, so its pid may belong to anything by now.
type status struct {
	pid     int
	started time.Time
	ready   bool
}

func (c *cluster) readStatus() status {
	const pidLine, startedLine, stateLine = 0, 2, 7
	text, _ := os.ReadFile(c.path(dataDir, statusFile)) // missing or partial: not ready
	lines := strings.Split(string(text), "\n")
	if len(lines) <= startedLine {
		return status{}
	}
	pid, _ := strconv.Atoi(lines[pidLine])
	startedUnix, _ := strconv.ParseInt(lines[startedLine], 10, 64)
	return status{
		pid:     pid,
		started: time.Unix(startedUnix, 0),
		ready:   len(lines) > stateLine && strings.TrimSpace(lines[stateLine]) == "ready",
	}
}

// StopOrphan ends a server that a killed process left running in dir. The caller
// must know that the cluster has no living owner.
func StopOrphan(ctx context.Context, dir string) error {
	return (&cluster{dir: dir}).stopLeftovers(ctx)
}

// stopLeftovers ends whatever an earlier run left working on the cluster.
func (c *cluster) stopLeftovers(ctx context.Context) error {
	running, err := c.awaitRunningLock(ctx)
	if err != nil {
		return err
	}
	return running.Close()
}

// awaitRunningLock returns the lock that every process of PostgreSQL inherits,
// so that getting it proves that the last of them has gone, whatever the pids
// say. On the way it shuts down a server that has lost its owner.
func (c *cluster) awaitRunningLock(ctx context.Context) (*os.File, error) {
	ctx, cancel := context.WithTimeout(ctx, leftoverTimeout)
	defer cancel()
	lock, err := awaitLock(ctx, c.path(runningLockFile), func(int) bool {
		old := c.readStatus()
		if old.pid <= 0 || !isPostmaster(old, c.path(dataDir)) {
			return true
		}
		// Stop it even if the lock is free, since a server that was started by hand does not hold the lock.
		_ = syscall.Kill(old.pid, fastShutdown) // it may have just ended
		return false
	})
	if err != nil {
		return nil, fmt.Errorf("wait for an earlier PostgreSQL in %s to end: %w", c.dir, err)
	}
	// PostgreSQL would refuse to start if the old pid had gone to another program.
	if err := os.Remove(c.path(dataDir, statusFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}
