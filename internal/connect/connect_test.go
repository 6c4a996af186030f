package connect_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/connect"
)

var update = flag.Bool("update", false, "rewrite the files under testdata")

const server = "http://127.0.0.1:8181"

// secured has a catalog for each way to log in and to reach storage.
var secured = connect.Gateway{URL: "https://gate.example.com", Catalogs: []connect.Catalog{
	{
		Name: "hive", Login: connect.ClientLogin,
		Stores: []connect.Store{
			{Scheme: "s3", Location: "s3://old/hive", Endpoint: "http://minio:9000", Region: "us-east-1", PathStyle: true, StaticKeys: true},
			{Scheme: "hdfs", Location: "hdfs://nn/warehouse"},
		},
		Door: &connect.Door{Listen: "0.0.0.0:9084", Principal: "lakegate/_HOST@EXAMPLE.COM", Protection: []string{"integrity", "privacy"}},
	},
	{
		Name: "lake", Login: connect.ClientLogin,
		Stores: []connect.Store{{Scheme: "s3", Location: "s3://new/lake", Region: "eu-west-1", Vends: true, StaticKeys: true}},
	},
	{Name: "polaris", Login: connect.ProviderLogin, Issuer: "https://idp.example.com", Upstream: true},
}}

func settingsFor(t *testing.T, g connect.Gateway, r connect.Request) *connect.Settings {
	t.Helper()
	s, err := connect.For(g, server, r)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func named(names ...string) (g connect.Gateway) {
	for _, name := range names {
		g.Catalogs = append(g.Catalogs, connect.Catalog{Name: name, Login: connect.NoLogin})
	}
	return g
}

func TestText(t *testing.T) {
	for _, engine := range connect.Engines() {
		for file, thrift := range map[string]bool{engine + ".txt": false, engine + "-thrift.txt": true} {
			if thrift && engine == "duckdb" {
				continue
			}
			t.Run(file, func(t *testing.T) {
				got, path := settingsFor(t, secured, connect.Request{Engine: engine, Thrift: thrift}).Text, filepath.Join("testdata", file)
				if *update {
					if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
						t.Fatal(err)
					}
				}
				want, err := os.ReadFile(path)
				if diff := cmp.Diff(string(want), got); err != nil || diff != "" {
					t.Errorf("%v (-want +got):\n%s", err, diff)
				}
			})
		}
	}
}

func TestDuckDBLooksForNoKeysToAnAnonymousStore(t *testing.T) {
	for _, anonymous := range []bool{false, true} {
		g := named("lake")
		g.Catalogs[0].Stores = []connect.Store{{Scheme: "s3", Location: "s3://open/lake", Anonymous: anonymous}}
		text := settingsFor(t, g, connect.Request{Engine: "duckdb"}).Text
		if !strings.Contains(text, "s3://open/lake") || strings.Contains(text, "credential_chain") == anonymous {
			t.Errorf("anonymous is %t:\n%s", anonymous, text)
		}
	}
}

