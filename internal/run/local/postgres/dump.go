package postgres

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"os/exec"
	"strings"

	"github.com/jackc/pgx/v5"
)

const describeSnapshot = `
	SELECT pg_export_snapshot(),
	       current_setting('server_version_num')::int / 10000,
	       ARRAY(SELECT rolname::text FROM pg_roles WHERE rolname !~ '^pg_' AND rolname <> current_user ORDER BY 1)`

// Snapshot is a database as it stood at one instant. Writers go on meanwhile.
type Snapshot struct {
	// Roles are the users that were added to the cluster. A dump names them, but does not create them.
	Roles []string

	conn        *pgx.Conn
	id          string
	major       int
	databaseURL string
}

// TakeSnapshot opens a snapshot of the database as it is now. The caller closes the snapshot.
func TakeSnapshot(ctx context.Context, databaseURL string) (*Snapshot, error) {
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return nil, err
	}
	s := &Snapshot{conn: conn, databaseURL: databaseURL}
	_, err = conn.Exec(ctx, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
	if err == nil {
		err = conn.QueryRow(ctx, describeSnapshot).Scan(&s.id, &s.major, &s.Roles)
	}
	if err != nil {
		s.Close(ctx)
		return nil, err
	}
	return s, nil
}

// Close releases the snapshot.
func (s *Snapshot) Close(ctx context.Context) {
	_ = s.conn.Close(ctx) // it only read
}

// Dump writes the snapshot in pg_dump's custom format. Unlike a copy of the
// cluster's files, that holds no erased text and opens under later versions.
func (s *Snapshot) Dump(ctx context.Context, to io.Writer) error {
	programs, err := locate(ctx, s.major, chooseAccount(ctx), io.Discard)
	if err != nil {
		return err
	}
	return programs.runClient(ctx, s.databaseURL, nil, to, "pg_dump", "--format=custom", "--compress=0", "--snapshot="+s.id)
}

// Load fills a new cluster's database from a dump. The roles get no way to log in.
func (s *Server) Load(ctx context.Context, database string, roles []string, dump io.Reader) error {
	conn, err := pgx.Connect(ctx, s.URL(database))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	for _, role := range roles {
		if _, err := conn.Exec(ctx, "CREATE ROLE "+pgx.Identifier{role}.Sanitize()); err != nil {
			return err
		}
	}
	if err := s.cluster.programs.runClient(ctx, s.URL(database), dump, nil, "pg_restore", "--single-transaction"); err != nil {
		return err
	}
	// A dump has no statistics, and without them the first queries would get poor plans.
	_, err = conn.Exec(ctx, "ANALYZE")
	return err
}

func (i installation) runClient(ctx context.Context, databaseURL string, in io.Reader, out io.Writer, program string, args ...string) error {
	address, err := url.Parse(databaseURL)
	if err != nil {
		return fmt.Errorf("%s: the database URL is malformed", program)
	}
	// Other users can read a command's arguments, but not its environment.
	password, _ := address.User.Password()
	address.User = url.User(address.User.Username())

	cmd := exec.CommandContext(ctx, i.path(program), append(args, "--no-password", "--dbname="+address.String())...)
	cmd.Env = []string{"LC_ALL=C", "PGPASSWORD=" + password}
	var complaints strings.Builder
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, &complaints
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, lastLines(complaints.String()))
	}
	return nil
}
