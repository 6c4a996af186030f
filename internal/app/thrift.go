package app

import (
	"fmt"
	"net"

	"github.com/lakegate/lakegate/internal/catalog/readonly"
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
		listener, err := listen(m.cfg.ThriftListen, insecure || m.cfg.ThriftInsecure, "set thrift_insecure: true")
		if err != nil {
			for _, d := range doors {
				d.listener.Close()
			}
			return nil, fmt.Errorf("catalogs.%s.thrift_listen: %w", m.name, err)
		}
		doors = append(doors, door{server: a.thriftServer(m), listener: listener})
	}
	return doors, nil
}

func (a *App) thriftServer(m *mount) *thrift.Server {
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
	if !m.rule.SourceDatabase("default").Visible {
		m.log.Warn("the filters hide the database default, without which Spark's Hive client does not start")
	}
	p := proxy.New(opts)
	return &thrift.Server{
		Open:           func(address string) thrift.Session { return thrift.Anonymous(p.Open(address), address) },
		MaxMessageSize: int64(a.cfg.Limits.ThriftMessageSize),
		TLS:            a.thriftTLS(m),
		Log:            m.log,
	}
}
