//go:build interop

package metastore

import (
	"fmt"

	"github.com/lakegate/lakegate/interop/faultproxy"
	"github.com/lakegate/lakegate/interop/rig"
)

// serve runs the binary on the metastore at uri, and returns the URL of its catalog.
func (f *fixture) serve(uri string) string {
	return rig.Lakegate(f.T, "", "--hms", uri, "--location", f.location).URL + "/v1/hive"
}

// request checks the status of a reply, and returns its body. It is safe in any goroutine.
func (f *fixture) request(want int, method, url, body string) string {
	f.Helper()
	status, reply, err := rig.Caller{}.Try(f.ctx, method+" "+url, body)
	if err != nil || status != want {
		f.Errorf("%s %s: got %d, want %d: %s %v", method, url, status, want, reply, err)
	}
	return reply
}

// refusingURI names a port that nothing listens on, and that no later proxy can be given.
func (f *fixture) refusingURI() string { return "thrift://" + rig.FreeAddr(f.T) }

func testDroppedReplyOverREST(f *fixture) {
	f.create("t", "")
	proxy := f.proxy()
	table := f.serve(proxy.URI) + "/namespaces/" + f.ns[0] + "/tables/t"
	fault := proxy.Inject(faultproxy.Rule{Method: alterTable, Action: faultproxy.DropReply})

	f.says(f.request(200, "POST", table, change(set("doubted", "1"))), "doubted")
	f.equal("faults, alters and files", []int{fault.Fired(), count(proxy, alterTable), len(f.files())}, []int{1, 1, 2})
	f.says(f.request(200, "POST", table, change(set("next", "1"))), "doubted", "next")
}

func testOutagesOverREST(f *fixture) {
	f.create("t", "")
	stopped, hung := f.refusingURI(), f.proxy()
	gate := rig.Lakegate(f.T, fmt.Sprintf(`
default_catalog: lake
catalogs:
  lake: {type: native, location: "%[1]s/lake"}
  healthy: {type: hms, uri: %[2]q, location: %[1]q}
  stopped: {type: hms, uri: %[3]q, location: %[1]q}
  hung: {type: hms, uri: %[4]q, location: %[1]q, timeout: 8s, max_connections: 2}
`, f.location, f.server.URI, stopped, hung.URI))
	database := func(catalog string) string { return gate.URL + "/v1/" + catalog + "/namespaces/" + f.ns[0] }

	f.request(200, "GET", database("hung")+"/tables/t", "")
	stall := hung.Inject(faultproxy.Rule{Action: faultproxy.Stall, Times: -1})
	requests := []struct{ method, path, body string }{
		{"GET", "", ""},
		{"GET", "/tables", ""},
		{"GET", "/views", ""},
		{"GET", "/tables/t", ""},
		{"GET", "/tables/absent", ""},
		{"POST", "/tables/t", change(set("k", "v"))},
		{"DELETE", "/tables/other", ""},
		{"DELETE", "", ""},
	}
	ended := make(chan string, len(requests))
	for _, r := range requests {
		f.says(f.request(503, r.method, database("stopped")+r.path, r.body), "unavailable", stopped, "refused")
		go func() { ended <- f.request(503, r.method, database("hung")+r.path, r.body) }()
	}

	<-stall.Firing()
	f.request(200, "POST", database("healthy")+"/tables/t", change(set("k", "v")))
	f.request(200, "POST", gate.URL+"/v1/lake/namespaces", `{"namespace": ["a"]}`)
	f.request(200, "GET", gate.URL+"/readyz", "")
	f.equal("requests that ended before the other catalogs had answered", len(ended), 0)
	for range requests {
		f.says(<-ended, "unavailable", hung.URI)
	}

	hung.Heal()
	f.request(200, "GET", database("hung")+"/tables/t", "")
}
