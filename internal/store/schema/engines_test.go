package schema_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
	"github.com/fleetline/fleetline/migrations"
)

// These tests stand in for a CockroachDB cluster as far as PostgreSQL can.

func migrationsOf(t *testing.T, engine string) []migrations.Migration {
	known, err := migrations.For(engine)
	if err != nil {
		t.Fatal(err)
	}
	return known
}

func TestBothEnginesGetTheSameTablesAndColumns(t *testing.T) {
	const describe = `SELECT array_agg(concat_ws(' ', table_name, column_name, udt_name, is_nullable))
		FROM information_schema.columns WHERE table_schema = 'public' AND table_name <> 'schema_migrations'`
	tuningOnly := regexp.MustCompile(`CREATE VECTOR INDEX|CONFIGURE ZONE`)
	postgres, cockroach := migrationsOf(t, "postgres"), migrationsOf(t, "cockroach")
	if !slices.EqualFunc(postgres, cockroach, func(a, b migrations.Migration) bool { return a.Name == b.Name }) {
		t.Fatal("the engines have different lists of migrations")
	}
	db := dbtest.Open(t, dbtest.Empty(t))
	dbtest.Exec(t, db, `CREATE EXTENSION IF NOT EXISTS vector`)
	for i, migration := range cockroach {
		if migration.Version != i+1 {
			t.Errorf("%s should be number %d", migration.Name, i+1)
		}
		// CockroachDB can stop halfway through a step, and then runs all of it again.
		for _, statement := range slices.Repeat(migration.Statements(), 2) {
			if !tuningOnly.MatchString(statement) {
				dbtest.Exec(t, db, statement)
			}
		}
	}
	got, want := dbtest.Value[[]string](t, db, describe), dbtest.Value[[]string](t, dbtest.New(t).Admin(t), describe)
	for _, column := range slices.Concat(got, want) {
		if !slices.Contains(got, column) || !slices.Contains(want, column) {
			t.Errorf("only one engine has %s", column)
		}
	}
}

var unportable = map[string]*regexp.Regexp{
	"advisory locks do nothing":             regexp.MustCompile(`pg_(try_)?advisory`),
	"no LISTEN or NOTIFY":                   regexp.MustCompile(`\b(LISTEN|NOTIFY|pg_notify)\b`),
	"no halfvec or HNSW":                    regexp.MustCompile(`halfvec|hnsw`),
	"full-text functions differ":            regexp.MustCompile(`websearch_to_tsquery|ts_rank|setweight`),
	"no transaction ids, WAL or row places": regexp.MustCompile(`\b(xid8|xmin|ctid)\b|pg_current_|pg_xact_|pg_replication|pg_publication|pg_stat_`),
	"planner settings differ":               regexp.MustCompile(`enable_(seqscan|sort)|plan_cache_mode|\bjit\b`),
	"SKIP LOCKED is limited":                regexp.MustCompile(`SKIP LOCKED`),
	"DO UPDATE must name its index":         regexp.MustCompile(`ON CONFLICT\s+DO UPDATE`),
	"INT differs in width":                  regexp.MustCompile(`(?i)(::|^\s+\w+\s+)(int|integer)\b`),
	"sequences are hot spots":               regexp.MustCompile(`(?i)\b(big)?serial\b|nextval|AS IDENTITY|CREATE SEQUENCE`),
	"no ranges, domains or exclusions":      regexp.MustCompile(`\b(tstz|int8)range\b|CREATE DOMAIN|EXCLUDE USING`),
	"logic belongs in Go":                   regexp.MustCompile(`CREATE (OR REPLACE )?(TRIGGER|FUNCTION)|DO \$\$`),
	"no column grants":                      regexp.MustCompile(`GRANT \w+ \(`),
}

var mutation = regexp.MustCompile(`(?:INSERT INTO|DELETE FROM|\(\s*UPDATE|^\s*UPDATE|\)\s*UPDATE)\s+(\w+)`)

