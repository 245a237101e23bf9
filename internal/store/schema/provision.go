package schema

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
)

// DefaultLoginPrefix names the logins fleetline_runtime, fleetline_feed and so on.
const DefaultLoginPrefix = "fleetline"

// Logins are the database users of one deployment.
type Logins struct {
	// Prefix keeps deployments apart on a shared server, where users are global.
	Prefix    string
	Passwords map[grants.Identity]string
}

// User returns the identity's user name.
func (l Logins) User(identity grants.Identity) string { return l.Prefix + "_" + string(identity) }

// URL returns adminURL with the identity's user and password in place of the admin's.
func (l Logins) URL(adminURL string, identity grants.Identity) string {
	parsed, err := url.Parse(adminURL)
	if err != nil || parsed.Scheme == "" {
		// In the keyword form of a connection string, a later keyword wins.
		return fmt.Sprintf("%s user=%s password=%s", adminURL, l.User(identity), l.Passwords[identity])
	}
	parsed.User = url.UserPassword(l.User(identity), l.Passwords[identity])
	return parsed.String()
}

func (l Logins) role(identity grants.Identity) string {
	return pgx.Identifier{l.User(identity)}.Sanitize()
}

// Provision creates the logins, migrates as the migrator, and grants each login
// what the matrix gives it. It returns the migrations that it applied, and is
// safe to run again and twice at once.
func Provision(ctx context.Context, adminURL string, logins Logins) (names []string, err error) {
	admin, err := store.Open(ctx, adminURL)
	if err != nil {
		return nil, err
	}
	defer admin.Close()
	err = exclusively(ctx, admin, provisionLock, func(conn *pgx.Conn) error {
		if err := createLogins(ctx, conn, logins); err != nil {
			return fmt.Errorf("create the logins: %w", err)
		}
		migrator, err := store.Open(ctx, logins.URL(adminURL, grants.Migrator))
		if err != nil {
			return err
		}
		defer migrator.Close()
		if names, err = Migrate(ctx, migrator); err != nil {
			return err
		}
		return grant(ctx, migrator, logins)
	})
	return names, err
}

func createLogins(ctx context.Context, conn *pgx.Conn, logins Logins) error {
	rows, _ := conn.Query(ctx, `SELECT rolname FROM pg_roles`)
	existing, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return err
	}
	var script strings.Builder
	for _, identity := range grants.Identities() {
		verb := "CREATE"
		if slices.Contains(existing, logins.User(identity)) {
			verb = "ALTER"
		}
		password, err := conn.PgConn().EscapeString(logins.Passwords[identity])
		if err != nil {
			return err
		}
		fmt.Fprintf(&script, "%s ROLE %s LOGIN PASSWORD '%s';\n", verb, logins.role(identity), password)
	}
	fmt.Fprintf(&script, "ALTER ROLE %s REPLICATION;\n", logins.role(grants.Feed))
	fmt.Fprintf(&script, "GRANT CREATE ON SCHEMA public TO %s;\n", logins.role(grants.Migrator))
	fmt.Fprintf(&script, "GRANT CREATE ON DATABASE %s TO %s;\n",
		pgx.Identifier{conn.Config().Database}.Sanitize(), logins.role(grants.Migrator))
	script.WriteString("CREATE EXTENSION IF NOT EXISTS vector;")
	_, err = conn.Exec(ctx, script.String())
	return err
}

func grant(ctx context.Context, migrator *store.DB, logins Logins) error {
	matrix := grants.All()
	var script strings.Builder
	for _, table := range slices.Sorted(maps.Keys(matrix)) {
		for identity, privileges := range matrix[table] {
			fmt.Fprintf(&script, "GRANT %s ON %s TO %s;\n", privileges, table, logins.role(identity))
		}
	}
	if _, err := migrator.Pool.Exec(ctx, script.String()); err != nil {
		return fmt.Errorf("grant privileges: %w", err)
	}
	return nil
}
