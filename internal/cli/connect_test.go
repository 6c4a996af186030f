package cli

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
)

const connectConfig = `
public_url: https://gate.example.com/
default_catalog: lake
catalogs:
  lake: {type: native, location: "s3://vended/lake"}
  own: {type: native, location: "s3a://plain/own"}
  hive: {type: hms, uri: "thrift://DOWN", consistency: "off", location: /srv/hive, thrift_listen: "127.0.0.1:0"}
storage:
  - {prefix: "s3://plain/", endpoint: "http://DOWN", path_style: true, access_key_id: planted-id, secret_access_key: planted-key}
  - prefix: s3://vended/
    endpoint: http://DOWN
    region: eu-west-1
    access_key_id: planted-id
    secret_access_key: planted-key
    vend: {role_arn: "arn:aws:iam::1:role/r", client_endpoint: "https://s3.example.com"}
auth:
  clients: {operator: {secret: planted-secret}, analyst: {secret: planted-secret}}
  grants: [{to: operator, allow: admin, on: "*"}, {to: analyst, allow: read, on: lake.sales}]
`

func connectAs(t *testing.T, client, args string) string {
	t.Helper()
	run := func(args string) string {
		var out strings.Builder
		if status := Run(t.Context(), strings.Fields(args), &out, t.Output()); status != exitOK {
			t.Fatalf("%s: exit status %d", args, status)
		}
		return out.String()
	}
	t.Setenv("LAKEGATE_CLIENT_SECRET", "planted-secret")
	t.Setenv("LAKEGATE_TOKEN", run("token "+client))
	return run("connect " + args)
}

func TestConnectFollowsTheConfigurationAndTheGrants(t *testing.T) {
	t.Chdir(t.TempDir())
	down := downServer(t)
	serveConfig(t, strings.ReplaceAll(connectConfig, "DOWN", down))

	if text := connectAs(t, "operator", "spark --json"); strings.Contains(text, "planted") {
		t.Errorf("a secret is in:\n%s", text)
	}
	wantRun(t, "connect Spark", exitOK, "own.s3.endpoint=http://"+down+"\n", "own.s3.access-key-id=<ACCESS_KEY_ID>\n", "use --thrift")
	wantRun(t, "connect spark --thrift --as ice", exitOK, "spark.sql.catalog.ice.uri=thrift://127.0.0.1:0\n")

	type block struct {
		Name       string            `json:"name"`
		Properties map[string]string `json:"properties"`
	}
	var got struct {
		Blocks []block `json:"blocks"`
	}
	if err := json.Unmarshal([]byte(connectAs(t, "analyst", "trino --json")), &got); err != nil {
		t.Fatal(err)
	}
	want := []block{{"lake", map[string]string{
		"connector.name":                                    "iceberg",
		"iceberg.catalog.type":                              "rest",
		"iceberg.rest-catalog.uri":                          "https://gate.example.com",
		"iceberg.rest-catalog.warehouse":                    "lake",
		"iceberg.rest-catalog.security":                     "OAUTH2",
		"iceberg.rest-catalog.oauth2.server-uri":            "https://gate.example.com/v1/oauth/tokens",
		"iceberg.rest-catalog.oauth2.credential":            "<CLIENT_ID>:<CLIENT_SECRET>",
		"iceberg.rest-catalog.oauth2.token-refresh-enabled": "true",
		"iceberg.rest-catalog.vended-credentials-enabled":   "true",
		"fs.s3.enabled":                                     "true",
		"s3.endpoint":                                       "https://s3.example.com",
		"s3.region":                                         "eu-west-1",
	}}}
	if diff := cmp.Diff(want, got.Blocks); diff != "" {
		t.Errorf("the analyst's settings (-want +got):\n%s", diff)
	}
	wantRun(t, "connect trino --catalog own", exitFailure, `no catalog is named "own": the server has lake`)
}

func TestConnectSendsEnginesToTheProviderForTokensThatArePassedOn(t *testing.T) {
	t.Chdir(t.TempDir())
	serveConfig(t, `catalogs: {polaris: {type: rest, uri: "http://`+downServer(t)+`", session: user}}`)
	wantRun(t, "connect flink", exitOK, "'oauth2-server-uri' = '<TOKEN_URL>'", "'token-exchange-enabled' = 'false'", "vended-credentials")
}

func TestConnectFindsMistakesWithoutAServer(t *testing.T) {
	wantRun(t, "connect", exitUsage, "want one engine: doris, duckdb")
	wantRun(t, "connect presto", exitUsage, `unknown engine "presto"`)
	wantRun(t, "connect duckdb --thrift", exitUsage, "no client of the Hive Metastore")
}
