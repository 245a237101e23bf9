package standalone

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/run/local"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/store/schema"
)

const soleUserNotice = "The user in FLEETLINE_DATABASE_URL may not create roles, so Fleetline does everything as that one user. " +
	"Give it an administrator's URL to get a login with least privilege for each task."

// databaseLogins are the ways into the database of a local instance.
type databaseLogins struct {
	schema.Logins
	// SoleUser is set if the user that we were given may not create the others, and so is used for every task.
	SoleUser bool
}

// URL reaches the database at adminURL as identity.
func (d databaseLogins) URL(adminURL string, identity grants.Identity) string {
	if d.SoleUser {
		return adminURL
	}
	return d.Logins.URL(adminURL, identity)
}

// deriveLogins derives each identity's password from the administrator's, so that
// every process that is given adminURL agrees on them with nothing else to share.
// Where the administrator needs no password, a secret kept in dir is used instead.
func deriveLogins(ctx context.Context, dir local.Dir, adminURL string) (databaseLogins, error) {
	admin, err := store.Open(ctx, adminURL)
	if err != nil {
		if fault.Is(err, "database_unavailable") {
			err = fault.From(err).Cause // without the advice to try again, which does not fix a wrong URL
		}
		return databaseLogins{}, fmt.Errorf("open the database: %w; check FLEETLINE_DATABASE_URL, or unset it to use the embedded one", err)
	}
	defer admin.Close()
	if may, err := schema.MayProvision(ctx, admin); err != nil || !may {
		return databaseLogins{SoleUser: true}, err
	}

	secret := admin.Pool.Config().ConnConfig.Password
	if secret == "" {
		if secret, err = dir.Secret("logins", rand.Text); err != nil {
			return databaseLogins{}, err
		}
	}
	logins := schema.Logins{Prefix: schema.DefaultLoginPrefix, Passwords: map[grants.Identity]string{}}
	for _, identity := range grants.Identities() {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write([]byte(logins.User(identity)))
		logins.Passwords[identity] = hex.EncodeToString(mac.Sum(nil))
	}
	return databaseLogins{Logins: logins}, nil
}

// Migrate brings the database at adminURL, or with none the embedded one,
// up to date. It returns the migrations that it applied.
func Migrate(ctx context.Context, dir local.Dir, adminURL string, progress io.Writer) (applied []string, err error) {
	migrate := func(adminURL string) error {
		logins, err := deriveLogins(ctx, dir, adminURL)
		if err != nil {
			return err
		}
		applied, err = logins.provision(ctx, adminURL, progress)
		return err
	}
	if adminURL != "" {
		err = migrate(adminURL)
	} else {
		err = dir.WithDatabase(ctx, progress, migrate)
	}
	return applied, err
}

func (d databaseLogins) provision(ctx context.Context, adminURL string, progress io.Writer) (applied []string, err error) {
	if d.SoleUser {
		fmt.Fprintln(progress, soleUserNotice)
		return migrateAsSoleUser(ctx, adminURL)
	}
	if applied, err = schema.Provision(ctx, adminURL, d.Logins); err != nil {
		return nil, fmt.Errorf("prepare the database: %w", err)
	}
	return applied, nil
}

func migrateAsSoleUser(ctx context.Context, url string) ([]string, error) {
	db, err := store.Open(ctx, url)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	// A user with no right to change the schema can still serve on one that is current.
	if _, err := schema.Check(ctx, db); err == nil {
		return nil, nil
	}
	applied, err := schema.Migrate(ctx, db)
	if err != nil {
		return nil, fmt.Errorf("prepare the database: %w; this user must own it, and an administrator must have run CREATE EXTENSION vector", err)
	}
	return applied, nil
}

// OpenAs connects as identity, given an administrator's URL or that login's own.
func OpenAs(ctx context.Context, dir local.Dir, url string, identity grants.Identity) (*store.DB, error) {
	logins, err := deriveLogins(ctx, dir, url)
	if err != nil {
		return nil, err
	}
	return store.Open(ctx, logins.URL(url, identity))
}
