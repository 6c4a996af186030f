package cli

import (
	"testing"
)

func TestWithNoConfigurationATableOutlivesARestart(t *testing.T) {
	t.Chdir(t.TempDir())
	url, stop := serve(t)
	wantReply(t, "GET", url+"/healthz", "", 200, "ok")
	wantReply(t, "GET", url+"/readyz", "", 200, "ok")
	wantReply(t, "GET", url+"/v1/config", "", 200, `"prefix":"lake"`)
	wantReply(t, "GET", url+"/config", "", 404, "/v1/config")
	wantReply(t, "POST", url+"/v1/lake/namespaces", `{"namespace": ["sales"]}`, 200, "")
	wantReply(t, "POST", url+"/v1/lake/namespaces/sales/tables", `{"name": "orders", "schema": {"type": "struct", "fields": []}}`, 200, "")
	wantReply(t, "DELETE", url+"/v1/lake/namespaces/sales/tables/x/../orders", "", 400, "segment")
	stop()

	url, _ = serve(t)
	wantReply(t, "GET", url+"/v1/lake/namespaces/sales/tables/orders", "", 200, "/lakegate-data/warehouse/lake/sales.db/orders-")
}

func TestAMetastoreThatIsDownAffectsOnlyItsCatalog(t *testing.T) {
	url, _ := serveCatalogs(t, "lake: {type: native}", "hive: {type: hms, location: DIR/hive, uri: 'thrift://"+downServer(t)+"'}")
	wantReply(t, "GET", url+"/v1/config", "", 400, "one of hive, lake")
	wantReply(t, "GET", url+"/v1/config?warehouse=hive", "", 200, `"prefix":"hive"`)
	wantReply(t, "GET", url+"/v1/hive/namespaces/a/tables/b", "", 503, "ServiceUnavailableException")
	wantReply(t, "GET", url+"/v1/lake/namespaces", "", 200, `"namespaces":[]`)
	wantReply(t, "GET", url+"/readyz", "", 200, "ok")
}

func TestExitStatuses(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, tc := range []struct {
		args   string
		status int
		output string
	}{
		{"version", exitOK, "lakegate version"},
		{"", exitOK, "serve"},
		{"serv", exitUsage, "Did you mean"},
		{"serve --lisen x", exitUsage, "lakegate serve --help"},
		{"serve extra", exitUsage, "extra"},
		{"serve --hms thrift://127.0.0.1:1", exitUsage, "--location: is required"},
		{"serve --config absent.yaml", exitFailure, "absent.yaml"},
		{"serve --listen :0", exitFailure, "--insecure"},
		{"serve --listen 127.0.0.1:0 --location s3://bucket/x", exitFailure, "s3://bucket/x"},
	} {
		wantRun(t, tc.args, tc.status, tc.output)
	}
}
