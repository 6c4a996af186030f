package app

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/lakegate/lakegate/internal/certs/certstest"
	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/hive/hivetest"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/recycle/jobs"
	"github.com/lakegate/lakegate/internal/server/admin"
	"github.com/lakegate/lakegate/internal/state"
)

// openFiles leaves out SQLite's, whose pool grows with how background work happens to overlap.
func openFiles(t *testing.T) int {
	files, err := os.ReadDir("/dev/fd")
	if err != nil {
		t.Fatal(err)
	}
	return len(slices.DeleteFunc(files, func(f os.DirEntry) bool {
		target, _ := os.Readlink("/dev/fd/" + f.Name())
		return strings.Contains(target, state.FileName)
	}))
}

func TestAHundredReloadsUnderLoadFailNothingAndLeakNothing(t *testing.T) {
	source := newSlowSource(t, "none")
	version := func(n int) string {
		door := fmt.Sprintf("  hive%d: {type: hms, uri: '$DOWN', location: $DIR/hive, thrift_listen: '127.0.0.1:0'}\n", n)
		return source.with("", door+"audit: {path: $DIR/audit.jsonl}")
	}
	r := startRunning(t, version(0))
	r.addTable("lake")
	goroutines, files := runtime.NumGoroutine(), openFiles(t)

	var done atomic.Bool
	var clients sync.WaitGroup
	var answered atomic.Int64
	for _, table := range []string{"/v1/lake/namespaces/db/tables/t", upTable} {
		clients.Go(func() {
			for n := 0; !done.Load(); n++ {
				commit, load := r.do("POST "+table, setting("n", fmt.Sprint(n))), r.do("GET "+table, "")
				if answered.Add(1); commit.status != http.StatusOK || !strings.Contains(load.body, fmt.Sprintf(`"n":"%d"`, n)) {
					t.Errorf("commit %d got %.300s, and then the table was %.300s", n, commit.body, load.body)
				}
			}
		})
	}
	for n := 1; n <= 100 && !t.Failed(); n++ {
		if err := r.reload(version(n)); err != nil {
			t.Error(err)
		}
		r.await("the load to keep up", func() bool { return answered.Load() >= int64(n/2) })
	}
	done.Store(true)
	clients.Wait()

	r.wantMetric(`lakegate_reloads_total{result="applied"} 100`)
	const pooled = 30 // connections that the load has opened
	r.await("the old configurations to close", func() bool { return runtime.NumGoroutine() < goroutines+pooled && openFiles(t) < files+pooled })
}

func TestAReloadTakesEffectAtTheNextRequest(t *testing.T) {
	r := startRunning(t, "catalogs: {lake: {type: native}, old: {type: native}}")
	const next = "catalogs: {lake: {type: native, read_only: true}, new: {type: native}}\nlog: {level: debug}\nlimits: {request_size: 1KiB}\n"
	r.ok(r.reload(next))
	r.addTable("new")
	r.want(http.StatusNotFound, r.do("GET /v1/old/namespaces", ""))
	r.want(http.StatusForbidden, r.do("POST /v1/lake/namespaces", `{"namespace": ["db"]}`))
	r.want(http.StatusRequestEntityTooLarge, r.do("POST /v1/new/namespaces", strings.Repeat(" ", 2000)))
	if r.level.Level() != slog.LevelDebug {
		t.Errorf("the log's level is %v", r.level.Level())
	}

	inForce := r.current.Load()
	if r.ok(r.reload("# a comment\n" + next)); r.current.Load() != inForce {
		t.Error("the same settings were opened again")
	}
	r.wantMetric(`lakegate_reloads_total{result="unchanged"} 1`)

	r.ok(r.reload(next + oneClient))
	r.want(http.StatusUnauthorized, r.do("GET /v1/new/namespaces", ""))
}

func TestAReloadFindsNewCertificates(t *testing.T) {
	first, second := certstest.New(t), certstest.New(t)
	version := func(f certstest.Files) string {
		return fmt.Sprintf("tls: {cert_file: %s, key_file: %s}\nstorage: [{prefix: 's3://b/', endpoint: 'https://$DOWN', region: r, "+
			"access_key_id: a, secret_access_key: b, ca_file: %s}]", f.Cert, f.Key, f.CA)
	}
	r := startRunning(t, version(first))
	r.ok(r.reload(version(second)))
	conn, err := (&tls.Dialer{Config: second.Client(t)}).DialContext(t.Context(), "tcp", r.address)
	r.ok(err)
	conn.Close()

	inForce := r.current.Load()
	second.Replace(t)
	if r.ok(r.reload(version(second))); r.current.Load() == inForce {
		t.Error("the store's ca_file has changed, and was not read again")
	}
}

