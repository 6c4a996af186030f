package kerberos_test

import (
	"bytes"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive/sasl"
	"github.com/lakegate/lakegate/internal/kerberos"
)

func wantError(t *testing.T, err error, kind errs.Kind, words string) {
	t.Helper()
	if !errs.Is(err, kind) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %s with %q", err, kind, words)
	}
}

func opening(t testing.TB, ticket *kerberos.Ticket) []byte {
	t.Helper()
	_, token, err := ticket.Initiate()
	if err != nil {
		t.Fatal(err)
	}
	return token
}

func TestForHost(t *testing.T) {
	for principal, want := range map[string]string{
		"hive/_HOST@R": "hive/a.example@R", "hive/_HOST": "hive/a.example", "hive/b@R": "hive/b@R", "hive/_HOSTS@R": "hive/_HOSTS@R",
	} {
		if got := kerberos.ForHost(principal, "A.example"); got != want {
			t.Errorf("%s: got %s, want %s", principal, got, want)
		}
	}
}

func TestTheKeytabSuppliesThisHostsDomain(t *testing.T) {
	host, _ := os.Hostname()
	want := "gate/" + strings.ToLower(host) + ".example@HOME"
	realm := kerberos.NewRealm(t, want)
	realm.Options.Principal = "gate/_HOST"
	if got := realm.Acceptor().Principal(); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWrongFilesAreNamedAtOnce(t *testing.T) {
	good := kerberos.NewRealm(t, "gate/host").Options
	keytab, _ := os.ReadFile(good.Keytab)
	cut := good.Keytab + ".cut"
	if err := os.WriteFile(cut, keytab[:len(keytab)-8], 0o600); err != nil {
		t.Fatal(err)
	}
	for words, opts := range map[string]kerberos.Options{
		"has no key for other@HOME, only for [gate/host@HOME]": {Config: good.Config, Principal: "other", Keytab: good.Keytab},
		"is not of the form name@REALM":                        {Config: good.Config, Principal: "gate/", Keytab: good.Keytab},
		"cannot read the keytab: open":                         {Config: good.Config, Principal: "gate", Keytab: cut + ".absent"},
		"keytab " + cut + ": it is malformed":                  {Config: good.Config, Principal: "gate", Keytab: cut},
		"ticket cache " + cut + ": it is malformed":            {Config: good.Config, TicketCache: cut},
		"KRB5_CONFIG": {Config: cut + ".absent"},
	} {
		_, err := kerberos.NewLogin(opts)
		wantError(t, err, errs.Invalid, words)
	}
}

func TestAnAcceptorNamesWhyItRefuses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		realm := kerberos.NewRealm(t, "gate/host")
		acceptor, alice := realm.Acceptor(), realm.Ticket("alice")
		refuses := func(token []byte, words string) {
			t.Helper()
			_, _, _, err := acceptor.Accept(token)
			wantError(t, err, errs.Unauthenticated, words)
		}
		accepts := func(token []byte) {
			t.Helper()
			if client, _, _, err := acceptor.Accept(token); client != "alice@HOME" {
				t.Errorf("got %q, %v", client, err)
			}
		}

		used, late := opening(t, alice), opening(t, alice)
		accepts(used)
		refuses(used, "replay")
		refuses(used[:len(used)/2], "malformed")
		refuses(opening(t, alice.Claiming("root")), "names someone else")
		refuses(opening(t, realm.Ticket("hive/host")), "ambiguous")
		refuses(opening(t, realm.Ticket("WELLKNOWN", "ANONYMOUS")), "anonymous")
		refuses(opening(t, kerberos.NewRealm(t, "hive/host").Ticket("alice")), `wrong principal: the ticket is for "hive/host@HOME"`)

		time.Sleep(4 * time.Minute)
		accepts(opening(t, alice))
		refuses(used, "replay")
		time.Sleep(2 * time.Minute)
		refuses(late, "clock skew: the clocks of lakegate and the client are 6m0s apart")
		time.Sleep(time.Hour)
		refuses(opening(t, alice), "expired")

		old := realm.Ticket("alice")
		realm.Rekey()
		refuses(opening(t, realm.Ticket("alice")), "the keytab is stale")
		realm.WriteKeytab()
		accepts(opening(t, realm.Ticket("alice")))
		refuses(opening(t, old), "run kinit")
	})
}

