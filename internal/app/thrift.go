package app

import (
	"fmt"
	"net"

	"github.com/lakegate/lakegate/internal/catalog/readonly"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive/proxy"
	"github.com/lakegate/lakegate/internal/server/thrift"
	"github.com/lakegate/lakegate/internal/source/hms"
)

// door is where one catalog is served to Hive's clients.
type door struct {
	server   *thrift.Server
	listener net.Listener
}

// openDoors binds every thrift_listen, or else none.
func (a *App) openDoors(insecure bool) (doors []door, _ error) {
	for _, m := range a.mounts {
		if m.cfg.ThriftListen == "" {
			continue
		}
		opened, err := a.openDoor(m, insecure)
		if err != nil {
			for _, d := range doors {
				d.listener.Close()
			}
			return nil, err
		}
		doors = append(doors, opened)
	}
	return doors, nil
}

func (a *App) openDoor(m *mount, insecure bool) (d door, err error) {
	if d.server, err = a.thriftServer(m); err != nil {
		return d, fmt.Errorf("catalogs.%s.thrift_kerberos: %w", m.name, err)
	}
	guarded := d.server.Logins != nil && a.cfg.Auth != nil
	d.listener, err = listen(m.cfg.ThriftListen, guarded || insecure || m.cfg.ThriftInsecure, "set thrift_insecure: true, or thrift_kerberos and an auth section")
	if err != nil {
		return d, fmt.Errorf("catalogs.%s.thrift_listen: %w", m.name, err)
	}
	return d, nil
}

func (a *App) thriftServer(m *mount) (*thrift.Server, error) {
	opts := proxy.Options{
		Client: m.source.Client(),
		Cache:  m.source.Cached().Cache,
		Guard:  hms.NewGuard(m.source, m.commits),
		Rule:   m.rule,
		Access: thrift.Access(a.guardOf(m)),
		Log:    m.log,
	}
	if m.cfg.ReadOnly {
		opts.ReadOnly = readonly.Refusal(m.name)
	}
	if m.cfg.ThriftKerberos != nil || m.cfg.ServicePrincipal != "" {
		opts.NoTokens = errs.Forbidden.Errorf("the metastore's delegation tokens and master keys would let a client go around lakegate, so they are not relayed")
	}
	if !m.rule.SourceDatabase("default").Visible {
		m.log.Warn("the filters hide the database default, without which Spark's Hive client does not start")
	}
	p := proxy.New(opts)
	logins, err := a.thriftLogins(m, p)
	if err != nil {
		return nil, err
	}
	return &thrift.Server{
		Logins:         logins,
		Open:           func(address string) thrift.Session { return thrift.Anonymous(p.Open(address), address) },
		OnCall:         a.cores.Served,
		MaxMessageSize: int64(a.cfg.Limits.ThriftMessageSize),
		TLS:            a.thriftTLS(m),
		Log:            m.log,
	}, nil
}
