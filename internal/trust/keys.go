// Package trust decides who may call, and which rules are in force.
package trust

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

const (
	secretPrefix = "flk_"
	maxNameBytes = 256
)

// Key is an API key as it is stored: without its secret.
type Key struct {
	ID           uuid.UUID
	SecretSHA256 []byte
	Caller       scope.Caller
	CreatedAt    time.Time
}

// KeyStore keeps keys.
type KeyStore interface {
	// AddKey creates the key's tenant and project if they are new. Adding a
	// secret that is already there changes nothing.
	AddKey(ctx context.Context, key Key) error
	// KeyBySecret returns nil for an unknown secret.
	KeyBySecret(ctx context.Context, secretSHA256 []byte) (*Key, error)
}

// Keys issues and checks API keys.
type Keys struct {
	Store KeyStore
	Now   func() time.Time
}

// KeyRequest asks for a key in the admin's own tenant.
type KeyRequest struct {
	Project string       `json:"project"`
	Agent   string       `json:"agent"`
	Roles   []scope.Role `json:"roles"`
}

// IssuedKey carries a new key's secret, which cannot be read again.
type IssuedKey struct {
	ID  string `json:"id"`
	Key string `json:"key"`
}

// NewSecret returns the text of a new key.
func NewSecret() string { return secretPrefix + rand.Text() + rand.Text() }

// Create issues a key.
func (k *Keys) Create(ctx context.Context, admin scope.Caller, request KeyRequest) (IssuedKey, error) {
	if err := admin.Require(scope.Admin); err != nil {
		return IssuedKey{}, err
	}
	holder, err := request.holder(admin.Tenant)
	if err != nil {
		return IssuedKey{}, err
	}
	return k.Register(ctx, holder, NewSecret())
}

// Register stores a key whose secret was made elsewhere, as a tenant's first is.
func (k *Keys) Register(ctx context.Context, holder scope.Caller, secret string) (IssuedKey, error) {
	key := Key{ID: uuid.New(), SecretSHA256: hashSecret(secret), Caller: holder, CreatedAt: k.Now()}
	return IssuedKey{ID: key.ID.String(), Key: secret}, k.Store.AddKey(ctx, key)
}

// Authenticate returns the holder of a key.
func (k *Keys) Authenticate(ctx context.Context, secret string) (scope.Caller, error) {
	key, err := k.Store.KeyBySecret(ctx, hashSecret(secret))
	if err != nil {
		return scope.Caller{}, err
	}
	if key == nil {
		return scope.Caller{}, fault.New(fault.Unauthenticated, "invalid_key", "the key is not valid; an admin can issue a new one")
	}
	return key.Caller, nil
}

// hashSecret needs no salt or stretching: a secret is random, not chosen.
func hashSecret(secret string) []byte {
	digest := sha256.Sum256([]byte(secret))
	return digest[:]
}

func (r KeyRequest) holder(tenant string) (scope.Caller, error) {
	project, err := wire.Label("project", r.Project, maxNameBytes)
	if err != nil {
		return scope.Caller{}, err
	}
	if strings.HasPrefix(project, "_") {
		return scope.Caller{}, fault.Field("project", "may not start with an underscore, which marks reserved projects")
	}
	agent, err := wire.Label("agent", r.Agent, maxNameBytes)
	if err != nil {
		return scope.Caller{}, err
	}
	if len(r.Roles) == 0 {
		return scope.Caller{}, fault.Field("roles", "needs at least one of %v", scope.AllRoles())
	}
	for _, role := range r.Roles {
		if !slices.Contains(scope.AllRoles(), role) {
			return scope.Caller{}, fault.Field("roles", "has %q, which is not one of %v", role, scope.AllRoles())
		}
	}
	return scope.Caller{Tenant: tenant, Project: project, Agent: agent, Roles: r.Roles}, nil
}
