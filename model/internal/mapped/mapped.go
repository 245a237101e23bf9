// Package mapped reads files through memory maps, so that they load at once and processes share their pages.
package mapped

import (
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// File is the contents of a file, which must not be written to.
type File []byte

// Open maps a file until Close is called.
func Open(path string) (File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() == 0 {
		return nil, fmt.Errorf("%s is empty", path)
	}
	contents, err := unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("map %s: %w", path, err)
	}
	return contents, nil
}

// Evict takes the pages that have been read out of this process's memory. They can still be read again.
func (f File) Evict() { _ = unix.Madvise(f, unix.MADV_DONTNEED) }

// Close ends the mapping, and with it every view of the file.
func (f File) Close() error { return unix.Munmap(f) }

// View reads a slice of numbers as another kind of number, without copying.
// Model files are little-endian, like amd64 and arm64.
func View[To, From any](values []From) []To {
	var from From
	var to To
	first := (*To)(unsafe.Pointer(unsafe.SliceData(values))) //nolint:gosec // The view covers no more bytes than values.
	return unsafe.Slice(first, uintptr(len(values))*unsafe.Sizeof(from)/unsafe.Sizeof(to))
}
