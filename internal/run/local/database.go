package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/fleetline/fleetline/internal/run/local/postgres"
)

const (
	// databaseName is the database that every cluster starts with. The cluster is ours alone.
	databaseName = "postgres"
	// checkpointTimeout is how long the database gets to shut down cleanly.
	checkpointTimeout = 15 * time.Second
)

// Database is a directory's embedded database, running.
type Database struct {
	server *postgres.Server
}

// StartDatabase starts the embedded database, installing and creating it if need be.
func (l *Lock) StartDatabase(ctx context.Context, progress io.Writer) (*Database, error) {
	server, err := postgres.Start(ctx, postgres.Options{Dir: l.dir.Path(postgresDir), Progress: progress})
	if err != nil {
		return nil, err
	}
	return &Database{server: server}, nil
}

// URL is the administrator's connection string.
func (d *Database) URL() string {
	return d.server.URL(databaseName)
}

// Stop shuts the database down.
func (d *Database) Stop() error {
	ctx, cancel := context.WithTimeout(context.Background(), checkpointTimeout)
	defer cancel()
	return d.server.Stop(ctx)
}

// HasDatabase reports whether an embedded database was ever started here.
func (d Dir) HasDatabase() bool {
	return exists(d.Path(postgresDir))
}

// Down stops the directory's instance, or else the database that a killed one left
// behind. It reports whether there was an instance.
func (d Dir) Down(ctx context.Context, progress io.Writer) (bool, error) {
	if stopped, err := d.stop(ctx); stopped || err != nil || !d.HasDatabase() {
		return stopped, err
	}
	startLock, err := d.lockStart(ctx, progress)
	if err != nil {
		return false, err
	}
	defer startLock.Close()
	// One may have started while we waited for our startLock.
	if stopped, err := d.stop(ctx); stopped || err != nil {
		return stopped, err
	}
	return false, postgres.StopOrphan(ctx, d.Path(postgresDir))
}

// WithDatabase runs a short job, such as a migration, on the embedded database:
// the running instance's, or else one that is started for the job alone.
func (d Dir) WithDatabase(ctx context.Context, progress io.Writer, job func(databaseURL string) error) error {
	startLock, err := d.lockStart(ctx, progress)
	if err != nil {
		return err
	}
	defer startLock.Close()
	connection, running, err := d.awaitStable(ctx, progress)
	switch {
	case err != nil:
		return err
	case running && connection.ExternalDatabase:
		return fmt.Errorf("the Fleetline in %s runs on FLEETLINE_DATABASE_URL, not on the embedded database: "+
			"set that variable here too, or stop it with `fleetline down`", d)
	case running:
		_ = startLock.Close() // the instance is shared, so others need not wait for the job
		return job(connection.DatabaseURL)
	}

	lock, err := d.Acquire()
	if err != nil {
		return err
	}
	defer lock.Release()
	database, err := lock.StartDatabase(ctx, progress)
	if err != nil {
		return err
	}
	return errors.Join(job(database.URL()), database.Stop())
}
