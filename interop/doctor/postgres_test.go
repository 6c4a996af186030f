//go:build interop

package doctor_test

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/doctor"
	"github.com/lakegate/lakegate/internal/state"
	"github.com/lakegate/lakegate/interop/rig"
)

func TestPostgres(t *testing.T) {
	pg := rig.Postgres(t)
	url := pg.NewDatabase(t)
	examineState(t, url).wantHealthy(t)
	execute(t, url, "CREATE TABLE migrations (); DROP TABLE migrations") // which fails if doctor has migrated
	db, err := state.OpenPostgres(t.Context(), credential.NewSecret(url))
	must(t, err)
	defer db.Close()
	examineState(t, url).wantHealthy(t)
	postgresTrials.run(t, pg)
}

var postgresTrials = trials[*rig.PostgresServer]{
	doctor.StateUnreachable: {"password", func(t *testing.T, pg *rig.PostgresServer) report {
		return examineState(t, strings.Replace(pg.URL, "lakegate@", "nobody:"+planted+"@", 1))
	}},
	doctor.StateDenied: {"owner", func(t *testing.T, pg *rig.PostgresServer) report {
		url := pg.NewDatabase(t)
		execute(t, url, "CREATE ROLE guest LOGIN PASSWORD '"+planted+"'; REVOKE CREATE ON SCHEMA public FROM PUBLIC")
		return examineState(t, strings.Replace(url, "lakegate@", "guest:"+planted+"@", 1))
	}},
	doctor.StateEncoding: {"UTF8", func(t *testing.T, pg *rig.PostgresServer) report {
		execute(t, pg.URL, "CREATE DATABASE latin ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
		return examineState(t, strings.Replace(pg.URL, "/postgres?", "/latin?", 1))
	}},
}

func examineState(t *testing.T, url string) report {
	return examine(t, "state: %q\ncatalogs: {lake: {type: native, location: %q}}", url+"&connect_timeout=120", t.TempDir())
}

func execute(t *testing.T, url, statements string) {
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), statements)
	must(t, err)
}
