package connect

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/internal/objstore"
)

var duckDB = engine{
	comment:  "--",
	usage:    "For the DuckDB shell, or its -init file. DuckDB fetches the iceberg extension by itself.",
	trust:    "first run SET ca_cert_file = 'FILE'",
	reserved: []string{"main", "memory", "system", "temp"},
	rest:     duckDBIceberg,
	write: func(w *strings.Builder, blocks []Block) {
		for _, b := range blocks {
			head := "ATTACH " + literal(b.Catalog) + " AS " + enclose(`"`, b.Name)
			if b.Kind == SecretBlock {
				head = "CREATE OR REPLACE SECRET " + enclose(`"`, b.Name)
			}
			writeStatement(w, head, b.Properties, func(p Property) string { return p.Key + " " + literal(p.Value) })
		}
	},
}

// duckDBIceberg turns off no cache, since DuckDB loads a table for each transaction unless it is given MAX_TABLE_STALENESS.
func duckDBIceberg(s *Settings, t target) error {
	for i, store := range t.Stores {
		if store.Scheme == objstore.SchemeS3 && !store.Vends {
			name := t.alias + "_s3_" + strconv.Itoa(i+1)
			s.Blocks = append(s.Blocks, Block{Kind: SecretBlock, Name: name, Catalog: t.Name, Properties: duckDBSecret(store)})
		}
	}
	p := Properties{{"TYPE", "iceberg"}, {"ENDPOINT", t.url}}
	if login, ok := t.oauth(); ok {
		p.set("AUTHORIZATION_TYPE", "oauth2")
		p.set("OAUTH2_SERVER_URI", login.url)
		p.set("CLIENT_ID", clientID)
		p.set("CLIENT_SECRET", clientSecret)
		p.set("OAUTH2_SCOPE", login.scope)
	} else {
		p.set("AUTHORIZATION_TYPE", "none")
	}
	if !t.vends() {
		p.set("ACCESS_DELEGATION_MODE", "none")
	}
	s.add(t, p)
	return nil
}

func duckDBSecret(store Store) Properties {
	p := Properties{{"TYPE", "s3"}, {"SCOPE", store.Location}}
	if store.StaticKeys {
		p.set("KEY_ID", accessKeyID)
		p.set("SECRET", secretAccessKey)
	} else if !store.Anonymous { // DuckDB refuses a chain that finds no keys
		p.set("PROVIDER", "credential_chain")
		p.set("REFRESH", "auto")
	}
	p.set("REGION", store.Region)
	if endpoint, err := url.Parse(store.Endpoint); err == nil && endpoint.Host != "" {
		p.set("ENDPOINT", endpoint.Host+strings.TrimRight(endpoint.Path, "/"))
		p.set("USE_SSL", strconv.FormatBool(endpoint.Scheme == "https"))
	}
	if store.PathStyle {
		p.set("URL_STYLE", "path")
	}
	return p
}
