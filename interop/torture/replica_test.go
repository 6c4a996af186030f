//go:build interop

package torture

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/interop/faultproxy"
	"github.com/lakegate/lakegate/interop/rig"
)

const (
	lease         = 3 * time.Second
	settleTimeout = 3 * time.Second
	// orphanAge is longer than any write takes.
	orphanAge = 3 * time.Minute
)

// replica is a lakegate with a proxy on each of its wires.
type replica struct {
	*rig.Server
	name       string
	session    *session
	doors      map[*metastore]string // addresses
	front      *faultproxy.Proxy
	state      *faultproxy.Proxy
	upstream   *faultproxy.Proxy
	s3         *faultproxy.Proxy
	metastores map[*metastore]*faultproxy.Proxy
	// starting spares a replica from faults while it starts, since it would rightly give up.
	starting atomic.Bool

	config, configFile, auditLog string
	edition                      int
}

func (s *site) startReplica(name string) *replica {
	t, dir := s.t, s.t.TempDir()
	r := &replica{
		name: name, doors: map[*metastore]string{}, metastores: map[*metastore]*faultproxy.Proxy{},
		state:      faultproxy.StartPostgres(t, s.state.Addr).KeepNoHistory(),
		upstream:   faultproxy.StartHTTP(t, s.tokens.addr).KeepNoHistory(),
		s3:         faultproxy.StartHTTP(t, s.s3.Addr).KeepNoHistory(),
		configFile: filepath.Join(dir, "lakegate.yaml"), auditLog: filepath.Join(dir, "audit.jsonl"),
	}
	r.config = fmt.Sprintf(`
state: postgres://lakegate:%[1]sdatabase@%[2]s/postgres?sslmode=disable
secret_key: %[1]skey
auth:
  clients: {engine: {secret: %[1]sengine}}
  token_lifetime: 8s
  grants: [{to: engine, allow: admin, on: "*"}, {to: anonymous, allow: write, on: "*"}]
audit: {path: %[3]q}
log: {level: debug}
commit: {lease: %[4]v, settle_timeout: %[5]v, key_lifetime: 2m, keep_settled: 5m}
cache: {max_size: 16MiB}
recycler: {keep_dropped: 1s, min_age: %[6]v, keep_jobs: 5m}
storage:
  - {prefix: "s3://lake/", endpoint: %[7]q, path_style: true, access_key_id: %[8]s, secret_access_key: %[9]s}
catalogs:
  disk: {type: native, location: "%[10]s/disk"}
  s3: {type: native, location: "s3://lake/tables"}
  upstream: {type: rest, uri: %[11]q, location: "file://%[12]s/warehouse", oauth2: {client_id: gate, client_secret: %[1]sgate}}
`, planted, r.state.Addr, r.auditLog, lease, settleTimeout, orphanAge, r.s3.URI, s.s3.AccessKey, s.s3.SecretKey,
		s.folder, r.upstream.URI, s.upstream.Dir)
	for _, m := range s.metastores {
		r.doors[m], r.metastores[m] = rig.FreeAddr(t), faultproxy.Start(t, m.Addr, wire.Plain).KeepNoHistory()
		r.config += fmt.Sprintf(`  %s: {type: hms, uri: %q, location: "%s/%[1]s", allowed_locations: %[4]q,
    thrift_listen: %[5]q, conditional_alter: %[6]t, lock_timeout: 10s}
`, m.catalog, r.metastores[m].URI, s.folder, m.Warehouse, r.doors[m], m.conditional)
	}
	if err := r.configure(); err != nil {
		t.Fatal(err)
	}
	r.Server = rig.Lakegate(t, "", "--config", r.configFile)
	r.front = faultproxy.StartHTTP(t, r.Addr).KeepNoHistory()
	r.session = &session{record: s.record, url: r.URL}
	return r
}

// configure writes the configuration. Editions differ in a limit that nothing reaches.
func (r *replica) configure() error {
	text := fmt.Appendf(nil, "%slimits: {metadata_size: %dMiB}\n", r.config, 100+r.edition%2)
	if err := os.WriteFile(r.configFile+".new", text, 0o600); err != nil {
		return err
	}
	return os.Rename(r.configFile+".new", r.configFile)
}

func (r *replica) admin(method, path string) reply {
	return r.session.exchange(method, r.URL+"/admin/v1/"+path, "")
}

// metrics returns the value of each series.
func (r *replica) metrics() (map[string]float64, error) {
	page, values := r.session.exchange(http.MethodGet, r.URL+"/metrics", ""), map[string]float64{}
	for line := range strings.Lines(string(page.body)) {
		series, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		values[series], _ = strconv.ParseFloat(value, 64) // Comments count as 0.
	}
	return values, page.err()
}
