package proxy_test

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/hivecache"
	"github.com/lakegate/lakegate/internal/hive/hivetest"
	"github.com/lakegate/lakegate/internal/hive/proxy"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/internal/names"
)

// fixture is a proxy of an idle Hive 3 that has every table but "missing".
type fixture struct {
	*hivetest.Server
	t     *testing.T
	proxy *proxy.Proxy
	first *proxy.Session
}

type noIceberg struct{}

func (noIceberg) Write(context.Context, hive.TableWrite, hive.Table, string) (bool, error) {
	return false, nil
}

func (noIceberg) Place(context.Context, hive.Call, bool) (hive.Table, func(), error) {
	return nil, func() {}, nil
}

func (noIceberg) Unlocking(context.Context, int64) (func(), error) { return func() {}, nil }

func newFixture(t *testing.T, rule names.RuleOptions, readOnly error) *fixture {
	s := hivetest.New()
	s.On("set_ugi", hivetest.Returns(wire.StringList(nil)))
	s.On("get_metastore_db_uuid", hivetest.Returns(wire.String("uuid")))
	s.On("get_config_value", hivetest.Returns(wire.String("DbNotificationListener")))
	s.On("get_current_notificationEventId", hivetest.Returns(wire.Args(wire.I64(0))))
	s.On("get_next_notification", hivetest.Returns(wire.Args(wire.StructList())))
	s.On("get_table", func(args wire.Struct) (wire.Struct, error) {
		if name := args.Text(1) + "." + args.Text(2); strings.Contains(name, "missing") || strings.Contains(name, "lakegate") {
			return hivetest.Throws(2, name+" table not found")(args)
		}
		return hivetest.Returns(table(args.Text(1), args.Text(2)))(args)
	})

	rule.SourceFolds = true
	opts := proxy.Options{Client: hivetest.Connect(t, hive.Options{MaxConnections: 2}, s), Guard: noIceberg{}, ReadOnly: readOnly}
	opts.Cache = hivecache.New(hivecache.Options{Source: opts.Client, Root: cache.New(64 << 20).NewRoot(), UnannouncedTTL: time.Hour})
	var err error
	if opts.Rule, err = names.NewRule(rule); err != nil {
		t.Fatal(err)
	}
	p := proxy.New(opts)
	return &fixture{Server: s, t: t, proxy: p, first: p.Open("127.0.0.1")}
}

func texts(values ...string) wire.Struct {
	args := make([]wire.Value, len(values))
	for i, v := range values {
		args[i] = wire.String(v)
	}
	return wire.Args(args...)
}

func table(database, name string) wire.Struct { return texts(name, database) }

func list(items ...string) hivetest.Handler { return hivetest.Returns(wire.StringList(items)) }

func (f *fixture) call(method string, args wire.Struct) wire.Message {
	return f.callIn(f.first, method, args)
}

func (f *fixture) callIn(s *proxy.Session, method string, args wire.Struct) wire.Message {
	f.t.Helper()
	kind, body, _ := s.Answer(f.t.Context(), method, args)
	var sent bytes.Buffer
	if err := wire.NewWriter(&sent, wire.Framed).Write(wire.Message{Name: method, Kind: kind}, body); err != nil {
		f.t.Fatal(err)
	}
	reply, err := wire.NewReader(&sent, wire.Framed, 1<<30).Read()
	if err != nil {
		f.t.Fatal(err)
	}
	return reply
}

// describe words a reply as "fault 1: text", "MetaException: text" or its result.
func describe(reply wire.Message) string {
	switch m, _ := hive.LookUp(reply.Name); {
	case reply.Kind == wire.Exception:
		return fmt.Sprintf("fault %d: %s", wire.Get[wire.I32](reply.Body, 2), reply.Body.Text(1))
	case len(reply.Body) == 0:
		return "done"
	case reply.Body[0].ID == 0:
		return show(reply.Body[0].Value)
	default:
		return fmt.Sprintf("%s: %s", m.Throws()[reply.Body[0].ID-1], reply.Body[0].Value.(wire.Struct).Text(1))
	}
}

func show(v wire.Value) string {
	var parts []string
	switch v := v.(type) {
	case wire.Struct:
		for _, field := range v {
			parts = append(parts, show(field.Value))
		}
		return "{" + strings.Join(parts, " ") + "}"
	case wire.List:
		for _, item := range v.Items {
			parts = append(parts, show(item))
		}
		return "[" + strings.Join(parts, " ") + "]"
	default:
		return fmt.Sprint(v)
	}
}

// want checks how the reply to a call starts.
func (f *fixture) want(method string, args wire.Struct, start string) {
	f.t.Helper()
	if got := describe(f.call(method, args)); !strings.HasPrefix(got, start) {
		f.t.Errorf("%s%s got %q, want %q", method, show(args), got, start)
	}
}

// wantSent checks the arguments of the last call that reached the server.
func (f *fixture) wantSent(method, want string) {
	f.t.Helper()
	if calls := f.Calls(method); len(calls) == 0 || show(calls[len(calls)-1].Args) != want {
		f.t.Errorf("the server got %v, want %s%s last", calls, method, want)
	}
}
