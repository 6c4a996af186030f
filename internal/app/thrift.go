package app

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"strings"
	"sync/atomic"

	"github.com/lakegate/lakegate/internal/catalog/readonly"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive/proxy"
	"github.com/lakegate/lakegate/internal/server/thrift"
	"github.com/lakegate/lakegate/internal/source/hms"
)

// A doorKey says which listener a catalog is served on, so that a reload keeps it.
type doorKey struct {
	address string
	catalog string // only if the address leaves the port to chance
}

func (m *mount) doorKey() doorKey {
	if strings.HasSuffix(m.cfg.ThriftListen, ":0") {
		return doorKey{m.cfg.ThriftListen, m.name}
	}
	return doorKey{address: m.cfg.ThriftListen}
}

// openDoors gives a its Thrift servers, and binds every thrift_listen that is not open yet, or else none.
func (s *server) openDoors(a *App) (_ map[doorKey]net.Listener, err error) {
	a.doors = map[doorKey]*thrift.Server{}
	bound := map[doorKey]net.Listener{}
	defer func() {
		if err != nil {
			for _, listener := range bound {
				listener.Close()
			}
		}
	}()
	for _, m := range a.mounts {
		if m.cfg.ThriftListen == "" {
			continue
		}
		key := m.doorKey()
		if a.doors[key], err = a.thriftServer(m); err != nil {
			return nil, fmt.Errorf("catalogs.%s.thrift_kerberos: %w", m.name, err)
		}
		guarded := m.cfg.ThriftKerberos != nil && a.cfg.Auth != nil
		allowed := exposure{guarded || s.insecure || m.cfg.ThriftInsecure, "set thrift_insecure: true, or thrift_kerberos and an auth section"}
		var listener net.Listener
		if d, open := s.doors[key]; open {
			err = allowed.check(key.address, d.address)
		} else if listener, err = allowed.listen(key.address); err == nil {
			bound[key] = listener
		}
		if err != nil {
			return nil, fmt.Errorf("catalogs.%s.thrift_listen: %w", m.name, err)
		}
	}
	return bound, nil
}

// door is a Thrift listener that is being served.
type door struct {
	address net.Addr
	stop    context.CancelFunc
	stopped chan struct{}
	last    atomic.Pointer[thrift.Server] // set once a reload has removed it
}

// serveDoors starts on the listeners that a is the first to need.
func (s *server) serveDoors(ctx context.Context, a *App, bound map[doorKey]net.Listener) {
	for key, listener := range bound {
		ctx, stop := context.WithCancel(ctx)
		d := &door{address: listener.Addr(), stop: stop, stopped: make(chan struct{})}
		s.doors[key] = d
		served := thrift.Door{Budget: s.budget, Log: s.log, Use: func() (*thrift.Server, func()) {
			current := s.use() // first, since last is set before an App without the door is in force
			return cmp.Or(d.last.Load(), current.doors[key]), current.release
		}}
		a.doors[key].Log.InfoContext(ctx, "serving the Hive Metastore API", "uri", "thrift://"+listener.Addr().String())
		s.listeners.Go(func() error {
			defer close(d.stopped)
			return served.Serve(ctx, listener)
		})
	}
}

// stopDoors stops the listeners that next does not need, and must come before that is in force.
// Each keeps the old App until it has stopped, so that a client in the middle of a commit can still unlock.
func (s *server) stopDoors(next *App) {
	for key, d := range s.doors {
		if next.doors[key] != nil {
			continue
		}
		old := s.use()
		d.last.Store(old.doors[key])
		d.stop()
		delete(s.doors, key)
		s.retiring.Go(func() {
			<-d.stopped
			old.release()
		})
	}
}

func (a *App) thriftServer(m *mount) (*thrift.Server, error) {
	opts := proxy.Options{
		Client: m.source.Client(),
		Cache:  m.source.Cached().Cache,
		Guard:  hms.NewGuard(m.source, m.commits, &m.seat.clientLocks),
		Door:   a.telemetry.Thrift(m.name),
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
		Catalog:        m.name,
		Logins:         logins,
		Open:           func(address string) thrift.Session { return p.Open(address) },
		Resume:         func(s thrift.Session) thrift.Session { return p.Resume(s.(*proxy.Session)) },
		Share:          m.seat.share,
		OnCall:         a.cores.Served,
		MaxMessageSize: int64(a.cfg.Limits.ThriftMessageSize),
		TLS:            a.thriftTLS(m),
		Log:            m.log,
	}, nil
}
