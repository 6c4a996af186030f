//go:build interop

package bench

import (
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
	"github.com/lakegate/lakegate/interop/rig"
)

// The workload.
const (
	columns   = 50
	snapshots = 100
	readers   = 16
)

// A restCatalog is a server of Iceberg's REST protocol, with a namespace of its own to work in.
type restCatalog struct {
	*rig.Server
	name      string
	java      bool
	namespace string // its path
	tables    int    // how many have been made
}

// newCatalog makes a namespace under root, which ends with the server's prefix.
func newCatalog(t *testing.T, name string, server *rig.Server, root, namespace string, java bool) *restCatalog {
	c := &restCatalog{Server: server, name: name, java: java, namespace: root + "/namespaces/" + namespace}
	c.post(t, root+"/namespaces", fmt.Sprintf(`{"namespace":[%q]}`, namespace))
	return c
}

func (c *restCatalog) post(t *testing.T, path, body string) {
	t.Helper()
	if _, err := newSocket(t, c.Addr).call(httpRequest(http.MethodPost, path, body)); err != nil {
		t.Fatalf("%s: POST %s: %v", c.name, path, err)
	}
}

func (c *restCatalog) get(t *testing.T, path string) []byte {
	t.Helper()
	client := http.Client{Transport: &http.Transport{DisableCompression: true, DisableKeepAlives: true}}
	reply, err := client.Get(c.URL + path)
	must(t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode != http.StatusOK {
		t.Fatalf("%s: GET %s: %s, %v: %s", c.name, path, reply.Status, err, body)
	}
	return body
}

// A table's main branch has the snapshots from oldest to head.
type table struct {
	name, path   string
	oldest, head int64
}

func schemaJSON(t *testing.T) []byte {
	schema, err := json.Marshal(icebergtest.Definition(columns).Schema)
	must(t, err)
	return schema
}

func createJSON(name string, schema []byte) string {
	return fmt.Sprintf(`{"name":%q,"schema":%s,"partition-spec":{"spec-id":0,"fields":[]},"write-order":{"order-id":0,"fields":[]},`+
		`"properties":{},"stage-create":false}`, name, schema)
}

// newTable makes a table, and commits its snapshots one by one, which also fills its log of metadata files.
func (c *restCatalog) newTable(t *testing.T) *table {
	c.tables++
	name := fmt.Sprint("t", c.tables)
	c.post(t, c.namespace+"/tables", createJSON(name, schemaJSON(t)))
	tbl, s := &table{name: name, path: c.namespace + "/tables/" + name, oldest: 1}, newSocket(t, c.Addr)
	for range snapshots {
		must(t, tbl.commit(s))
	}
	return tbl
}

// commit adds one snapshot, and removes any that it is given.
func (tbl *table) commit(s *socket, remove ...int64) error {
	body := icebergtest.AppendJSONAt(time.Now(), tbl.head, tbl.head+1, tbl.head+1, remove...)
	if _, err := s.call(httpRequest(http.MethodPost, tbl.path, body)); err != nil {
		return err
	}
	tbl.head, tbl.oldest = tbl.head+1, tbl.oldest+int64(len(remove))
	return nil
}

// holds reports whether a load gives just the snapshots that were committed. Otherwise the server does less work than the others.
func (c *restCatalog) holds(t *testing.T, tbl *table) bool {
	var loaded struct {
		Metadata struct {
			Current   int64      `json:"current-snapshot-id"`
			Snapshots []struct{} `json:"snapshots"`
		} `json:"metadata"`
	}
	must(t, json.Unmarshal(c.get(t, tbl.path), &loaded))
	t.Logf("%s: %s has %d snapshots, up to %d", c.name, tbl.path, len(loaded.Metadata.Snapshots), loaded.Metadata.Current)
	return loaded.Metadata.Current == tbl.head && int64(len(loaded.Metadata.Snapshots)) == tbl.head-tbl.oldest+1
}

// loads has n clients load one table. A reply that is not as long as the first, to within 1%, is an error.
func (c *restCatalog) loads(t *testing.T, tbl *table, n int) side {
	request, want := httpRequest(http.MethodGet, tbl.path, ""), len(c.get(t, tbl.path))
	t.Logf("%s: a load is %d bytes", c.name, want)
	return c.side(clientsOf(n, func(int) client {
		s := newSocket(t, c.Addr)
		return func() error {
			size, err := s.call(request)
			if err == nil && 100*max(size-want, want-size) > want {
				err = fmt.Errorf("a load of %d bytes, not %d", size, want)
			}
			return err
		}
	}))
}

// commits gives each table a writer, whose every commit adds one snapshot and removes the oldest.
func (c *restCatalog) commits(t *testing.T, tables ...*table) side {
	return c.side(clientsOf(len(tables), func(i int) client {
		tbl, s := tables[i], newSocket(t, c.Addr)
		return func() error { return tbl.commit(s, tbl.oldest) }
	}))
}

func (c *restCatalog) side(clients []client) side {
	return side{name: c.name, server: c.Server, java: c.java, clients: clients}
}

// restart stops the server, and returns how long it then takes to start and to answer a request.
func (c *restCatalog) restart(t *testing.T) time.Duration {
	c.Stop()
	began := time.Now()
	c.Start()
	c.get(t, "/v1/config")
	return time.Since(began)
}