func objections(sql string) (found []string) {
	for reason, pattern := range unportable {
		if pattern.MatchString(sql) {
			found = append(found, reason)
		}
	}
	written := map[string]bool{}
	for _, match := range mutation.FindAllStringSubmatch(sql, -1) {
		if written[match[1]] {
			found = append(found, "one statement may not write a table twice")
		}
		written[match[1]] = true
	}
	return found
}

// sharedLiterals returns the strings of a file's declarations that never ask which engine runs.
func sharedLiterals(t *testing.T, path string) (literals []string) {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, declaration := range file.Decls {
		var own []string
		behindSeam := false
		ast.Inspect(declaration, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.BasicLit:
				own = append(own, strings.Trim(node.Value, "`\""))
			case *ast.Ident:
				behindSeam = behindSeam || node.Name == "Postgres" || node.Name == "Cockroach"
			}
			return true
		})
		if !behindSeam {
			literals = append(literals, own...)
		}
	}
	return literals
}

func TestSharedSQLIsPortable(t *testing.T) {
	for _, bad := range []string{`SELECT pg_advisory_lock(1)`, `SELECT a::int`, `WITH d AS (DELETE FROM t) INSERT INTO t VALUES (1)`} {
		if len(objections(bad)) == 0 {
			t.Fatalf("nothing objects to %s", bad)
		}
	}
	postgresOnly := []string{"../ledgerdb/slot.go", "../schema/postgres.go"}
	err := filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") && !slices.Contains(postgresOnly, path) {
			for _, literal := range sharedLiterals(t, path) {
				if found := objections(literal); len(found) > 0 {
					t.Errorf("%s: %v: %s", path, found, literal)
				}
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	comment := regexp.MustCompile(`--.*`)
	for _, migration := range migrationsOf(t, "cockroach") {
		for line := range strings.Lines(comment.ReplaceAllString(migration.SQL, "")) {
			if found := objections(line); len(found) > 0 {
				t.Errorf("%s: %v: %s", migration.Name, found, line)
			}
		}
	}
}

func TestTheRegionsOverlay(t *testing.T) {
	regions := []string{"ap-south-1", "eu-west-1", "us-east-1"}
	overlay, err := migrations.Overlay("fleet", regions, map[string]string{"o'hare": "us-east-1"})
	if err != nil {
		t.Fatal(err)
	}
	statements := overlay.Statements()
	for i, want := range map[int]string{0: `"fleet" SET PRIMARY REGION "ap-south-1"`, 3: `IF NOT EXISTS "us-east-1"`, 4: "SURVIVE REGION FAILURE"} {
		if !strings.Contains(statements[i], want) {
			t.Errorf("statement %d is %q, want %q", i, statements[i], want)
		}
	}
	if !strings.Contains(overlay.SQL, `WHEN tenant = 'o''hare' THEN 'us-east-1'`) {
		t.Errorf("the tenant's home is missing from %s", overlay.SQL)
	}
	admin := dbtest.New(t).Admin(t)
	placed := regexp.MustCompile(`ALTER TABLE (\w+) SET LOCALITY (\w+)`).FindAllStringSubmatch(overlay.SQL, -1)
	if len(placed) == 0 {
		t.Error("the overlay places no table")
	}
	for _, match := range placed {
		table, locality := match[1], match[2]
		keyedByTenant := dbtest.Value[bool](t, admin, `SELECT count(*) > 0 FROM information_schema.key_column_usage
			WHERE table_name = $1 AND column_name = 'tenant' AND constraint_name LIKE '%_pkey'`, table)
		if grants.All()[table] == nil || (locality == "REGIONAL" && !keyedByTenant) {
			t.Errorf("%s is not a table, or its key does not decide its region", table)
		}
	}
	if _, err := migrations.Overlay("fleet", regions[:2], nil); err == nil {
		t.Error("two regions were accepted")
	}
	if _, err := migrations.Overlay("fleet", regions, map[string]string{"a": "mars-1"}); err == nil {
		t.Error("a home outside the regions was accepted")
	}
}
