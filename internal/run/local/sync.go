package local

import (
	"errors"
	"os"

	"golang.org/x/sync/errgroup"
)

// manyFiles is the number from which flushing a whole file system costs less than flushing each file.
const manyFiles = 16

// syncFiles puts some files of one file system on the disk.
func syncFiles(paths []string) error {
	if len(paths) >= manyFiles {
		if err := syncFileSystem(paths[0]); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	// Files that are synced together share the disk's flushes.
	var syncs errgroup.Group
	syncs.SetLimit(manyFiles)
	for _, path := range paths {
		syncs.Go(func() error { return syncPath(path) })
	}
	return syncs.Wait()
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
