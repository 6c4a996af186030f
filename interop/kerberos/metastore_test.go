//go:build interop

package kerberos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/kerberos"
	"github.com/lakegate/lakegate/interop/rig"
)

const metastorePrincipal = "hive/_HOST@" + rig.Realm

func logInAs(t *testing.T, opts kerberos.Options) *kerberos.Login {
	t.Helper()
	opts.Log = slog.New(slog.DiscardHandler)
	login, err := kerberos.NewLogin(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { login.Close() })
	return login
}

func byKeytab(p rig.Principal) kerberos.Options {
	return kerberos.Options{Principal: p.Name, Keytab: p.Keytab}
}

type userKey struct{}

func asUser(ctx context.Context, user string) context.Context {
	return context.WithValue(ctx, userKey{}, user)
}

// metastoreClient impersonates whom asUser names.
func metastoreClient(t *testing.T, login *kerberos.Login, service string, opts hive.Options) *hive.Client {
	t.Helper()
	if login != nil {
		opts.Kerberos = &hive.Kerberos{Login: login, Service: service, Impersonate: func(ctx context.Context) (string, error) {
			user, _ := ctx.Value(userKey{}).(string)
			return user, nil
		}}
	}
	client, err := hive.New(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

func wantUnavailable(t *testing.T, err error, words string) {
	t.Helper()
	if !errs.Is(err, errs.Unavailable) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v (%s), want unavailable with %q", err, errs.KindOf(err), words)
	}
}

// wiretap keeps what a client sends, and can lose the replies.
type wiretap struct {
	mu   sync.Mutex
	sent strings.Builder
	cut  func(written []byte) bool // closes the connection after that write
}

func (w *wiretap) dial(ctx context.Context, address string) (net.Conn, error) {
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	return &tapped{socket, w}, err
}

func (w *wiretap) saw(text string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return strings.Contains(w.sent.String(), text)
}

type tapped struct {
	net.Conn
	tap *wiretap
}

func (c *tapped) Write(p []byte) (int, error) {
	c.tap.mu.Lock()
	defer c.tap.mu.Unlock()
	c.tap.sent.Write(p)
	n, err := c.Conn.Write(p)
	if c.tap.cut != nil && c.tap.cut(p) {
		c.Close()
	}
	return n, err
}

func testMetastoreLogin(t *testing.T, c *cluster) {
	t.Run(rig.Privacy, func(t *testing.T) { testProtection(t, c, c.metastore(), true) })
	t.Run("a lost write keeps its class", func(t *testing.T) { testLostWrites(t, c) })
	t.Run("wrong settings are named", func(t *testing.T) { testWrongLogins(t, c) })
	if !rig.Full() {
		return
	}
	for _, s := range []struct{ version, offer string }{
		{rig.Hive3, rig.Authentication},
		{rig.Hive3, rig.Integrity},
		{rig.Hive3, rig.Authentication + "," + rig.Privacy},
		{rig.Hive2, rig.Privacy},
		{rig.Hive4, rig.Privacy},
	} {
		t.Run(s.version+" "+s.offer, func(t *testing.T) {
			metastore := rig.Metastore(t, s.version, rig.KerberosSettings(c.hive, s.offer, "lakegate")...)
			testProtection(t, c, metastore, strings.Contains(s.offer, rig.Privacy))
		})
	}
}

// testProtection sends and receives a message of many buffers, by ticket and by token.
func testProtection(t *testing.T, c *cluster, metastore *rig.HMS, sealed bool) {
	var tap wiretap
	client := metastoreClient(t, logInAs(t, byKeytab(c.gateway)), metastorePrincipal, hive.Options{URIs: []string{byName(metastore.URI)}, Dial: tap.dial})
	params := map[string]string{}
	for i := range 100 {
		params[fmt.Sprint("key", i)] = strings.Repeat("telltale", 400)
	}
	for _, user := range []string{"", "alice"} {
		ctx, name := asUser(t.Context(), user), "large_"+cmp.Or(user, "own")
		if err := client.CreateDatabase(ctx, hive.NewDatabase(name).WithParameters(params)); err != nil {
			t.Fatal(err)
		}
		db, err := client.Database(ctx, name)
		if err != nil || len(db.Parameters()) < len(params) || db.Parameters()["key99"] != params["key99"] {
			t.Fatalf("%s came back with %d parameters, %v", name, len(db.Parameters()), err)
		}
		if err := client.DropDatabase(ctx, name); err != nil {
			t.Fatal(err)
		}
	}
	if !tap.saw("GSSAPI") || !tap.saw("DIGEST-MD5") || tap.saw("telltale") == sealed {
		t.Errorf("by ticket: %t, by token: %t, in the clear: %t", tap.saw("GSSAPI"), tap.saw("DIGEST-MD5"), tap.saw("telltale"))
	}
}

func testLostWrites(t *testing.T, c *cluster) {
	const buffer = 64 << 10
	var tap wiretap
	client := metastoreClient(t, logInAs(t, byKeytab(c.gateway)), metastorePrincipal, hive.Options{URIs: []string{c.metastoreURI()}, Dial: tap.dial})
	cuts := 0
	cutAbove := func(size int) {
		tap.mu.Lock()
		defer tap.mu.Unlock()
		tap.cut = func(written []byte) bool {
			if len(written) > size {
				cuts++
			}
			return len(written) > size
		}
	}

	cutAbove(buffer / 2)
	err := client.DropDatabase(t.Context(), strings.Repeat("x", 2*buffer))
	if _, unsent := errors.AsType[*hive.NotSentError](err); !unsent || cuts == 0 {
		t.Errorf("cut %d times between two frames: got %T %.200v", cuts, err, err)
	}
	cuts = 0
	err = client.DropDatabase(t.Context(), strings.Repeat("x", 3*buffer/4))
	if _, unanswered := errors.AsType[*hive.UnansweredError](err); !unanswered || cuts != 1 {
		t.Errorf("cut %d times after the last frame: got %T %.200v", cuts, err, err)
	}
}

func testWrongLogins(t *testing.T, c *cluster) {
	login, uris := logInAs(t, byKeytab(c.gateway)), []string{c.metastoreURI()}
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()

	for words, client := range map[string]*hive.Client{
		"the server demands Kerberos: set service_principal":     metastoreClient(t, nil, "", hive.Options{URIs: uris}),
		"wrong principal: the KDC does not know hove/localhost@": metastoreClient(t, login, "hove/_HOST", hive.Options{URIs: uris}),
		"service_principal must be the metastore's own":          metastoreClient(t, login, c.bob.Name, hive.Options{URIs: uris}),
		"the SASL negotiation stalled": metastoreClient(t, login, c.hive.Name,
			hive.Options{URIs: []string{"thrift://" + silent.Addr().String()}, Timeout: time.Second}),
	} {
		err := client.DropDatabase(t.Context(), "absent")
		wantUnavailable(t, err, words)
		if _, unsent := errors.AsType[*hive.NotSentError](err); !unsent {
			t.Errorf("%v is a %T, though nothing was sent", err, err)
		}
	}
}
