//go:build interop

package faults

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/lakegate/lakegate/interop/faultproxy"
	"github.com/lakegate/lakegate/interop/rig"
)

func TestEngines(t *testing.T) {
	t.Parallel()
	s := onMetastore(t, rig.Hive3)
	t.Run("SparkLosesEveryFifthReply", func(t *testing.T) { testSparkLosesEveryFifthReply(newTrial(t, s)) })
	for _, engine := range []struct {
		name  string
		start func(tr *trial, url string, keyed bool) inserter
	}{{"Spark", startSpark}, {"PyIceberg", startPyIceberg}} {
		for _, keyed := range rig.OneOf(false, true) {
			t.Run(fmt.Sprintf("%sLosesOurReply,key=%t", engine.name, keyed), func(t *testing.T) {
				testEngineLosesOurReply(newTrial(t, s), engine.start, keyed)
			})
		}
	}
}

func testSparkLosesEveryFifthReply(tr *trial) {
	inserts := 40
	if rig.Full() {
		inserts = 200
	}
	tr.do(appending.setup...)
	gate, proxy := tr.proxied("")
	spark := rig.SQL(tr.T, "spark", rig.Link{Gate: gate.Server})

	faults := map[string]*faultproxy.Fault{}
	for i, method := range []string{"lock", alterTable, "unlock"} {
		seen := i // so that each method's turn comes in another insert
		faults[method] = proxy.Inject(faultproxy.Rule{
			Method: method, Action: faultproxy.DropReply, Times: -1,
			Match: func(faultproxy.Call) bool { seen++; return seen%5 == 0 },
		})
	}
	for id := range inserts {
		spark.Query(tr.T, fmt.Sprintf("INSERT INTO lake.%s.t VALUES (%d)", tr.ns, id))
	}

	equal(tr.T, "rows, and distinct ids", spark.Query(tr.T, "SELECT count(*), count(DISTINCT id) FROM lake."+tr.ns+".t"),
		[][]string{{fmt.Sprint(inserts), fmt.Sprint(inserts)}})
	equal(tr.T, "alters", len(calls(proxy, alterTable)), inserts)
	for method, fault := range faults {
		tr.Logf("lost %d of %d replies to %s", fault.Fired(), len(calls(proxy, method)), method)
		if fault.Fired() < inserts/5 {
			tr.Errorf("want at least %d", inserts/5)
		}
	}
	l := tr.settled(gate)
	equal(tr.T, "entries that are not applied", len(l)-l.count(applied), 0)
	tr.awaitUnlocked()
}

// inserter is an engine at work on the table "t".
type inserter struct {
	insert func() error
	// rows counts the rows by reading every data file.
	rows func() string
}

// withoutKeys serves a gateway's configuration less its offer of idempotency keys, and points clients at url for
// everything else.
func (tr *trial) withoutKeys(url string) string {
	var config map[string]any
	tr.decode(tr.must(tr.direct, request{path: "/v1/config?warehouse=lake"}).body, &config)
	delete(config, "idempotency-key-lifetime")
	config["overrides"] = map[string]string{"uri": url, "prefix": "lake"}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(config) // the engine would report a failure
	}))
	tr.Cleanup(server.Close)
	return server.URL
}

// through returns the link to the direct gateway by way of url.
func (tr *trial) through(url string) rig.Link {
	return rig.Link{Gate: tr.direct.Server, Flags: []string{"--url", url}}
}

func startSpark(tr *trial, url string, keyed bool) inserter {
	if !keyed {
		url = tr.withoutKeys(url)
	}
	spark, table := rig.SQL(tr.T, "spark", tr.through(url)), "lake."+tr.ns+".t"
	return inserter{
		insert: func() error { _, err := spark.Try(tr.T, "INSERT INTO "+table+" VALUES (1)"); return err },
		rows:   func() string { return spark.Query(tr.T, "SELECT sum(id) FROM "+table)[0][0] },
	}
}

// PyIceberg makes no keys of its own, but sends any header that it is given.
func startPyIceberg(tr *trial, url string, keyed bool) inserter {
	return inserter{
		insert: func() error {
			args := []string{"pyiceberg_client.py", tr.ns + ".t", "insert"}
			if keyed {
				args = append(args, uuid.Must(uuid.NewV7()).String())
			}
			_, err := tr.through(url).TryPyIceberg(tr.T, args...)
			return err
		},
		rows: func() string {
			return strings.TrimSpace(tr.through(url).PyIceberg(tr.T, "pyiceberg_client.py", tr.ns+".t", "sum"))
		},
	}
}

// Neither engine resends a commit, so the test does, as a proxy between them and lakegate might.
func testEngineLosesOurReply(tr *trial, start func(*trial, string, bool) inserter, keyed bool) {
	tr.do(appending.setup...)
	proxy, commit := faultproxy.StartHTTP(tr.T, tr.direct.Addr), "POST "+tr.path("tables", "t")
	engine := start(tr, proxy.URI, keyed)
	fault := proxy.Inject(faultproxy.Rule{Method: commit, Action: faultproxy.DropReply})

	err := engine.insert()
	if fault.Fired() != 1 {
		tr.Fatalf("the fault fired %d times, and the insert returned %v", fault.Fired(), err)
	}
	equal(tr.T, "rows after the lost reply", engine.rows(), "1")
	if err := engine.insert(); err != nil {
		tr.Fatal(err)
	}

	lost := tr.requestOf(calls(proxy, commit)[0])
	equal(tr.T, "the commit had a key", lost.key != "", keyed)
	var table loaded
	tr.decode(tr.must(tr.direct, lost).body, &table)
	// Under a key the answer is the first one. Otherwise it is the table as it now stands.
	equal(tr.T, "snapshots in the answer to the resend", len(table.Metadata.Snapshots), map[bool]int{true: 1, false: 2}[keyed])
	equal(tr.T, "rows after another insert and the resend", engine.rows(), "2")
}

func (tr *trial) requestOf(call faultproxy.Call) request {
	req, err := http.ReadRequest(bufio.NewReader(bytes.NewReader(call.Bytes)))
	if err != nil {
		tr.Fatal(err)
	}
	body, err := io.ReadAll(req.Body)
	if err != nil {
		tr.Fatal(err)
	}
	return request{req.Method, req.RequestURI, string(body), req.Header.Get("Idempotency-Key")}
}
