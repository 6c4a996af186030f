package connect

import (
	"fmt"
	"strings"

	"github.com/lakegate/lakegate/internal/objstore"
)

var trino = engine{
	comment:  "#",
	usage:    "Each catalog is a file of its own, on every node of Trino.",
	trust:    javaTrust,
	lowers:   true,
	reserved: []string{"system"},
	rest:     trinoIceberg,
	thrift:   trinoHive,
	write: func(w *strings.Builder, blocks []Block) {
		for _, b := range blocks {
			fmt.Fprintf(w, "\n# etc/catalog/%s.properties\n", b.Name)
			writeProperties(w, b.Properties)
		}
	},
}

// trinoIceberg turns off no cache, since Trino loads a table for each query.
func trinoIceberg(s *Settings, t target) error {
	const rest = "iceberg.rest-catalog."
	p := Properties{{"connector.name", "iceberg"}, {"iceberg.catalog.type", "rest"}, {rest + "uri", t.url}, {rest + "warehouse", t.Name}}
	if login, ok := t.oauth(); ok {
		p.set(rest+"security", "OAUTH2")
		p.set(rest+"oauth2.server-uri", login.url)
		p.set(rest+"oauth2.credential", credential)
		p.set(rest+"oauth2.scope", login.scope)
		p.set(rest+"oauth2.token-refresh-enabled", "true")
		p.set(rest+"oauth2.token-exchange-enabled", login.exchange)
	}
	p.set(rest+"vended-credentials-enabled", trueIf(t.vends()))
	if t.has(objstore.SchemeFile) {
		p.set("fs.local.enabled", "true")
		p.set("local.location", "/") // to which it takes every path to be relative
	}
	p.set("fs.hadoop.enabled", trueIf(t.has(objstore.SchemeHDFS)))
	s.add(t, append(p, trinoClouds(t)...))
	return nil
}

func trinoHive(s *Settings, t target) error {
	p := Properties{
		{"connector.name", "hive"},
		{"hive.metastore.uri", t.url},
		{"hive.metastore-cache-ttl", "0s"},
		{"hive.metastore-stats-cache-ttl", "0s"},
	}
	if t.Door.Principal != "" {
		p = append(p, kerberosClient(t.Door, "KERBEROS")...)
	}
	if t.Door.TLS {
		p.set("hive.metastore.thrift.client.ssl.enabled", "true")
		p.set("hive.metastore.thrift.client.ssl.trust-certificate", trustStore)
		p.set("hive.metastore.thrift.client.ssl.trust-certificate-password", trustPassword)
	}
	// Trino's own local file system lists files under another scheme than the metastore's "file:".
	p.set("fs.hadoop.enabled", trueIf(t.has(objstore.SchemeHDFS) || t.has(objstore.SchemeFile)))
	s.add(t, append(p, trinoClouds(t)...))
	s.notef("The Hive connector reads no Iceberg table. For those, add a second catalog: leave out --thrift, and give --as.")
	return nil
}

// kerberosClient returns the keys that Trino and Doris share.
func kerberosClient(d *Door, kind string) Properties {
	return Properties{
		{"hive.metastore.authentication.type", kind},
		{"hive.metastore.service.principal", d.Principal},
		{"hive.metastore.client.principal", principal},
		{"hive.metastore.client.keytab", keytab},
	}
}

func trinoClouds(t target) (p Properties) {
	p.set("fs.azure.enabled", trueIf(t.has(objstore.SchemeAzure)))
	p.set("fs.gcs.enabled", trueIf(t.has(objstore.SchemeGCS)))
	p.set("fs.s3.enabled", trueIf(t.has(objstore.SchemeS3)))
	store := t.anyS3()
	p.set("s3.endpoint", store.endpoint)
	p.set("s3.region", store.region)
	p.set("s3.path-style-access", store.pathStyle)
	p.set("s3.aws-access-key", store.keyID)
	p.set("s3.aws-secret-key", store.secret)
	return p
}
