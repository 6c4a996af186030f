package connect

import (
	"strings"

	"github.com/lakegate/lakegate/internal/objstore"
)

const credential = clientID + ":" + clientSecret

// oauth is where and how an engine gets its tokens.
type oauth struct {
	url, scope string
	exchange   string // "false" where a token must be renewed by logging in again
}

func (t target) oauth() (_ oauth, ok bool) {
	switch t.Login {
	case ClientLogin:
		return oauth{url: t.url + "/v1/oauth/tokens"}, true
	case ProviderLogin:
		// Java renews by token exchange, which most providers refuse.
		return oauth{url: tokenURL, scope: scope, exchange: "false"}, true
	case NoLogin:
	}
	return oauth{}, false
}

// vends reports whether the engine should ask for storage keys.
func (t target) vends() bool {
	_, some := t.store(func(s Store) bool { return s.Vends })
	return !t.thrift && (some || t.Upstream)
}

// s3 is how an engine reaches S3. An empty field is left to the engine.
type s3 struct{ endpoint, region, pathStyle, keyID, secret string }

// ownS3 returns the first S3 store that comes with no vended keys, and so with no vended endpoint.
func (t target) ownS3() (_ s3, ok bool) {
	store, ok := t.store(func(s Store) bool { return s.Scheme == objstore.SchemeS3 && (!s.Vends || t.thrift) })
	access := accessTo(store)
	if store.StaticKeys {
		access.keyID, access.secret = accessKeyID, secretAccessKey
	}
	return access, ok
}

// anyS3 is [target.ownS3] for an engine that needs the endpoint even beside vended keys.
func (t target) anyS3() s3 {
	if access, ok := t.ownS3(); ok {
		return access
	}
	store, _ := t.store(func(s Store) bool { return s.Scheme == objstore.SchemeS3 })
	return accessTo(store)
}

func accessTo(s Store) s3 {
	return s3{endpoint: s.Endpoint, region: s.Region, pathStyle: trueIf(s.PathStyle)}
}

// trueIf returns "true", or else the value that [Properties.set] leaves out.
func trueIf(condition bool) string {
	if condition {
		return "true"
	}
	return ""
}

// advise notes what the settings of t cannot say.
func (s *Settings) advise(e engine, t target) {
	if t.alias != t.Name {
		s.notef("The catalog %s goes by the name %s here.", t.Name, t.alias)
	}
	s.adviseOnStores(t)
	if t.thrift {
		return
	}
	if strings.HasPrefix(t.url, "https:") {
		s.notef("If a private authority signed the certificate of lakegate, %s.", e.trust)
	}
	if t.Login == ProviderLogin && t.Issuer != "" {
		s.notef("Tokens come from %s, and must have the audience that lakegate expects.", t.Issuer)
	} else if t.Login == ProviderLogin {
		s.notef("Tokens for %s come from its upstream catalog, or from the provider of that.", t.Name)
	}
	if t.Door != nil && e.thrift != nil {
		s.notef("These settings reach the Iceberg tables of %s. For its Hive tables, use --thrift.", t.Name)
	}
}

func (s *Settings) adviseOnStores(t target) {
	if len(t.Stores) == 0 {
		s.notef("lakegate does not know where the tables of %s lie: add the storage settings that its upstream needs.", t.Name)
	}
	configured, _ := t.ownS3()
	for _, store := range t.Stores {
		switch {
		case store.Scheme == objstore.SchemeFile:
			s.notef("The engine must find %s at that same path.", store.Location)
		case store.Scheme == objstore.SchemeHDFS:
			s.notef("The engine needs an HDFS client, with the settings of the cluster, to reach %s.", store.Location)
		case store.Vends && !t.thrift:
		case store.Scheme != objstore.SchemeS3 || configured.keyID == "" || store.Endpoint != configured.endpoint:
			s.notef("The engine needs its own access to %s.", store.Location)
		}
	}
}