func TestABadFileLeavesTheOldSettingsInForce(t *testing.T) {
	r := startRunning(t, "")
	r.addTable("lake")
	const door = "{type: hms, uri: '$DOWN', location: $DIR/hive, thrift_listen: "
	files, inForce := openFiles(t), r.current.Load()
	for yaml, want := range map[string]string{
		"log: {level: debug}\nlimit: {}":                                                 "gate.yaml:2",
		"log: {level: debug}\naudit: {path: $DIR/none/audit}":                            "audit.path",
		"commit: {lease: 9s}\ncache: {max_size: 1MiB}":                                   "commit.lease, cache.max_size takes a restart",
		"tls: {cert_file: a, key_file: b}":                                               "whether tls is set",
		"catalogs: {a: " + door + "'0.0.0.0:0'}}":                                        "thrift_insecure",
		"catalogs: {a: " + door + "'127.0.0.1:0'}, b: " + door + "'" + r.address + "'}}": "catalogs.b.thrift_listen",
	} {
		for range 10 {
			if err := r.reload(yaml); err == nil || !strings.Contains(err.Error(), want) {
				t.Fatalf("%s: got %v, want %q", yaml, err, want)
			}
		}
	}
	r.want(http.StatusOK, r.do("POST /v1/lake/namespaces/db/tables/t", setting("k", "v")))
	r.wantMetric("lakegate_last_reload_failed 1")
	if r.current.Load() != inForce || r.level.Level() != slog.LevelInfo || openFiles(t) >= files+10 {
		t.Errorf("something of the bad files stayed: level %v, and %d files after %d", r.level.Level(), openFiles(t), files)
	}
	r.ok(r.reload(""))
	r.wantMetric("lakegate_last_reload_failed 0")
}

func TestAReloadCannotUnguardAListenerThatIsOffLoopback(t *testing.T) {
	r := startBehind(t, oneClient, func(l net.Listener) net.Listener { return exposed{l} })
	if err := r.reload(""); err == nil || !strings.Contains(err.Error(), "add an auth section") {
		t.Errorf("HTTP: got %v", err)
	}
	r.want(http.StatusUnauthorized, r.do("GET /v1/config", ""))

	g := newGuardedApp(t, "catalogs: {hive: {type: hms, uri: '"+downServer(t)+"', location: $DIR/hive, thrift_listen: '0.0.0.0:0'}}")
	s := &server{process: g.process, doors: map[doorKey]*door{g.mounts[0].doorKey(): {address: exposed{}.Addr()}}}
	if _, err := s.openDoors(g.App); err == nil || !strings.Contains(err.Error(), "thrift_insecure") {
		t.Errorf("Thrift: got %v", err)
	}
}

func TestWritesUnderAnOldAndANewConfigurationShareOneQueue(t *testing.T) {
	source := newSlowSource(t, http.MethodPost)
	r := startRunning(t, source.with("", ""))
	first := r.beginCommit(setting("first", "v"))
	<-source.held
	r.ok(r.reload(source.with("", "limits: {commit_queue: 1}")))

	var refused answer
	second, third := r.beginCommit(setting("next", "v")), r.beginCommit(setting("next", "v"))
	select {
	case refused = <-third:
	case refused = <-second:
		second = third
	case <-source.held:
		t.Fatal("a commit overtook the one in flight")
	}
	r.wantOverloaded("limits.commit_queue", refused)
	r.wantMetric(`lakegate_overload_refusals_total{limit="commit_queue"} 1`)
	source.letGo()
	r.want(http.StatusOK, <-first)
	if table := r.want(http.StatusOK, <-second); !strings.Contains(table, `"first"`) || source.commits.Load() != 2 {
		t.Errorf("%d commits were sent, and left %s", source.commits.Load(), table)
	}
}

func TestARunningJobComesUnderTheNewConfiguration(t *testing.T) {
	source := newSlowSource(t, http.MethodGet)
	r := startRunning(t, source.with("", ""))
	job, err := r.current.Load().Order(t.Context(), admin.Order{Operation: jobs.Expire, Name: []string{"up", "db"}, Apply: true})
	r.ok(err)
	<-source.held
	r.ok(r.reload(source.with(", read_only: true", "")))
	r.await("the job to be refused", func() bool {
		return strings.Contains(r.do("GET /admin/v1/jobs/"+job.ID+"/tables", "").body, "is read_only")
	})
}

func TestADoorThatIsRemovedLetsItsClientUnlock(t *testing.T) {
	w := newWatchedApp(t, "", "")
	w.metastore.On("lock", hivetest.Succeeds)
	w.metastore.On("unlock", hivetest.Succeeds)
	w.sendThrift(wire.Message{Name: "lock", Kind: wire.Call, Body: wire.Args(wire.Struct{})})

	next := *w.cfg
	next.Catalogs = map[string]config.Catalog{"lake": w.cfg.Catalogs["lake"]}
	next.Auth = nil
	if w.reload(&next); w.current.Load() == w.App {
		t.Fatal(w.lastReload.Load().Err)
	}
	refusal := w.sendThrift(wire.Message{Name: "unlock", Kind: wire.Call, Body: wire.Args(wire.Args(wire.I64(7)))})
	if len(w.metastore.Calls("unlock")) != 1 {
		t.Errorf("the unlock got %q", refusal)
	}
	if _, err := w.door.Read(make([]byte, 1)); err == nil {
		t.Error("the connection got more than its end")
	}
}

func TestAReloadThatFailsLeavesTheNamesOfHDFS(t *testing.T) {
	r := startRunning(t, "")
	t.Setenv("HADOOP_CONF_DIR", r.dir)
	const site = "<configuration><property><name>fs.defaultFS</name><value>hdfs://127.0.0.1:1</value></property></configuration>"
	r.ok(os.WriteFile(r.dir+"/core-site.xml", []byte(site), 0o600))

	err := r.reload("catalogs: {a: {type: hms, uri: '$DOWN', location: 'hdfs://$DOWN/a', thrift_listen: '" + r.address + "'}}")
	if err == nil || !strings.Contains(err.Error(), "catalogs.a.thrift_listen: listen") {
		t.Fatalf("got %v", err)
	}
	if l, err := objstore.ParseLocation("hdfs:///x"); err == nil {
		t.Errorf("a path is now on %s", l.Store())
	}
}
