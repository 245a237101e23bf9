package postgres

import (
	"context"
	"errors"
	"os"
	"syscall"

	"github.com/fleetline/fleetline/internal/kernel/wait"
)

// awaitLock locks the file at path and returns it open. A child that inherits the
// file shares the lock, which lasts until the last of them has closed it or died.
// mayTry is asked before each attempt, counted from 0.
func awaitLock(ctx context.Context, path string, mayTry func(attempt int) bool) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	for attempt := 0; ; attempt++ {
		if mayTry(attempt) {
			err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
			if err == nil {
				return file, nil
			}
			if !errors.Is(err, syscall.EWOULDBLOCK) {
				return nil, errors.Join(err, file.Close())
			}
		}
		if !wait.For(ctx, pollInterval) {
			return nil, errors.Join(ctx.Err(), file.Close())
		}
	}
}
