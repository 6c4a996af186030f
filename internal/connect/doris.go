package connect

import "strings"

var doris = engine{
	comment:  "--",
	usage:    "UNTESTED: these statements are written for Doris 4.1, and have not been run on it.",
	trust:    javaTrust,
	reserved: []string{"internal"},
	lettered: true,
	rest:     dorisIceberg,
	thrift:   dorisHive,
	write: func(w *strings.Builder, blocks []Block) {
		for _, b := range blocks {
			writeStatement(w, "CREATE CATALOG "+enclose("`", b.Name)+" PROPERTIES", b.Properties, func(p Property) string {
				return literal(p.Key) + " = " + literal(strings.ReplaceAll(p.Value, `\`, `\\`))
			})
		}
	},
}

func dorisIceberg(s *Settings, t target) error {
	const rest = "iceberg.rest."
	p := Properties{{"type", "iceberg"}, {"iceberg.catalog.type", "rest"}, {rest + "uri", t.url}, {"warehouse", t.Name}}
	if login, ok := t.oauth(); ok {
		p.set(rest+"security.type", "oauth2")
		p.set(rest+"oauth2.server-uri", login.url)
		p.set(rest+"oauth2.credential", credential)
		p.set(rest+"oauth2.scope", login.scope)
		p.set(rest+"oauth2.token-refresh-enabled", "true")
		p.set("token-exchange-enabled", login.exchange) // Doris has no key for it, but hands every key to Iceberg's client
	}
	p.set(rest+"vended-credentials-enabled", trueIf(t.vends()))
	addDorisCatalog(s, t, p)
	return nil
}

func dorisHive(s *Settings, t target) error {
	p := Properties{{"type", "hms"}, {"hive.metastore.uris", t.url}}
	if t.Door.Principal != "" {
		p = append(p, kerberosClient(t.Door, "kerberos")...)
	}
	p = append(p, hiveSecurity(t.Door)...)
	if protection := t.Door.demandedProtection(); protection != "" { // of a catalog's keys, only Hive's reach that client
		s.notef("For the metastore's client, also set hadoop.rpc.protection to %s in conf/core-site.xml on each frontend.", protection)
	}
	addDorisCatalog(s, t, p, "hive.schema", "hive.partition_values", "hive.partition", "hive.file")
	return nil
}

// addDorisCatalog turns off the given caches and Iceberg's, each of which is otherwise minutes behind.
func addDorisCatalog(s *Settings, t target, p Properties, caches ...string) {
	for _, cache := range append(caches, "iceberg.table", "iceberg.view", "iceberg.schema") {
		p.set("meta.cache."+cache+".ttl-second", "0")
	}
	store := t.anyS3()
	p.set("s3.endpoint", store.endpoint)
	p.set("s3.region", store.region)
	p.set("use_path_style", store.pathStyle)
	p.set("s3.access_key", store.keyID)
	p.set("s3.secret_key", store.secret)
	s.add(t, p)
	s.notef("Doris still keeps its lists of databases and tables for 10 minutes, or until REFRESH CATALOG.")
}
