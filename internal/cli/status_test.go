package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/server/admin"
)

func TestStatusPutsTroubleInWords(t *testing.T) {
	var out strings.Builder
	now := time.Now()
	err := printStatus(&out, admin.Status{
		Cache:  admin.Memory{SizeBytes: 2048, MaxBytes: 1 << 20},
		Reload: &admin.Reload{At: now.Add(-time.Minute), Error: "gate.yaml:3: unknown key"},
		Catalogs: []admin.CatalogStatus{
			{Name: "hive", Type: "hms", ThriftListen: "127.0.0.1:9084", Doubts: new(2), Health: admin.Health{State: "up", Since: now.Add(-50 * time.Hour)}, Cache: &admin.CacheStatus{
				Consistency: "strict", Caching: true, Cursor: new(int64(41)), LagSeconds: new(0.25), IDsRepeat: true,
				Hits: 3, Misses: 1, HitRate: 0.75, Flushes: 2, Verified: 2, Differences: 1,
			}},
			{Name: "far", Type: "rest", ReadOnly: true, Health: admin.Health{State: "down", Error: "refused\x1b[2J", Since: now.Add(-90 * time.Second)}},
		},
		Credentials: []admin.Credential{
			{Kind: "upstream", Name: "catalog far", Usable: true, ExpiresAt: now.Add(5 * time.Minute), Failures: 3, Error: "no answer", FailedAt: now.Add(-time.Second)},
			{Kind: "storage", Name: "s3://bucket", Usable: true},
			{Kind: "storage", Name: "gs://bucket"},
			{Kind: "certificate", Name: "gate.crt", ExpiresAt: now.Add(-61 * time.Minute)},
		},
	}, now)
	const want = `CATALOG  TYPE  SOURCE  FOR    DOUBTS  ACCESS      THRIFT
hive     hms   up      2d2h   2       read-write  127.0.0.1:9084
far      rest  down    1m30s  -       read-only   -

CACHE OF  CONSISTENCY  CACHING  CURSOR  LAG    HITS  MISSES  BYPASSED  HIT RATE
hive      strict       yes      41      250ms  3     1       0         75.0%

CREDENTIAL   KIND         STATE             EXPIRES
catalog far  upstream     not renewing      in 5m0s
s3://bucket  storage      ok                -
gs://bucket  storage      not obtained yet  -
gate.crt     certificate  unusable          1h1m ago

The cache holds 2.0 KiB of 1.0 MiB.
The reload of 1m0s ago failed, so the old settings are in force: gate.yaml:3: unknown key
hive has 2 writes in doubt: see 'lakegate commits'.
hive has a server that repeats event ids, so a change can go unseen: its entries are only bounded by cache.unannounced_ttl.
hive missed events, and so started afresh, 2 times.
hive had 2 hits read again, with 1 difference.
far is down: "refused\x1b[2J"
catalog far last failed to renew 1s ago: no answer
`
	if err != nil || out.String() != want {
		t.Errorf("got %v and:\n%s\nwant:\n%s", err, &out, want)
	}
}
