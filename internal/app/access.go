package app

import (
	"context"
	"net/http"
	"slices"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/auth/audit"
	"github.com/lakegate/lakegate/internal/auth/guard"
	"github.com/lakegate/lakegate/internal/auth/territory"
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/server/admin"
)

// access is what callers may do, and the record of what they did.
type access struct {
	guard     *guard.Guard // of the whole server; nil with neither auth nor audit
	audit     *audit.Log   // nil without audit
	territory *territory.Map
	routes    []admin.Route // of the admin API; parts add theirs as they open
}

func (a *App) openAccess() (err error) {
	if path := a.cfg.Audit.Path; path != "" {
		if a.access.audit, err = audit.Open(path, a.log); err != nil {
			return err
		}
		a.closers = append(a.closers, a.access.audit)
	}
	a.access.guard, a.access.territory = guard.New(a.grants(), a.access.audit), territory.New(&a.placements, a.log)
	return nil
}

// grants returns nil if anyone may do anything.
func (a *App) grants() *auth.Grants {
	if a.cfg.Auth == nil {
		return nil
	}
	rules := make(map[string]*names.Rule, len(a.mounts))
	for _, m := range a.mounts {
		rules[m.name] = m.rule
	}
	namedElsewhere := a.cfg.Auth.OIDC != nil || a.cfg.HasKerberosDoor()
	grants := make([]auth.Grant, len(a.cfg.Auth.Grants))
	for i, g := range a.cfg.Auth.Grants {
		grants[i] = auth.Grant{To: g.To, Allow: g.Allow, On: g.On}
		// No error, so that a client can be removed in a hurry.
		if _, isClient := a.cfg.Auth.Clients[g.To]; !isClient && g.To != auth.Anonymous && !namedElsewhere {
			a.log.Warn("a grant has no effect: it is to none of auth.clients, and there is no auth.oidc or thrift_kerberos", "to", g.To)
		}
	}
	// Only catalogs that a grant names are asked about, and those exist.
	return auth.NewGrants(grants, func(catalog, part string) string { return rules[catalog].Key(part) })
}

// ReopenAudit lets go of an audit log that has been rotated.
func (a *App) ReopenAudit() error { return a.access.audit.Reopen() }

// guardOf returns nil, which allows everything, if there is neither auth nor audit.
func (a *App) guardOf(m *mount) *guard.Guard { return a.access.guard.In(m.name) }

// checkingLocations returns nil without auth, since anyone may then write every table.
func (a *App) checkingLocations(m *mount) catalog.Placer {
	if a.cfg.Auth == nil {
		return nil
	}
	return a.access.territory.Add(territory.Catalog{
		Name: m.name, Guard: a.guardOf(m), Rule: m.rule, Roots: m.locations(), PlainFolders: m.cfg.Type != config.Native,
		Holdings: func(ctx context.Context) ([]catalog.Holding, error) {
			live, err := m.inventory.Holdings(ctx, catalog.ToTables)
			if err != nil {
				return nil, err
			}
			// Second, since a drop is recorded before it is sent: a table is then in one list or the other.
			dropped, err := m.recycler.DroppedHoldings(ctx)
			return slices.Concat(live, dropped), err
		},
	})
}

func (a *App) adminHandler() http.Handler {
	metrics := promhttp.HandlerFor(a.metrics, promhttp.HandlerOpts{})
	a.access.routes = append(a.access.routes, admin.Routes(a, a.ledger, metrics, a.access.guard, a.log)...)
	return admin.New(a.access.routes, a.access.guard, a.log)
}
