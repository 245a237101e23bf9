package postgres

import (
	"context"
	"io"
)

// LoadAsOwner fills a database on any server from a dump. The URL's user comes to
// own everything in it, and the roles that the dump names need not exist.
func LoadAsOwner(ctx context.Context, databaseURL string, dump io.Reader) error {
	programs, err := locate(ctx, anyMajor, chooseAccount(ctx), io.Discard)
	if err != nil {
		return err
	}
	return programs.runClient(ctx, databaseURL, dump, nil,
		"pg_restore", "--single-transaction", "--no-owner", "--no-privileges", "--no-comments")
}
