package schema

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/store"
)

// MayProvision reports whether db's user may create the logins.
func MayProvision(ctx context.Context, db *store.DB) (bool, error) {
	may, _, err := store.One(ctx, db, pgx.RowTo[bool], `SELECT rolsuper OR rolcreaterole FROM pg_roles WHERE rolname = current_user`)
	return may, err
}