func TestAClientTakesOnlyTheAnswerToItsOwnToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		realm := kerberos.NewRealm(t, "gate/host")
		ticket := realm.Ticket("alice")
		_, _, earlier, _ := realm.Acceptor().Accept(opening(t, ticket))
		time.Sleep(time.Microsecond)
		initiator, token, _ := ticket.Initiate()
		for _, reply := range [][]byte{nil, token, earlier} {
			_, err := initiator.Finish(reply)
			wantError(t, err, errs.Unauthenticated, "did not prove that it is gate/host@HOME")
		}
	})
}

// recorded keeps what is written to it.
type recorded struct {
	net.Conn
	sent bytes.Buffer
}

func (r *recorded) Write(p []byte) (int, error) {
	r.sent.Write(p)
	return r.Conn.Write(p)
}

// played is a peer that says what it is given, and hears nothing.
type played struct {
	net.Conn
	says io.Reader
}

func (p played) Read(b []byte) (int, error) { return p.says.Read(b) }
func (played) Write(b []byte) (int, error)  { return len(b), nil }
func (played) Close() error                 { return nil }

// converse logs alice in, has the server echo a message, and returns all that she sent.
func converse(t testing.TB, realm *kerberos.Realm, offer sasl.Protection, message []byte) []byte {
	t.Helper()
	near, far := net.Pipe()
	defer near.Close()
	server, client := sasl.NewGSSAPIServer(realm.Acceptor(), offer), sasl.NewGSSAPIClient(realm.Ticket("alice"))
	go func() {
		if conn, err := sasl.Server(t.Context(), far, []sasl.Mechanism{server}, 2<<20); err == nil {
			heard, _ := io.ReadAll(io.LimitReader(conn, int64(len(message))))
			_, _ = conn.Write(heard) // the client checks
			conn.Close()
		}
	}()
	tap := &recorded{Conn: near}
	conn, err := sasl.Client(t.Context(), tap, client, 2<<20)
	if err == nil {
		_, err = conn.Write(message)
	}
	if err != nil {
		t.Fatal(err)
	}
	if echo, err := io.ReadAll(conn); !bytes.Equal(echo, message) {
		t.Errorf("%d bytes of %d came back, %v", len(echo), len(message), err)
	}
	if server.Principal() != "alice@HOME" || client.Protection() != offer.Strongest() || server.Protection() != offer.Strongest() {
		t.Errorf("offered %b: %s has %s, and the server %s", offer, server.Principal(), client.Protection(), server.Protection())
	}
	return tap.sent.Bytes()
}

func TestSASLTakesTheStrongestProtectionOnOffer(t *testing.T) {
	realm := kerberos.NewRealm(t, "gate/host")
	for offer := sasl.Auth; offer <= sasl.AnyProtection; offer++ {
		sent := converse(t, realm, offer, bytes.Repeat([]byte("telltale"), 200_000))
		if readable := bytes.Contains(sent, []byte("telltale")); readable != (offer < sasl.AuthConf) {
			t.Errorf("offered %b: readable is %t", offer, readable)
		}
	}
}

// FuzzReplayedLogin plays a login, whole or changed, to a replica that has never seen it.
func FuzzReplayedLogin(f *testing.F) {
	realm := kerberos.NewRealm(f, "gate/host")
	f.Add(converse(f, realm, sasl.Auth, []byte("call")))
	first := realm.Acceptor()
	f.Fuzz(func(t *testing.T, sent []byte) {
		offered := []sasl.Mechanism{sasl.NewGSSAPIServer(first.Replica(), sasl.AnyProtection)}
		if _, err := sasl.Server(t.Context(), played{says: bytes.NewReader(sent)}, offered, 1<<20); err == nil {
			t.Error("it was let in")
		}
	})
}
