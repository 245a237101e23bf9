// Package scope says who is calling. A caller comes from a credential and
// never from a request's body.
package scope

import (
	"slices"

	"github.com/fleetline/fleetline/internal/kernel/fault"
)

// Role is one thing that a credential may do. No role implies another.
type Role string

// The roles.
const (
	Read   Role = "read"
	Write  Role = "write"
	Ingest Role = "ingest"
	Fly    Role = "fly"
	Review Role = "review" // ends a project's conflicts and changes anyone's claims
	Verify Role = "verify" // judges episodes for the whole tenant
	Audit  Role = "audit"
	Admin  Role = "admin"
	// Emergency, beside Fly, pre-empts other operators' bookings.
	Emergency Role = "emergency"
)

// AllRoles lists every role.
func AllRoles() []Role {
	return []Role{Read, Write, Ingest, Fly, Review, Verify, Audit, Admin, Emergency}
}

// Names that Fleetline itself uses.
const (
	DefaultTenant  = "default"
	DefaultProject = "default"
	// DemoTenant keeps invented episodes away from real flights.
	DemoTenant = "demo"
	// VerdictProject holds a tenant's episode verdicts. No key can be issued
	// for it, since the names that keys accept never start with an underscore.
	VerdictProject = "_verdicts"
)

// Caller is an authenticated agent.
type Caller struct {
	Tenant  string `json:"tenant"`
	Project string `json:"project"`
	Agent   string `json:"agent"`
	Roles   []Role `json:"roles"`
}

// Has reports whether the caller holds role.
func (c Caller) Has(role Role) bool { return slices.Contains(c.Roles, role) }

// Require returns a Forbidden fault unless the caller holds role.
func (c Caller) Require(role Role) error {
	if c.Has(role) {
		return nil
	}
	return fault.New(fault.Forbidden, "missing_role", "this needs a key with the %q role; an admin can issue one", role)
}
