package connect

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/run/local/standalone"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
)

// DatabaseURL is FLEETLINE_DATABASE_URL, else the administrator's URL of this
// machine's instance, which is started if need be.
func DatabaseURL(cmd *cobra.Command) (string, error) {
	if url := ExternalDatabaseURL(); url != "" {
		return url, nil
	}
	err := RequireLocal(cmd, "this command works on the database, and FLEETLINE_URL does not lead there: "+
		"set FLEETLINE_DATABASE_URL, or unset FLEETLINE_URL to use this machine's instance")
	if err != nil {
		return "", err
	}
	connection, err := Local(cmd)
	return connection.DatabaseURL, err
}

// WithDatabase runs a command that no API key can authorise. An administrator's
// URL is exchanged for identity's own login, and any other is used as it is.
func WithDatabase(cmd *cobra.Command, identity grants.Identity, run func(*store.DB) error) error {
	dir, err := DataDir(cmd)
	if err != nil {
		return err
	}
	url, err := DatabaseURL(cmd)
	if err != nil {
		return err
	}
	db, err := standalone.OpenAs(cmd.Context(), dir, url, identity)
	if err == nil {
		defer db.Close()
		err = run(db)
	}
	if store.IsDenied(err) {
		return fmt.Errorf("this command needs the database's %s login in FLEETLINE_DATABASE_URL: %w", identity, err)
	}
	return ExplainRefusedLogin(err)
}

// ExplainRefusedLogin says what to do when the database has refused a login. Other errors pass through.
func ExplainRefusedLogin(err error) error {
	user, reason, refused := store.RefusedLogin(err)
	switch {
	case !refused:
		return err
	case strings.HasSuffix(user, "_"+string(grants.Ceremony)):
		return fmt.Errorf("%s; the ceremony login works only for a while after the database's administrator runs `fleetline ceremony enable`", reason)
	default:
		return fmt.Errorf("%s; check the login in FLEETLINE_DATABASE_URL", reason)
	}
}
