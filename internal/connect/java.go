package connect

import "github.com/lakegate/lakegate/internal/objstore"

const javaTrust = "add that authority to the trust store of the JVM"

// javaREST returns the properties of Iceberg's Java client, which Spark and Flink pass on.
func javaREST(t target) (p Properties) {
	p.set("uri", t.url)
	p.set("warehouse", t.Name)
	p.set("cache-enabled", "false") // or a table that is in use never shows another writer's commit
	if login, ok := t.oauth(); ok {
		p.set("rest.auth.type", "oauth2")
		p.set("oauth2-server-uri", login.url)
		p.set("credential", credential)
		p.set("scope", login.scope)
		p.set("token-refresh-enabled", "true")
		p.set("token-exchange-enabled", login.exchange)
	}
	if t.vends() {
		p.set("header.X-Iceberg-Access-Delegation", "vended-credentials")
	}
	return append(p, javaS3(t)...)
}

// javaHive returns the properties of Iceberg's HiveCatalog.
func javaHive(t target) (p Properties) {
	p.set("uri", t.url)
	p.set("cache-enabled", "false")
	if storage := javaS3(t); storage != nil {
		p.set("io-impl", "org.apache.iceberg.io.ResolvingFileIO") // Hadoop's would not read them
		p = append(p, storage...)
	}
	return p
}

func javaS3(t target) (p Properties) {
	store, _ := t.ownS3()
	p.set("s3.endpoint", store.endpoint)
	p.set("s3.path-style-access", store.pathStyle)
	p.set("client.region", store.region)
	p.set("s3.access-key-id", store.keyID)
	p.set("s3.secret-access-key", store.secret)
	return p
}

// hiveSecurity returns the keys of hive-site.xml that the door demands.
func hiveSecurity(d *Door) (p Properties) {
	if d.Principal != "" {
		p.set("hive.metastore.sasl.enabled", "true")
		p.set("hive.metastore.kerberos.principal", d.Principal)
		p.set("hadoop.rpc.protection", d.demandedProtection())
	}
	if d.TLS {
		p.set("hive.metastore.use.SSL", "true")
		p.set("hive.metastore.truststore.path", trustStore)
		p.set("hive.metastore.truststore.password", trustPassword)
	}
	return p
}

// noteBundles names the jars that Iceberg's Java client needs for each cloud.
func noteBundles(s *Settings, t target) {
	bundles := map[string]string{objstore.SchemeS3: "aws", objstore.SchemeAzure: "azure", objstore.SchemeGCS: "gcp"}
	for _, store := range t.Stores {
		if cloud, ok := bundles[store.Scheme]; ok {
			s.notef("The engine also needs the iceberg-%s-bundle jar.", cloud)
		}
	}
}
