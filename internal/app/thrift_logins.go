package app

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/auth/delegation"
	"github.com/lakegate/lakegate/internal/auth/principal"
	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/hive/proxy"
	"github.com/lakegate/lakegate/internal/hive/sasl"
	"github.com/lakegate/lakegate/internal/server/thrift"
)

// thriftLogins returns nil for a Thrift listener whose callers are anonymous.
func (a *App) thriftLogins(m *mount, p *proxy.Proxy) (*thrift.Logins, error) {
	cfg := m.cfg.ThriftKerberos
	if cfg == nil {
		return nil, nil
	}
	tokens, err := a.delegationAuthority(m.name, cfg)
	if err != nil {
		return nil, err
	}
	var offer sasl.Protection
	for _, name := range cfg.Protection {
		offer |= sasl.Auth << slices.Index(config.Protections, name)
	}
	acceptor, err := a.kerberos.Acceptor(cfg.Principal)
	if err != nil {
		return nil, err
	}
	return &thrift.Logins{
		Ticket:     func() thrift.TicketMechanism { return sasl.NewGSSAPIServer(acceptor, offer) },
		Tokens:     tokens,
		Protection: offer,
		Audit:      a.access.audit,
		Door:       a.telemetry.Thrift(m.name),
		Open:       func(user, address string) thrift.Session { return p.OpenAs(user, address) },
	}, nil
}

func (a *App) delegationAuthority(catalog string, cfg *config.ThriftKerberos) (*delegation.Authority, error) {
	key, err := secretKey(a.cfg)
	if err != nil {
		return nil, fmt.Errorf("secret_key: %w", err)
	}
	rules, err := cfg.Rules()
	if err != nil {
		return nil, err
	}
	proxies := make(map[string]delegation.Proxy, len(cfg.ProxyUsers))
	for user, p := range cfg.ProxyUsers {
		proxies[user] = delegation.Proxy(p)
	}
	return &delegation.Authority{
		DB: a.db, Catalog: catalog, SecretKey: key, Proxies: proxies,
		Users:         principal.Users{Rules: rules, DefaultRealm: a.kerberos.DefaultRealm(), Reserved: a.reservedName},
		RenewInterval: time.Duration(cfg.TokenRenewInterval),
		MaxLifetime:   time.Duration(cfg.TokenMaxLifetime),
	}, nil
}

func (a *App) reservedName(name string) bool {
	clients := a.identity.gate.Tokens
	return auth.Reserved(name) || clients != nil && clients.HasClient(name)
}

func (a *App) expireDelegationTokens() {
	if a.cfg.HasKerberosDoor() {
		a.background.every(10*a.ledger.Interval(), a.log, "drop expired delegation tokens", func(ctx context.Context) error {
			return delegation.Expire(ctx, a.db)
		})
	}
}
