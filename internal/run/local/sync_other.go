//go:build !linux

package local

import "errors"

func syncFileSystem(string) error { return errors.ErrUnsupported }