func TestACatalogGetsANameThatTheEngineCanUse(t *testing.T) {
	for _, tt := range []struct {
		engine      string
		names, want []string
	}{
		{"spark", []string{"2nd-Lake", "spark_catalog"}, []string{"2nd-Lake", "lakegate_spark_catalog"}},
		{"flink", []string{"default_catalog"}, []string{"lakegate_default_catalog"}},
		{"trino", []string{"Lake", "System", "lake", "lakegate_lake"}, []string{"lake", "lakegate_system", "lakegate_lake", "lakegate_lakegate_lake"}},
		{"doris", []string{"2nd", "_x", "internal", "ok"}, []string{"lakegate_2nd", "lakegate__x", "lakegate_internal", "ok"}},
		{"duckdb", []string{"Main", "X", "x"}, []string{"lakegate_Main", "X", "lakegate_x"}},
		{"pyiceberg", []string{"Lake", "lake"}, []string{"lake", "lakegate_lake"}},
	} {
		var catalogs, got []string
		for _, b := range settingsFor(t, named(tt.names...), connect.Request{Engine: tt.engine}).Blocks {
			if b.Kind == connect.CatalogBlock {
				catalogs, got = append(catalogs, b.Catalog), append(got, b.Name)
			}
		}
		if !slices.Equal(got, tt.want) || !slices.Equal(catalogs, tt.names) {
			t.Errorf("%s names %q as %q, want %q", tt.engine, catalogs, got, tt.want)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	g := named("null")
	g.Catalogs[0].Stores = []connect.Store{{Scheme: "file", Location: "file:///a\nb=c"}}
	const url = `http://gate/it's\"x"`
	for engine, want := range map[string]string{
		"spark":  `uri=http://gate/it's\\"x"`,
		"trino":  `uri=http://gate/it's\\"x"`,
		"flink":  `'uri' = 'http://gate/it''s\"x"'`,
		"doris":  `uri' = 'http://gate/it''s\\"x"'`,
		"duckdb": `ENDPOINT 'http://gate/it''s\"x"'`,
	} {
		if got := settingsFor(t, g, connect.Request{Engine: engine, URL: url}).Text; !strings.Contains(got, want) || strings.Contains(got, "\nb=c") {
			t.Errorf("%s: want %s, and the location within its comment, in:\n%s", engine, want, got)
		}
	}

	var file struct{ Catalog map[string]map[string]string }
	err := yaml.Unmarshal([]byte(settingsFor(t, g, connect.Request{Engine: "pyiceberg", URL: url}).Text), &file)
	if err != nil || file.Catalog["null"]["uri"] != url {
		t.Errorf("PyIceberg would read %q, %v", file.Catalog, err)
	}
}

func TestAddresses(t *testing.T) {
	for _, tt := range []struct{ server, public, listen, flag, want string }{
		{server: "http://user:password@gate:8181/", want: "http://gate:8181"},
		{server: server, public: "https://public/lakegate", want: "https://public/lakegate"},
		{server: server, public: "https://public", flag: "http://inner/", want: "http://inner"},
		{server: server, listen: "10.0.0.7:9084", want: "thrift://10.0.0.7:9084"},
		{server: server, public: "https://public:444", listen: ":9084", want: "thrift://public:9084"},
		{server: "http://[::1]:8181", listen: "[::]:9084", want: "thrift://[::1]:9084"},
		{server: server, listen: ":9084", flag: "thrift://other:1", want: "thrift://other:1"},
	} {
		g := named("hive")
		g.URL, g.Catalogs[0].Door = tt.public, &connect.Door{Listen: tt.listen}
		s, err := connect.For(g, tt.server, connect.Request{Engine: "spark", URL: tt.flag, Thrift: tt.listen != ""})
		if err != nil || !strings.Contains(s.Text, "hive.uri="+tt.want+"\n") {
			t.Errorf("%+v: got %+v, %v", tt, s, err)
		}
	}
}

func TestADoorWithTLS(t *testing.T) {
	g := named("hive")
	g.Catalogs[0].Door = &connect.Door{Listen: ":9084", TLS: true}
	for _, engine := range []string{"spark", "trino", "doris"} {
		got := settingsFor(t, g, connect.Request{Engine: engine, Thrift: true}).Placeholders
		if want := []string{"<TRUST_STORE>", "<TRUST_STORE_PASSWORD>"}; !slices.Equal(got, want) {
			t.Errorf("%s has the placeholders %q, want %q", engine, got, want)
		}
	}
	if _, err := connect.For(g, server, connect.Request{Engine: "pyiceberg", Thrift: true}); err == nil || !strings.Contains(err.Error(), "no TLS") {
		t.Errorf("PyIceberg: got %v, want a refusal", err)
	}
}

func TestRefusals(t *testing.T) {
	for want, r := range map[string]connect.Request{
		"want one of doris, duckdb":              {Engine: "presto"},
		"no client of the Hive Metastore":        {Engine: "duckdb", Thrift: true},
		"only letters":                           {Engine: "spark", Catalog: "lake", As: "a.b"},
		"such as https://":                       {Engine: "spark", URL: "thrift://gate:9084"},
		"such as thrift://":                      {Engine: "spark", URL: "http://gate", Thrift: true},
		"with no user":                           {Engine: "spark", URL: "http://me:secret@gate"},
		`"lak": the server has hive, lake, pola`: {Engine: "spark", Catalog: "lak"},
		"thrift_listen is not set on lake":       {Engine: "spark", Catalog: "lake", Thrift: true},
		"choose it with --catalog":               {Engine: "spark", As: "all"},
	} {
		if _, err := connect.For(secured, server, r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", r, err, want)
		}
	}
}
