package connect

import (
	"slices"
	"strings"
)

// Gateway is what an engine must know of a server. It holds no secret.
type Gateway struct {
	URL      string    `json:"url,omitempty"` // public_url
	Catalogs []Catalog `json:"catalogs"`
}

// Catalog is one catalog of a [Gateway].
type Catalog struct {
	Name  string `json:"name"`
	Login Login  `json:"login"`
	// Issuer is the provider of a [ProviderLogin], if lakegate knows it.
	Issuer string `json:"issuer,omitempty"`
	// Upstream says that the tables are another REST catalog's, which may vend keys of its own.
	Upstream bool    `json:"upstream"`
	Stores   []Store `json:"stores"` // that of new tables first
	Door     *Door   `json:"thrift,omitempty"`
}

// Login says where an engine gets its tokens.
type Login string

// The values of [Login].
const (
	NoLogin       Login = "none"
	ClientLogin   Login = "client"   // from lakegate
	ProviderLogin Login = "provider" // from an OAuth2 provider
)

// Store is a place where a catalog's tables lie.
type Store struct {
	Scheme    string `json:"scheme"` // one of package objstore's
	Location  string `json:"location"`
	Endpoint  string `json:"endpoint,omitempty"`
	Region    string `json:"region,omitempty"`
	PathStyle bool   `json:"path_style"`
	Vends     bool   `json:"vends"`
	// StaticKeys says that lakegate was given S3 keys, and so that an engine is unlikely to find any by itself.
	StaticKeys bool `json:"static_keys"`
	Anonymous  bool `json:"anonymous,omitzero"` // its S3 requests are not signed
}

// Door is a catalog's Thrift listener.
type Door struct {
	Listen     string   `json:"listen"`
	TLS        bool     `json:"tls"`
	Principal  string   `json:"principal,omitempty"`  // empty without Kerberos
	Protection []string `json:"protection,omitempty"` // the values of hadoop.rpc.protection that it accepts
}

// store returns the first store that fits.
func (c Catalog) store(fits func(Store) bool) (Store, bool) {
	if i := slices.IndexFunc(c.Stores, fits); i >= 0 {
		return c.Stores[i], true
	}
	return Store{}, false
}

func (c Catalog) has(scheme string) bool {
	return slices.ContainsFunc(c.Stores, func(s Store) bool { return s.Scheme == scheme })
}

// demandedProtection is empty if Hadoop's default will do. The key governs HDFS too, so it is not set without need.
func (d *Door) demandedProtection() string {
	if slices.Contains(d.Protection, "authentication") {
		return ""
	}
	return strings.Join(d.Protection, ",")
}
