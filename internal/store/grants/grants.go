// Package grants says which database identity may do what to each table.
package grants

import "maps"

// Identity is one of the logins that Fleetline connects as.
type Identity string

// The identities.
const (
	Migrator    Identity = "migrator" // owns the schema, and alone may change it
	Runtime     Identity = "runtime"
	Feed        Identity = "feed"
	Audit       Identity = "audit"
	Publication Identity = "publication"
	Ceremony    Identity = "ceremony"
)

// Identities lists them all.
func Identities() []Identity {
	return []Identity{Migrator, Runtime, Feed, Audit, Publication, Ceremony}
}

// Privileges is a list of table privileges, as GRANT spells it.
type Privileges string

const (
	read        Privileges = "SELECT"
	insertOnly  Privileges = "INSERT"
	appendOnly  Privileges = "SELECT, INSERT"
	appendErase Privileges = "SELECT, INSERT, DELETE"
	appendEdit  Privileges = "SELECT, INSERT, UPDATE"
	readWrite   Privileges = "SELECT, INSERT, UPDATE, DELETE"
)

// Matrix maps each table to who may use it. What it leaves out is denied.
type Matrix map[string]map[Identity]Privileges

// All returns the matrix of the whole schema.
func All() Matrix {
	all := Matrix{}
	for _, area := range []Matrix{
		core,
		search,
		claims,
		airspace,
		ledger,
		demo,
		sockets,
		trust,
	} {
		maps.Copy(all, area)
	}
	return all
}
