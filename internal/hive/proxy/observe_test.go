package proxy_test

import (
	"context"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/internal/telemetry"
)

// committing takes every write as an Iceberg commit, and ends it with err.
type committing struct {
	noIceberg
	err error
}

func (g committing) Write(context.Context, hive.TableWrite, hive.Table, string) (bool, error) {
	return true, g.err
}

func TestOnlyWritesOfIcebergTablesCountAsCommits(t *testing.T) {
	f, metrics := plain(t), prometheus.NewRegistry()
	f.proxy.Door = telemetry.New(metrics).Thrift("hive")
	alter := wire.Args(wire.String("db"), wire.String("t"), table("db", "t"))
	f.call("alter_table", alter)
	for _, err := range []error{
		nil,
		&hive.Exception{Type: hive.Meta, Message: "The table has been modified"},
		errs.Unavailable.Errorf("nothing was sent"),
		errs.OutcomeUnknown.Errorf("after %w", &hive.Exception{Type: hive.Meta}),
	} {
		f.proxy.Guard = committing{err: err}
		f.call("alter_table", alter)
	}
	want := `# HELP lakegate_commits_total Commits by clients, by what each client was told.
		# TYPE lakegate_commits_total counter
		lakegate_commits_total{catalog="hive",outcome="applied"} 1
		lakegate_commits_total{catalog="hive",outcome="conflict"} 1
		lakegate_commits_total{catalog="hive",outcome="in_doubt"} 1
		lakegate_commits_total{catalog="hive",outcome="refused"} 1
		`
	if err := testutil.GatherAndCompare(metrics, strings.NewReader(want), "lakegate_commits_total"); err != nil {
		t.Error(err)
	}
}
