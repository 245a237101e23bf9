package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fleetline/fleetline/internal/airspace/flightfile"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// maxInputBytes bounds what is read whole. Geozone files are the largest.
const maxInputBytes = flightfile.MaxFileBytes

// readInput returns a file's bytes, or for "-" those of standard input.
func readInput(cmd *cobra.Command, path string) ([]byte, error) {
	input := cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		input = file
	}
	content, err := io.ReadAll(io.LimitReader(input, maxInputBytes+1))
	if len(content) > maxInputBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB: check that it is the right file, or split it", path, maxInputBytes>>20)
	}
	return content, err
}

// readText returns a file as UTF-8, whether it was saved as that or as UTF-16.
func readText(cmd *cobra.Command, path string) ([]byte, error) {
	content, err := readInput(cmd, path)
	if err != nil {
		return nil, err
	}
	if content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return content, nil
}

// readJSON decodes a file strictly.
func readJSON[T any](cmd *cobra.Command, path string) (decoded T, err error) {
	content, err := readText(cmd, path)
	if err != nil {
		return decoded, err
	}
	if err := wire.Decode(content, &decoded); err != nil {
		return decoded, fmt.Errorf("%s: %s", path, fault.From(err).Detail)
	}
	return decoded, nil
}
