package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/lakegate/lakegate/internal/certs/certstest"
	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/credential/credentialtest"
	"github.com/lakegate/lakegate/internal/hive/hivetest"
	"github.com/lakegate/lakegate/internal/hive/wire"
)

// watchedApp serves a native catalog, lake, with the table sales.orders, and a scripted metastore, hive, on both doors.
type watchedApp struct {
	*guardedApp
	metastore *hivetest.Server
	logged    *watchedLog
	door      net.Conn
	reload    func(*config.Config) // returns when that is over; call it once at most
	stop      func()
}

type watchedLog struct {
	credentialtest.Transcript
	doors chan string
}

var doorInLog = regexp.MustCompile(`serving the Hive Metastore API.*thrift://([\d.:]+)`)

func (l *watchedLog) Write(line []byte) (int, error) {
	n, err := l.Transcript.Write(line)
	if m := doorInLog.FindSubmatch(line); m != nil {
		l.doors <- string(m[1])
	}
	return n, err
}

// linesWith returns the lines that hold text.
func (l *watchedLog) linesWith(text string) (lines []string) {
	for line := range strings.Lines(l.String()) {
		if strings.Contains(line, text) {
			lines = append(lines, line)
		}
	}
	return lines
}

func newWatchedApp(t *testing.T, moreCatalogs, yaml string) *watchedApp {
	t.Helper()
	w := &watchedApp{
		guardedApp: &guardedApp{t: t, dir: t.TempDir(), tokens: map[string]string{}},
		metastore:  hivetest.New(), logged: &watchedLog{doors: make(chan string, 1)},
	}
	for method, answer := range map[string]wire.Value{
		"set_ugi":                         wire.StringList(nil),
		"get_metastore_db_uuid":           wire.String("uuid"),
		"get_config_value":                wire.String("DbNotificationListener"),
		"get_current_notificationEventId": wire.Args(wire.I64(0)),
		"get_next_notification":           wire.Args(wire.StructList()),
	} {
		w.metastore.On(method, hivetest.Returns(answer))
	}
	w.metastore.On("get_table", hivetest.Throws(2, "db.t table not found"))

	certificate := certstest.New(t)
	cfg, err := config.Parse("test.yaml", []byte(w.expand(fmt.Sprintf(`
data: $DIR/data
listen: 127.0.0.1:0
log: {level: debug}
tls: {cert_file: %s, key_file: %s}
catalogs:
  lake: {type: native, location: $DIR/lake}
  hive: {type: hms, uri: %q, location: $DIR/hive, thrift_listen: "127.0.0.1:0"}
  %s
%s%s`, certificate.Cert, certificate.Key, w.metastore.Listen(t), moreCatalogs, withClients("{to: anonymous, allow: admin, on: hive}"), yaml))), config.Flags{})
	w.ok(err)
	w.App, err = New(t.Context(), cfg, NewLogger(cfg.Log, w.logged))
	w.ok(err)
	listener, err := Listen(cfg, false)
	w.ok(err)
	ctx, cancel := context.WithCancel(t.Context())
	served := make(chan error, 1)
	hangups, next := make(chan os.Signal), cfg
	w.reload = func(cfg *config.Config) {
		next = cfg
		hangups <- syscall.SIGHUP
		hangups <- syscall.SIGHUP // which is taken after the first has ended, and changes nothing
	}
	reloads := &Reloads{Signals: hangups, Level: new(slog.LevelVar), Load: func() (*config.Config, error) { return next, nil }}
	go func() { served <- w.Serve(ctx, listener, false, reloads) }()
	select {
	case address := <-w.logged.doors:
		w.door, err = net.Dial("tcp", address)
	case err = <-served:
	}
	w.stop = sync.OnceFunc(func() {
		cancel()
		w.ok(errors.Join(w.door.Close(), <-served, w.Close()))
	})
	w.ok(err)
	t.Cleanup(w.stop)

	w.addNamespace("lake.sales")
	w.addTable("lake.sales", "orders", "")
	return w
}

// thrift makes a call about db.t, and returns the message of its exception.
func (w *watchedApp) thrift(method string) string {
	w.t.Helper()
	return w.sendThrift(wire.Message{Name: method, Kind: wire.Call, Body: wire.Args(wire.String("db"), wire.String("t"))})
}

func (w *watchedApp) sendThrift(m wire.Message) string {
	w.t.Helper()
	_, err := w.door.Write(m.Append(nil, wire.Plain))
	w.ok(err)
	reply, err := wire.NewReader(w.door, wire.Plain, 1<<20).Read()
	w.ok(err)
	if reply.Kind == wire.Reply && len(reply.Body) > 0 {
		return wire.Get[wire.Struct](reply.Body, reply.Body[0].ID).Text(1)
	}
	return reply.Body.Text(1)
}
