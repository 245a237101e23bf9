// Package trust decides who may call, and which projects the public may see.
package trust

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

const (
	secretPrefix = "flk_"
	maxNameBytes = 256
)

// KeyRevoked is the type of the event that ends a key.
const KeyRevoked = "key.revoked"

// Key is an API key without its secret.
type Key struct {
	ID uuid.UUID `json:"id"`
	scope.Caller
	CreatedAt time.Time  `json:"created_at"`
	ExpiresAt *time.Time `json:"expires_at"`
	RevokedAt *time.Time `json:"revoked_at"`
}

// KeyStore keeps keys, each under the hash of its secret.
type KeyStore interface {
	// AddKey creates the key's tenant and project if they are new, and fails if that is not open. Adding a
	// secret that is already there changes nothing.
	AddKey(ctx context.Context, key Key, secretSHA256 []byte, events ...event.Event) error
	// KeysBySecret returns the keys that it finds, by the hash of their secrets.
	KeysBySecret(ctx context.Context, secretSHA256s [][]byte) (map[string]Key, error)
	// Keys lists a tenant's keys in order of id.
	Keys(ctx context.Context, tenant string, after uuid.UUID, limit int) ([]Key, error)
	// RevokeKey returns nil for a key that the event's tenant does not have.
	// Revoking a key again changes nothing.
	RevokeKey(ctx context.Context, id uuid.UUID, revoked event.Event) (*Key, error)
}

// Keys issues and checks API keys.
type Keys struct {
	Store KeyStore
	Now   func() time.Time

	recent recentKeys
	// everFound holds the hash of each unrevoked key that has been used here.
	everFound sync.Map
}

// KeyRequest asks for a key in the admin's own tenant.
type KeyRequest struct {
	Project   string       `json:"project"`
	Agent     string       `json:"agent"`
	Roles     []scope.Role `json:"roles"`
	ExpiresAt *time.Time   `json:"expires_at,omitzero" doc:"Absent means never."`
}

// IssuedKey carries a new key's secret, which cannot be read again.
type IssuedKey struct {
	ID  string `json:"id"`
	Key string `json:"key"`
}

// KeyPage is part of a tenant's keys, oldest first.
type KeyPage struct {
	Keys   []Key  `json:"keys"`
	Cursor string `json:"cursor,omitempty" doc:"Present while there may be more."`
}

// NewSecret returns the text of a new key.
func NewSecret() string { return secretPrefix + rand.Text() + rand.Text() }

// Create issues a key.
func (k *Keys) Create(ctx context.Context, admin scope.Caller, request KeyRequest) (IssuedKey, error) {
	holder, err := NewCaller(admin.Tenant, request.Project, request.Agent, request.Roles)
	if err != nil {
		return IssuedKey{}, err
	}
	key := k.newKey(holder)
	if key.ExpiresAt = request.ExpiresAt; key.ExpiresAt != nil && !key.ExpiresAt.After(key.CreatedAt) {
		return IssuedKey{}, fault.Field("expires_at", "is in the past")
	}
	created := adminEvent(admin, "key.created", key.ID.String(), key.CreatedAt)
	created.Facts = map[string]any{"project": holder.Project, "agent": holder.Agent, "roles": holder.Roles}
	secret := NewSecret()
	return IssuedKey{ID: key.ID.String(), Key: secret}, k.Store.AddKey(ctx, key, hashSecret(secret), created)
}

// Register stores a key whose secret was made elsewhere, as a tenant's first is.
func (k *Keys) Register(ctx context.Context, holder scope.Caller, secret string) (IssuedKey, error) {
	key := k.newKey(holder)
	return IssuedKey{ID: key.ID.String(), Key: secret}, k.Store.AddKey(ctx, key, hashSecret(secret))
}

// List returns the keys of the admin's tenant that follow cursor.
func (k *Keys) List(ctx context.Context, admin scope.Caller, cursor string, limit int) (KeyPage, error) {
	after, err := uuid.Parse(cursor)
	if err != nil && cursor != "" {
		return KeyPage{}, fault.Field("cursor", "is not one that this list gave")
	}
	var page KeyPage
	if page.Keys, err = k.Store.Keys(ctx, admin.Tenant, after, limit); len(page.Keys) == limit {
		page.Cursor = page.Keys[limit-1].ID.String()
	}
	return page, err
}

// Revoke ends a key for good: here at once, and in other processes within RevocationDelay.
func (k *Keys) Revoke(ctx context.Context, admin scope.Caller, id string) (Key, error) {
	keyID, err := uuid.Parse(id)
	if err != nil {
		// What was given may be the secret itself, so it is not repeated.
		return Key{}, fault.Missing("the key with that id (`fleetline keys list` shows ids)")
	}
	key, err := k.Store.RevokeKey(ctx, keyID, adminEvent(admin, KeyRevoked, keyID.String(), k.Now()))
	if err != nil {
		return Key{}, err
	}
	if key == nil {
		return Key{}, fault.Missing("key %s", keyID)
	}
	k.recent.clear()
	return *key, nil
}

func (k *Keys) newKey(holder scope.Caller) Key {
	return Key{ID: uuid.Must(uuid.NewV7()), Caller: holder, CreatedAt: k.Now()}
}

// adminEvent is shown to the admin and to auditors, not to the admin's whole project.
func adminEvent(admin scope.Caller, eventType, subjectID string, at time.Time) event.Event {
	e := event.New(admin, eventType, subjectID, at)
	e.Audience = event.ForAgent
	return e
}

// hashSecret needs no salt or stretching: a secret is random, not chosen.
func hashSecret(secret string) []byte {
	digest := sha256.Sum256([]byte(secret))
	return digest[:]
}

// NewCaller checks the names and roles that a credential would carry.
func NewCaller(tenant, project, agent string, roles []scope.Role) (scope.Caller, error) {
	project, err := CheckProjectName(project)
	if err != nil {
		return scope.Caller{}, err
	}
	if agent, err = wire.Label("agent", agent, maxNameBytes); err != nil {
		return scope.Caller{}, err
	}
	if len(roles) == 0 {
		return scope.Caller{}, fault.Field("roles", "needs at least one of %v", scope.AllRoles())
	}
	for _, role := range roles {
		if !slices.Contains(scope.AllRoles(), role) {
			return scope.Caller{}, fault.Field("roles", "has %q, which is not one of %v", role, scope.AllRoles())
		}
	}
	held := slices.DeleteFunc(scope.AllRoles(), func(role scope.Role) bool { return !slices.Contains(roles, role) })
	return scope.Caller{Tenant: tenant, Project: project, Agent: agent, Roles: held}, nil
}
