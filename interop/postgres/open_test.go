//go:build interop

package postgres

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pressly/goose/v3"
	"golang.org/x/sync/errgroup"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/state"
	"github.com/lakegate/lakegate/interop/rig"
)

func TestOpen(t *testing.T) {
	onFreshDatabases(t, map[string]func(*testing.T, database){
		"replicas migrate at once":               replicasMigrateAtOnce,
		"an upgrade keeps the catalog":           anUpgradeKeepsTheCatalog,
		"only an incompatible schema is refused": onlyAnIncompatibleSchemaIsRefused,
		"the schema is that of SQLite":           theSchemaIsThatOfSQLite,
		"a password is hidden and can rotate":    aPasswordIsHiddenAndCanRotate,
		"an unfit database is refused":           anUnfitDatabaseIsRefused,
	})
}

func replicasMigrateAtOnce(t *testing.T, d database) {
	const replicas = 8
	var starts errgroup.Group
	for range replicas {
		starts.Go(func() error {
			db, err := d.tryOpen(t)
			if err != nil {
				return err
			}
			return add(t.Context(), db, "started")
		})
	}
	must(t, starts.Wait())
	db := d.open(t)
	wantSum(t, db, replicas)
	if n := value[int](t, db.Read(), "SELECT count(*) - count(DISTINCT version_id) FROM migrations"); n != 0 {
		t.Errorf("%d migrations ran twice", n)
	}
}

func anUpgradeKeepsTheCatalog(t *testing.T, d database) {
	old, err := sql.Open("pgx", d.url)
	must(t, err)
	defer old.Close()
	files := os.DirFS(filepath.Join(rig.Root(t), "internal/state/migrations/postgres"))
	provider, err := goose.NewProvider(goose.DialectPostgres, old, files, goose.WithTableName("migrations"))
	must(t, err)
	_, err = provider.UpTo(t.Context(), 1)
	must(t, err)
	d.admin(t, "INSERT INTO namespaces (catalog, path, name, properties) VALUES ('c', 'kept', 'kept', '{}')")

	db := d.open(t)
	if name := value[string](t, db.Read(), "SELECT name FROM namespaces"); name != "kept" {
		t.Errorf("the namespace is now %q", name)
	}
	must(t, add(t.Context(), db, "in a new table"))
}

func onlyAnIncompatibleSchemaIsRefused(t *testing.T, d database) {
	running := d.open(t)
	must(t, add(t.Context(), running, "a"))
	d.admin(t, "ALTER TABLE leases ADD COLUMN newer TEXT", "INSERT INTO migrations (version_id, is_applied) VALUES (999, true)")
	must(t, errors.Join(add(t.Context(), running, "a"), add(t.Context(), d.open(t), "a")))

	d.admin(t, "UPDATE compatibility SET oldest_reader = 999")
	if _, err := d.tryOpen(t); err == nil || !strings.Contains(err.Error(), "needs schema version 999") {
		t.Errorf("got %v, want a refusal that names the version", err)
	}
}

func theSchemaIsThatOfSQLite(t *testing.T, d database) {
	lines := func(db *state.DB, queries ...string) (all []string) {
		for _, query := range queries {
			var line string
			must(t, db.Read().Each(t.Context(), query, nil, []any{&line}, func() { all = append(all, line) }))
		}
		return slices.Sorted(slices.Values(all))
	}
	sqlite, err := state.Open(t.Context(), t.TempDir())
	must(t, err)
	defer sqlite.Close()

	const versions = "SELECT 'migration ' || version_id FROM migrations"
	want := lines(sqlite, versions, `
		SELECT t.name || '.' || c.name || ' ' || replace(lower(c.type), 'integer', 'bigint') || iif(c."notnull" OR c.pk, '', ' null')
		FROM sqlite_schema t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name NOT IN ('migrations', 'sqlite_sequence')`)
	got := lines(d.open(t), versions, `
		SELECT table_name || '.' || column_name || ' ' || data_type || CASE is_nullable WHEN 'NO' THEN '' ELSE ' null' END
		FROM information_schema.columns WHERE table_schema = 'public' AND table_name <> 'migrations'`)
	if diff := cmp.Diff(want, got); diff != "" || !slices.Contains(got, "namespaces.parent_id bigint null") {
		t.Errorf("PostgreSQL has %q (-SQLite +PostgreSQL):\n%s", got, diff)
	}

	if byLocale := lines(d.open(t), `
		SELECT indexrelid::regclass::text FROM pg_index JOIN pg_class ON oid = indrelid
		WHERE relnamespace = 'public'::regnamespace AND '"default"'::regcollation = ANY (indcollation)`); byLocale != nil {
		t.Errorf("these indexes sort by the locale: %q", byLocale)
	}
}

func aPasswordIsHiddenAndCanRotate(t *testing.T, d database) {
	d.admin(t, "CREATE ROLE gate LOGIN PASSWORD 'first-secret'", "GRANT CREATE ON SCHEMA public TO gate")
	file := filepath.Join(t.TempDir(), "password")
	store := func(password string) { must(t, os.WriteFile(file, []byte(password), 0o600)) }
	store("wrong-secret")
	url, err := credential.ParseSecret(strings.Replace(d.url, "lakegate@", "gate:${file:"+file+"}@", 1))
	must(t, err)

	_, err = state.OpenPostgres(t.Context(), url)
	if err == nil || !strings.Contains(err.Error(), "password authentication failed") || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v, want the cause and no password", err)
	}

	store("first-secret")
	db, err := state.OpenPostgres(t.Context(), url)
	must(t, err)
	defer db.Close()
	must(t, add(t.Context(), db, "a"))

	store("second-secret")
	d.admin(t, "ALTER ROLE gate PASSWORD 'second-secret'", "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = 'gate'")
	must(t, add(t.Context(), db, "a"))
}

func anUnfitDatabaseIsRefused(t *testing.T, d database) {
	d.admin(t, "CREATE DATABASE latin TEMPLATE template0 ENCODING 'LATIN1' LOCALE_PROVIDER libc",
		"CREATE DATABASE frozen", "ALTER DATABASE frozen SET default_transaction_read_only = on")
	for name, want := range map[string]string{"latin": "ENCODING 'UTF8'", "frozen": "read only", "absent": "does not exist"} {
		_, err := database{url: d.url + "&dbname=" + name}.tryOpen(t)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), d.addr) {
			t.Errorf("%s: got %v, want the address and %q", name, err, want)
		}
	}
}
