package cli

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/names"
)

func TestStatusAndRefreshAnswerWhileAMetastoreIsDown(t *testing.T) {
	url := serveBesideAnOutage(t)
	wantRun(t, "files hive.sales.orders", exitFailure, "table sales.orders", "thrift://127.0.0.1")
	wantRun(t, "status", exitOK, "hive     hms     down", "lake     native  up", "hive      2s           no       -       -    0     0       1",
		"hive is down: ", "hive is not cached: ", "thrift://127.0.0.1")
	wantRun(t, "status --json", exitOK, `"caching": false`, `"bypassed": 1`, `"cursor": null`, `"max_bytes": 536870912`)
	wantReply(t, "GET", url+"/admin/v1/status", "", 200, `{"name":"lake","type":"native","read_only":false,"thrift_listen":"","health":{"state":"up"`)
	wantReply(t, "GET", url+"/metrics", "", 200, `lakegate_cache_reads_total{catalog="hive",result="bypassed"} 1`)
	wantReply(t, "GET", url+"/metrics", "", 200, `lakegate_cache_caching{catalog="hive"} 0`)
	wantRun(t, "refresh hive.Sales.ORDERS", exitOK, names.ObjectID("hive", "sales", "orders"), "on 1 replica.")
	wantRun(t, "refresh hive --json", exitOK, `"name": "hive"`, `"replicas": 1`)
}

func TestBadNamesAreRefused(t *testing.T) {
	url := serveBesideAnOutage(t)
	wantRun(t, "files", exitUsage, "--help")
	wantRun(t, "files hive..orders", exitUsage, "part 2 must not be empty")
	wantRun(t, "files hive.sales.orders --partition=", exitUsage, "day=1/city=x")
	wantRun(t, "files hive.sales", exitFailure, "want hive.DATABASE.TABLE")
	wantRun(t, "files lake.sales.orders", exitFailure, "only a metastore")
	wantRun(t, `refresh hive."a`, exitUsage, "no closing quote")
	wantRun(t, "refresh sales.orders", exitFailure, "one of hive, lake")
	wantRun(t, "refresh hive.a.b.c", exitFailure, "at most three parts")
	wantRun(t, "refresh lake"+strings.Repeat(".a", 18), exitFailure, "the limit is 16")
	for query, want := range map[string]string{
		"":                                 "name: is required",
		"name=hive.a.b&partition=":         "not empty",
		"name=hive.a.b&name=hive":          "one value",
		"name=hive.a.b&partiton=d":         "no parameter",
		"name=hive.a.b&partition=city=%zz": "invalid URL escape",
	} {
		wantReply(t, "GET", url+"/admin/v1/files?"+query, "", 400, want)
	}
}

func TestRefreshOfANativeCatalogForgetsOnlyWhatIsNamed(t *testing.T) {
	url, dir := serveCatalogs(t, "lake: {type: native, location: DIR/lake, rename: {legacy: dw}, exclude_databases: [secret]}")
	wantReply(t, "POST", url+"/v1/lake/namespaces", `{"namespace": ["dw"]}`, 200, "")
	wantReply(t, "POST", url+"/v1/lake/namespaces", `{"namespace": ["dw", "eu"]}`, 200, "")
	tables := url + "/v1/lake/namespaces/dw%1Feu/tables"
	wantReply(t, "POST", tables, `{"name": "t", "location": "`+dir+`/lake/t", "properties": {"p": "edition 0"},
		"schema": {"type": "struct", "fields": []}}`, 200, "")
	files, _ := filepath.Glob(dir + "/lake/t/metadata/*.json")
	if len(files) != 1 {
		t.Fatalf("the metadata is in %q", files)
	}
	wantReply(t, "GET", tables+"/t", "", 200, "edition 0")

	for i, name := range []string{"lake.dw.eu.t", "lake.dw.eu", "lake.dw", "lake"} {
		before, after := fmt.Sprint("edition ", i), fmt.Sprint("edition ", i+1)
		data, err := os.ReadFile(files[0])
		if err == nil {
			err = os.WriteFile(files[0], bytes.ReplaceAll(data, []byte(before), []byte(after)), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
		for _, other := range []string{"lake.dw.eu.other", "lake.dw.us", "lake.missing", "lake.secret", "lake.secret.t"} {
			wantRun(t, "refresh "+other, exitOK, "Refreshed "+other)
		}
		wantReply(t, "GET", tables+"/t", "", 200, before)
		wantRun(t, "refresh "+name, exitOK, names.ObjectID("lake", strings.Split(name, ".")[1:]...))
		wantReply(t, "GET", tables+"/t", "", 200, after)
	}
}
