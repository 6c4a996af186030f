package state

import (
	"io"
	"net"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lakegate/lakegate/internal/credential"
)

// What needs a server is in interop/postgres.

func TestABadURLIsExplainedAndNeverQuoted(t *testing.T) {
	const malformed = "percent-encode"
	for url, want := range map[string]string{
		"postgres://u:hunter2%zz@127.0.0.1:1/db":                  malformed,
		"postgres://127.0.0.1:1/db?password=x&hunter2":            malformed,
		"postgres://u:hunter2/db":                                 "invalid port",
		"postgres://u:hunter2@127.0.0.1:1/db?sslmode=always":      "sslmode is invalid",
		"postgres://u:hunter2@127.0.0.1:1/db?pool_max_conns=many": "pool_max_conns",
	} {
		_, err := parseURL(credential.NewSecret(url))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q and no password", url, err, want)
		}
	}
}

func TestAnUnreachableServerIsNamed(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	addr := listener.Addr().String()
	listener.Close()

	_, err = OpenPostgres(t.Context(), credential.NewSecret("postgres://u:hunter2@"+addr+"/db"))
	if err == nil || !strings.Contains(err.Error(), addr) || !strings.Contains(err.Error(), "refused") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v, want the address, the cause and no password", err)
	}
}

func TestOnlySomeAnswersToCommitProveARollback(t *testing.T) {
	for code, want := range map[string]bool{
		"40001": true,  // serialization failure
		"40P01": true,  // deadlock
		"23503": true,  // a deferred constraint
		"25P03": true,  // the server had already given up on the transaction
		"40003": false, // statement completion unknown
		"57P01": false, // shutdown
		"57014": false, // cancelled
		"53100": false, // disk full
		"08006": false, // connection failure, as a pooler reports it
	} {
		if got := provesRollback(&pgconn.PgError{Code: code}); got != want {
			t.Errorf("%s: got %v, want %v", code, got, want)
		}
	}
	if provesRollback(io.ErrUnexpectedEOF) {
		t.Error("a lost connection proves a rollback")
	}
}
