// Package local looks after a Fleetline on one machine: its data directory, the
// one instance that may run in it, and its backups.
package local

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// What this package keeps in a data directory. Anything else there is backed up as it is.
const (
	postgresDir      = "postgres"
	connectionFile   = "connection.json"
	logFile          = "fleetline.log"
	instanceLockFile = "instance.lock"
	startLockFile    = "start.lock"
	restoringFile    = "restore.unfinished"
	// idFile lists the backups that were taken of the directory, which tells it from earlier copies, whatever it is renamed to.
	idFile = "instance.id"
	// PublicationFile holds the publication login alone, so that the public page
	// need not read connection.json, which has the administrator's.
	PublicationFile = "publication.url"
)

// Dir is the absolute path of a data directory.
type Dir string

// FindDir resolves path, or with none, this user's default data directory. It creates nothing.
func FindDir(path string) (Dir, error) {
	if path == "" {
		base, err := userDataDir()
		if err != nil {
			return "", fmt.Errorf("find the data directory: %w; pass --data-dir or set FLEETLINE_DATA_DIR", err)
		}
		path = filepath.Join(base, "fleetline")
	}
	absolute, err := filepath.Abs(path)
	return Dir(absolute), err
}

func userDataDir() (string, error) {
	if runtime.GOOS == "darwin" {
		return os.UserConfigDir()
	}
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share"), err
}

// Path names a file or folder in the directory.
func (d Dir) Path(names ...string) string {
	return filepath.Join(string(d), filepath.Join(names...))
}

func (d Dir) create() error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return fmt.Errorf("create the data directory: %w; choose another with --data-dir", err)
	}
	return nil
}

// Connection tells clients how to reach the instance that runs in a directory.
type Connection struct {
	URL         string `json:"url"`
	Key         string `json:"key"`
	DatabaseURL string `json:"database_url"`
	// ExternalDatabase is set if the database is not the embedded one.
	ExternalDatabase bool `json:"external_database,omitempty"`
	// Background is set if a client command started the instance.
	Background bool `json:"background,omitempty"`
	PID        int  `json:"pid"`
}

func (d Dir) readConnection() (Connection, error) {
	var connection Connection
	text, err := os.ReadFile(d.Path(connectionFile))
	if err != nil {
		return connection, err
	}
	return connection, json.Unmarshal(text, &connection)
}

// WriteFile puts a file that only this user can read in the directory, whole or not at all.
func (d Dir) WriteFile(name string, content []byte) error {
	path := d.Path(name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".new-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
