package model

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/fleetline/fleetline/model/internal/mapped"
)

// exportedName is the one file of an exported BERT model.
const exportedName = "model" + preparedSuffix

// Set is the folders of all the models that a server uses. It may lack the comparer or the reranker.
type Set struct{ EmbedderDir, ComparerDir, RerankerDir string }

// Export writes the set into one folder, for Options.Dir.
func (s Set) Export(dir string) error {
	for folder, from := range map[string]string{"": s.EmbedderDir, ComparerFolder: s.ComparerDir, RerankerFolder: s.RerankerDir} {
		if from == "" {
			continue
		}
		if err := Export(from, filepath.Join(dir, folder)); err != nil {
			return err
		}
	}
	return nil
}

// Export writes the bundle in the folder from into dir, in the form that starts fastest, for a machine with no cache.
// The result suits every kind of processor, and keeps the bundle's digest.
func Export(from, dir string) error {
	digest, err := Digest(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	config, err := readConfig(from)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", from, err)
	case isExported(from):
		return copyFiles(dir, from, exportedName)
	case config == nil:
		return copyFiles(dir, from, bundleFiles...)
	}
	t, header, err := prepare(Bundle{Digest: digest, Dir: from}, *config)
	if err != nil {
		return fmt.Errorf("%s: %w", from, err)
	}
	return writePrepared(filepath.Join(dir, exportedName), header, t.network)
}

func copyFiles(to, from string, names ...string) error {
	for _, name := range names {
		content, err := os.ReadFile(filepath.Join(from, name))
		if err == nil {
			err = os.WriteFile(filepath.Join(to, name), content, 0o600)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isExported(dir string) bool {
	return exists(filepath.Join(dir, exportedName)) && !exists(filepath.Join(dir, weightsName))
}

func exportedDigest(dir string) (string, error) {
	path := filepath.Join(dir, exportedName)
	file, err := mapped.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	header, _, err := parsePrepared(file)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return header.Digest, nil
}
