package local

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func syncFileSystem(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(unix.Syncfs(int(file.Fd())), file.Close())
}
