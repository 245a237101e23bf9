package store

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/fleetline/fleetline/internal/store/grants"
)

const publicApplicationName = "fleetline-public"

// session is who a connection is, and where its queries will look.
type session struct{ Login, User, Database, Application, SearchPath string }

// AsPublication tunes a pool for the public page. Each time a connection is
// handed out, new or reused, it must be the publication login and nothing else.
func AsPublication(config *pgxpool.Config) {
	config.ConnConfig.RuntimeParams["application_name"] = publicApplicationName
	config.PrepareConn = func(ctx context.Context, conn *pgx.Conn) (bool, error) {
		rows, _ := conn.Query(ctx, `SELECT session_user::text, current_user::text, pg_catalog.current_database()::text,
			pg_catalog.current_setting('application_name'), pg_catalog.current_setting('search_path')`)
		got, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[session])
		if err != nil {
			// The connection has died, so the pool should try another.
			return false, ctx.Err()
		}
		user := conn.Config().User
		if !strings.HasSuffix(user, "_"+string(grants.Publication)) {
			return false, unavailable(fmt.Errorf("the public page must connect as the publication login, not as %q", user))
		}
		want := session{user, user, conn.Config().Database, publicApplicationName, grants.PublicationSearchPath}
		if got != want {
			return false, unavailable(fmt.Errorf("a connection is %+v, but should be %+v", got, want))
		}
		return true, nil
	}
}
