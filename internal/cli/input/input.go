// Package input reads the files that commands are given.
package input

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// maxInputBytes bounds what is read whole. Geozone files are the largest.
const maxInputBytes = geofile.MaxFileBytes

// Bytes returns a file's bytes, or for "-" those of standard input.
func Bytes(cmd *cobra.Command, path string) ([]byte, error) {
	reader := cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		reader = file
	}
	content, err := io.ReadAll(io.LimitReader(reader, maxInputBytes+1))
	if len(content) > maxInputBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB: check that it is the right file, or split it", path, maxInputBytes>>20)
	}
	return content, err
}

// Text returns a file as UTF-8, whether it was saved as that or as UTF-16.
func Text(cmd *cobra.Command, path string) ([]byte, error) {
	content, err := Bytes(cmd, path)
	if err != nil {
		return nil, err
	}
	if content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return content, nil
}

// JSON decodes a file strictly.
func JSON[T any](cmd *cobra.Command, path string) (decoded T, err error) {
	content, err := Text(cmd, path)
	if err != nil {
		return decoded, err
	}
	if err := wire.Decode(content, &decoded); err != nil {
		return decoded, fmt.Errorf("%s: %s", path, fault.From(err).Detail)
	}
	return decoded, nil
}

// KeySet reads the public keys that `fleetline receipt jwks` saved.
func KeySet(cmd *cobra.Command, path string) (keys signing.KeySet, err error) {
	text, err := Text(cmd, path)
	if err != nil {
		return keys, err
	}
	if wire.Unmarshal(text, &keys) != nil || len(keys.Keys) == 0 {
		return keys, fmt.Errorf("%s is not a key set; `fleetline receipt jwks` saves one", path)
	}
	return keys, nil
}
