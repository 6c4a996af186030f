package app

import (
	"fmt"
	"log/slog"

	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/kerberos"
)

// logIn returns nil if the configuration has no kerberos section.
func logIn(cfg *config.Config, log *slog.Logger) (*kerberos.Login, error) {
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
	if a.kerberos, err = logIn(a.cfg, a.log); a.kerberos != nil {
		a.closers = append(a.closers, a.kerberos)
	}
	return err
}
