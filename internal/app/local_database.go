package app

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"

	"github.com/fleetline/fleetline/internal/local"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/store/schema"
)

// LocalLogins derives each identity's password from the administrator's, so that
// every process that is given adminURL agrees on them with nothing else to share.
// Where the administrator needs no password, a secret in dir stands in.
func LocalLogins(dir local.Dir, adminURL string) (schema.Logins, error) {
	config, err := store.ParseURL(adminURL)
	if err != nil {
		return schema.Logins{}, fmt.Errorf("FLEETLINE_DATABASE_URL: %w", err)
	}
	secret := config.ConnConfig.Password
	if secret == "" {
		if secret, err = dir.Secret("logins", rand.Text); err != nil {
			return schema.Logins{}, err
		}
	}
	logins := schema.Logins{Prefix: schema.DefaultLoginPrefix, Passwords: map[grants.Identity]string{}}
	for _, identity := range grants.Identities() {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write([]byte(logins.User(identity)))
		logins.Passwords[identity] = hex.EncodeToString(mac.Sum(nil))
	}
	return logins, nil
}

// MigrateLocal brings the database at adminURL, or with none the embedded one,
// up to date. It returns the migrations that it applied.
func MigrateLocal(ctx context.Context, dir local.Dir, adminURL string, progress io.Writer) (applied []string, err error) {
	migrate := func(adminURL string) error {
		logins, err := LocalLogins(dir, adminURL)
		if err != nil {
			return err
		}
		applied, err = provision(ctx, adminURL, logins)
		return err
	}
	if adminURL != "" {
		err = migrate(adminURL)
	} else {
		err = dir.WithDatabase(ctx, progress, migrate)
	}
	return applied, err
}

func provision(ctx context.Context, adminURL string, logins schema.Logins) ([]string, error) {
	applied, err := schema.Provision(ctx, adminURL, logins)
	if err != nil {
		return nil, fmt.Errorf("prepare the database: %w", err)
	}
	return applied, nil
}
