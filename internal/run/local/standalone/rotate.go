package standalone

import (
	"context"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wait"
	"github.com/fleetline/fleetline/internal/run/local"
	"github.com/fleetline/fleetline/internal/store"
)

const rotationCheckInterval = time.Second

// RotateSigningKey replaces a data directory's key. The old secret is gone for
// good; its public key stays published, so what it signed still verifies.
func RotateSigningKey(dir local.Dir, purpose signing.Purpose) (signing.PublicKey, error) {
	secret := signing.NewSecret()
	key, err := signing.KeyFromSecret(secret, purpose)
	if err != nil {
		return signing.PublicKey{}, err
	}
	return key.Public, dir.ReplaceSecret(string(purpose), secret)
}

// watchKeyFile makes key sign with a new secret once RotateSigningKey has replaced its file.
func (s *Server) watchKeyFile(db *store.DB, key *signing.Key) {
	current := key.Public
	reload := func(ctx context.Context) error {
		next, err := s.SigningKey(current.Purpose)
		if err != nil || next.Public == current {
			return err
		}
		if err := db.PublishKey(ctx, next.Public); err != nil {
			return err
		}
		key.HandOver(next)
		current = next.Public
		s.Parts.Log.InfoContext(ctx, "signing with a new key", "purpose", current.Purpose, "kid", current.ID)
		return nil
	}
	s.inBackground(func(ctx context.Context) {
		for wait.For(ctx, rotationCheckInterval) {
			if err := reload(ctx); err != nil && ctx.Err() == nil {
				s.Parts.Log.WarnContext(ctx, "still signing with the old key", "purpose", current.Purpose, "error", err)
			}
		}
	})
}
