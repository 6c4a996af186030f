package app

import (
	"cmp"
	"strings"

	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/connect"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/server/admin"
)

func (a *App) connectRoutes() []admin.Route {
	gateway := connect.Gateway{URL: a.cfg.PublicURL}
	for _, m := range a.mounts {
		c := connect.Catalog{Name: m.name, Upstream: m.cfg.Type == config.REST, Door: a.doorForEngines(m)}
		c.Login, c.Issuer = a.loginForEngines(m)
		for _, location := range m.locations() {
			c.Stores = append(c.Stores, a.storeForEngines(location))
		}
		gateway.Catalogs = append(gateway.Catalogs, c)
	}
	return []admin.Route{admin.ConnectRoute(gateway, a.access.guard)}
}

// loginForEngines prefers lakegate's own tokens, unless they would be passed to an upstream that cannot read them.
func (a *App) loginForEngines(m *mount) (_ connect.Login, issuer string) {
	auth, passedOn := cmp.Or(a.cfg.Auth, &config.Auth{}), m.cfg.Session == config.UserSession
	switch {
	case len(auth.Clients) > 0 && !passedOn:
		return connect.ClientLogin, ""
	case auth.OIDC != nil:
		return connect.ProviderLogin, auth.OIDC.Issuer
	case passedOn:
		return connect.ProviderLogin, ""
	}
	return connect.NoLogin, ""
}

func (a *App) storeForEngines(location string) connect.Store {
	parsed, _ := objstore.ParseLocation(location) // it has been validated
	entry, _ := a.cfg.StorageFor(location)
	store := connect.Store{Scheme: parsed.Scheme, Location: location, Vends: entry.Vend != nil}
	if store.Scheme == objstore.SchemeS3 {
		s3 := storeOf(entry)
		store.Endpoint, store.Region, store.PathStyle = s3.Endpoint, cmp.Or(s3.Region, "us-east-1"), s3.PathStyle
		store.StaticKeys, store.Anonymous = !entry.AccessKeyID.IsZero(), entry.Credentials == config.AnonymousCredentials
	}
	return store
}

func (a *App) doorForEngines(m *mount) *connect.Door {
	if m.cfg.ThriftListen == "" {
		return nil
	}
	door := &connect.Door{Listen: m.cfg.ThriftListen, TLS: m.cfg.ThriftTLS}
	if login := m.cfg.ThriftKerberos; login != nil {
		// _HOST stays, for the client to fill in with whichever replica it calls.
		door.Principal, door.Protection = cmp.Or(login.Principal, a.cfg.Kerberos.Principal), login.Protection
		if !strings.Contains(door.Principal, "@") {
			door.Principal += "@" + a.kerberos.DefaultRealm()
		}
	}
	return door
}
