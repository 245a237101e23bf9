package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

const keysDir = "keys"

// SecretPath is the file of a secret.
func (d Dir) SecretPath(name string) string {
	return d.Path(keysDir, name)
}

// Secret returns the text that the directory keeps under name. The first caller generates it.
func (d Dir) Secret(name string, generate func() string) (string, error) {
	if err := os.MkdirAll(d.Path(keysDir), 0o700); err != nil {
		return "", err
	}
	lock := flock.New(d.Path(keysDir, ".lock"))
	defer lock.Close()
	if err := lock.Lock(); err != nil {
		return "", err
	}
	text, err := os.ReadFile(d.SecretPath(name))
	if errors.Is(err, fs.ErrNotExist) {
		secret := generate()
		return secret, d.ReplaceSecret(name, secret)
	}
	if err != nil {
		return "", err
	}
	secret := strings.TrimSpace(string(text))
	if secret == "" {
		return "", fmt.Errorf("%s is empty: put it back from a backup, or remove it to get a new one", d.SecretPath(name))
	}
	return secret, nil
}

// ReplaceSecret overwrites the text that the directory keeps under name.
func (d Dir) ReplaceSecret(name, secret string) error {
	return d.WriteFile(filepath.Join(keysDir, name), []byte(secret+"\n"))
}

// TakeSecrets replaces each of the directory's secrets with the one that another has under that name, if it has one.
func (d Dir) TakeSecrets(from Dir) error {
	entries, err := os.ReadDir(d.Path(keysDir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil // it has never served
	}
	for _, entry := range entries {
		text, err := os.ReadFile(from.SecretPath(entry.Name()))
		if secret := strings.TrimSpace(string(text)); err == nil && secret != "" {
			err = d.ReplaceSecret(entry.Name(), secret)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return err
}
