package schema

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
)

// powers is what a login can do beyond the tables of the matrix.
type powers struct {
	Administers, Replicates, Creates, LogsInForEver bool
	Roles, OtherTables                              []string
}

// DriftInRoles describes the powers that a login should not have, and that provisioning does not take away.
func DriftInRoles(ctx context.Context, db *store.DB, logins Logins) (drift []string, err error) {
	known := slices.Collect(maps.Keys(expectedGrants(db.Engine)))
	for _, identity := range grants.Identities() {
		// An extension's own views, such as pg_stat_statements, are open to all.
		held, _, err := store.One(ctx, db, pgx.RowToStructByPos[powers], `
			SELECT rolsuper OR rolcreaterole OR rolcreatedb, rolreplication,
				has_schema_privilege(rolname, 'public', 'CREATE') OR has_database_privilege(rolname, current_database(), 'CREATE'),
				rolcanlogin AND coalesce(rolvaliduntil > now() + interval '1 day', true),
				ARRAY(SELECT g.rolname::text FROM pg_auth_members m JOIN pg_roles g ON g.oid = m.roleid WHERE m.member = r.oid ORDER BY 1),
				ARRAY(SELECT n.nspname || '.' || c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
					WHERE n.nspname IN ('public', $3) AND c.relkind IN ('r', 'p', 'v', 'm') AND n.nspname || '.' || c.relname <> ALL($2)
						AND has_table_privilege(r.rolname, c.oid, 'SELECT, INSERT, UPDATE, DELETE')
						AND NOT EXISTS (SELECT 1 FROM pg_depend d WHERE d.objid = c.oid AND d.deptype = 'e') ORDER BY 1)
			FROM pg_roles r WHERE rolname = $1`, logins.User(identity), known, grants.PublishedSchema)
		if err != nil {
			return nil, err
		}
		for _, finding := range held.beyond(identity) {
			drift = append(drift, fmt.Sprintf("the %s login %s", identity, finding))
		}
	}
	return drift, nil
}

func (p powers) beyond(identity grants.Identity) (findings []string) {
	if p.Administers {
		findings = append(findings, "is a superuser, or may create roles or databases; take that away with ALTER ROLE")
	}
	if p.Replicates && identity != grants.Feed {
		findings = append(findings, "may replicate, and so read everything; take that away with ALTER ROLE")
	}
	if p.LogsInForEver && identity == grants.Ceremony {
		findings = append(findings, "is enabled for more than a day; run `fleetline ceremony disable`")
	}
	for _, role := range p.Roles {
		if identity != grants.Feed || role != rdsReplication {
			findings = append(findings, "is a member of "+role+"; REVOKE that role from it")
		}
	}
	if identity == grants.Migrator {
		return findings // it owns the schema
	}
	if p.Creates {
		findings = append(findings, "may create tables or schemas; REVOKE CREATE from it")
	}
	for _, table := range p.OtherTables {
		findings = append(findings, "may use "+table+", which is not in the matrix; REVOKE ALL on it")
	}
	return findings
}
