package model

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/fleetline/fleetline/model/internal/mapped"
	"github.com/fleetline/fleetline/model/internal/safetensors"
	"github.com/fleetline/fleetline/model/internal/tokenizer"
)

// install downloads beside the model's folder and renames, so that the folder is whole or absent.
func (c cache) install(ctx context.Context, model pin) (Bundle, error) {
	dir := c.dirOf(model)
	partial := dir + partialSuffix
	// A process that was killed may have left some.
	if err := os.RemoveAll(partial); err != nil {
		return Bundle{}, err
	}
	defer os.RemoveAll(partial)
	download := func(name string) error { return c.hub.download(ctx, model, name, partial, c.progress) }
	if err := downloadBundle(model, partial, download); err != nil {
		return Bundle{}, err
	}
	bundle, err := c.verify(model, partial)
	if err != nil {
		return Bundle{}, err
	}
	if err := os.RemoveAll(dir); err != nil {
		return Bundle{}, err
	}
	bundle.Dir = dir
	return bundle, os.Rename(partial, dir)
}

func downloadBundle(model pin, dir string, download func(name string) error) error {
	if model.fixesBytes() {
		for _, name := range bundleFiles {
			if err := download(name); err != nil {
				return err
			}
		}
		return nil
	}
	return downloadUnpinned(dir, download)
}

// downloadUnpinned reads each file as it arrives. An unsupported model is then refused before
// its weights are fetched, and a proxy's error page is never kept in place of a file.
func downloadUnpinned(dir string, download func(name string) error) error {
	if err := download(configName); err != nil {
		return err
	}
	config, err := readConfig(dir)
	if err != nil {
		return err
	}
	if config != nil {
		for _, name := range settingsFiles {
			if err := download(name); err != nil && !errors.Is(err, errNotFound) {
				return err
			}
		}
		if _, err := readSettings(dir, *config); err != nil {
			return err
		}
	}
	parsers := []struct {
		name  string
		parse func([]byte) error
	}{
		{tokenizerName, func(data []byte) error { _, err := tokenizer.Parse(data); return err }},
		{weightsName, func(data []byte) error { _, err := safetensors.Parse(data); return err }},
	}
	for _, p := range parsers {
		if err := download(p.name); err != nil {
			return err
		}
		file, err := mapped.Open(filepath.Join(dir, p.name))
		if err == nil {
			err = errors.Join(p.parse(file), file.Close())
		}
		if err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
	}
	return nil
}
