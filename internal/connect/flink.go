package connect

import "strings"

var flink = engine{
	comment:  "--",
	usage:    "For the SQL client, or its --init file. Flink needs the iceberg-flink-runtime jar, and Hadoop.",
	trust:    javaTrust,
	reserved: []string{"default_catalog"},
	rest: func(s *Settings, t target) error {
		addFlinkCatalog(s, t, "rest", javaREST(t))
		return nil
	},
	thrift: func(s *Settings, t target) error {
		s.notef("This reaches Iceberg tables, and needs the Hive connector jar. For Hive tables, set hive.metastore.uris in hive-site.xml.")
		for _, p := range hiveSecurity(t.Door) {
			s.notef("In hive-site.xml, set %s to %s.", p.Key, p.Value)
		}
		addFlinkCatalog(s, t, "hive", javaHive(t))
		return nil
	},
	write: func(w *strings.Builder, blocks []Block) {
		for _, b := range blocks {
			writeStatement(w, "CREATE CATALOG "+enclose("`", b.Name)+" WITH", b.Properties, func(p Property) string {
				return literal(p.Key) + " = " + literal(p.Value)
			})
		}
	},
}

func addFlinkCatalog(s *Settings, t target, kind string, iceberg Properties) {
	s.add(t, append(Properties{{"type", "iceberg"}, {"catalog-type", kind}}, iceberg...))
	noteBundles(s, t)
}
