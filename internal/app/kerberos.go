package app

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/kerberos"
)

// LogIn returns nil if the configuration has no kerberos section.
func LogIn(cfg *config.Config, log *slog.Logger) (*kerberos.Login, error) {
	k := cfg.Kerberos
	if k == nil {
		return nil, nil
	}
	login, err := kerberos.NewLogin(kerberos.Options{
		Principal: k.Principal, Keytab: k.Keytab, TicketCache: k.TicketCache, Policy: cfg.Renewal.Policy(), Log: log,
	})
	if err != nil {
		return nil, fmt.Errorf("kerberos: %w", err)
	}
	return login, nil
}

func (a *App) openKerberos() (err error) {
	if a.kerberos, err = LogIn(a.cfg, a.log); a.kerberos != nil {
		a.closers = append(a.closers, a.kerberos)
	}
	return err
}

// metastoreLogin returns nil for a metastore that takes no login.
func (a *App) metastoreLogin(m *mount) *hive.Kerberos {
	if m.cfg.ServicePrincipal == "" {
		return nil
	}
	k := &hive.Kerberos{Login: a.kerberos, Service: m.cfg.ServicePrincipal, Renewal: a.cfg.Renewal.Policy()}
	if m.cfg.Impersonate {
		k.Impersonate = callerOf
	}
	return k
}

// callerOf returns "" for work that no request led to. A caller with no name
// is refused, since the metastore would otherwise give it lakegate's own rights.
func callerOf(ctx context.Context) (string, error) {
	switch request := auth.RequestOf(ctx); {
	case request.ID == "":
		return "", nil
	case request.Caller.Name == auth.Anonymous || request.Caller.Name == "":
		return "", errs.Forbidden.Errorf("this catalog impersonates its callers, so it serves only those who log in: " +
			"it needs an auth section for REST, and thrift_kerberos for Thrift")
	default:
		return request.Caller.Name, nil
	}
}
