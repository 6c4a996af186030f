package hdfs

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive/sasl"
	"github.com/lakegate/lakegate/internal/objstore"
)

var pair = Settings{hadoopconf.HadoopConf{
	"fs.defaultFS": "hdfs://Pair/", "dfs.nameservices": "Pair, undefined", "dfs.ha.namenodes.Pair": "a,b",
	"dfs.namenode.rpc-address.Pair.a": "A.test", "dfs.namenode.rpc-address.Pair.b": "b.test:9000",
}}

func TestSettingsTellNamesAndAddresses(t *testing.T) {
	want := objstore.HDFSNames{Default: "Pair", Services: map[string]string{"pair": "Pair", "a.test": "Pair", "b.test:9000": "Pair"}}
	if diff := cmp.Diff(want, pair.Names()); diff != "" {
		t.Error(diff)
	}
	for authority, want := range map[string][]string{"Pair": {"A.test:8020", "b.test:9000"}, "nn": {"nn:8020"}, "[::1]:1": {"[::1]:1"}} {
		if got := pair.nameNodes(authority); !slices.Equal(got, want) {
			t.Errorf("%s is at %q, want %q", authority, got, want)
		}
	}
}

func site(key, value string) string {
	return "<configuration><property><name>" + key + "</name><value>\n" + value + "\n</value></property></configuration>"
}

// load reads a folder whose core-site.xml has the content, or is missing if that is empty.
func load(t *testing.T, content string) (Settings, error) {
	t.Helper()
	dir := t.TempDir()
	if content != "" {
		if err := os.WriteFile(filepath.Join(dir, "core-site.xml"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return LoadSettings(dir)
}

func TestDataNeedsTheFirstProtectionOfAList(t *testing.T) {
	for list, want := range map[string]string{
		"": "", "privacy": "privacy", "authentication,privacy": "authentication", "Privacy , integrity": "privacy",
	} {
		settings, err := load(t, site("dfs.data.transfer.protection", list))
		if got := gohdfs.ClientOptionsFromConf(settings.conf).DataTransferProtection; got != want {
			t.Errorf("%q: got %q, %v; want %q", list, got, err, want)
		}
	}
}

func TestMistakesInSettings(t *testing.T) {
	for content, want := range map[string]string{
		"":                "neither core-site.xml",
		"<configuration>": "XML syntax error",
		site("hadoop.security.authentication", "Kerberos"): "no kerberos section",
		site("fs.permissions.umask-mode", "u=rwx"):         "want an octal number",
	} {
		settings, err := load(t, content)
		if err == nil {
			_, err = New(Options{Authority: "nn", Settings: settings})
		}
		if !errs.Is(err, errs.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}

func reply(header, body message) []byte {
	packet := protowire.AppendBytes(protowire.AppendBytes(nil, header), body)
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(packet))), packet...)
}

func answer(call int32, body message) []byte {
	return reply(message{}.withNumber(1, uint64(uint32(call))), body)
}

func refusal(class string) []byte {
	return reply(message{}.withNumber(2, 1).withText(4, "org.apache.hadoop."+class).withText(5, "it says no\n\tat a stack"), nil)
}

// topFolder answers the first call of a session.
var topFolder = answer(1, message{}.withBytes(1, message{}.withNumber(1, 1).withText(2, "").withNumber(3, 0).
	withBytes(4, message{}.withNumber(1, 0o755)).withText(5, "").withText(6, "").withNumber(7, 0).withNumber(8, 0)))

// scripted returns a connection that gives the replies whatever it is sent, and then stalls.
func scripted(replies ...[]byte) net.Conn {
	client, server := net.Pipe()
	go func() { _, _ = io.Copy(io.Discard, server) }()
	go func() { _, _ = server.Write(slices.Concat(replies...)) }()
	return client
}

func scriptedDriver(t *testing.T, authority string, dial func(address string) net.Conn) *Driver {
	t.Helper()
	d, err := New(Options{Authority: authority, Settings: pair, Dial: func(_ context.Context, _, address string) (net.Conn, error) {
		return dial(address), nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { d.Close() })
	return d
}

func TestOnlyAMissingFileIsNotFound(t *testing.T) {
	for name, c := range map[string]struct {
		reply     []byte
		kind      errs.Kind
		temporary bool
	}{
		"no status":      {answer(2, nil), errs.NotFound, false},
		"no file":        {refusal("FileNotFoundException"), errs.NotFound, false},
		"standby":        {refusal("ipc.StandbyException"), errs.Unavailable, true},
		"safe mode":      {refusal("hdfs.SafeModeException"), errs.Unavailable, true},
		"no permission":  {refusal("security.AccessControlException"), errs.Unavailable, false},
		"a link":         {refusal("hdfs.UnresolvedPathException"), errs.Unavailable, false},
		"another's call": {answer(7, nil), errs.Unavailable, true},
		"a web server":   {[]byte("HTTP/1.1 404 Not Found"), errs.Unavailable, true},
		"silence":        {nil, errs.Unavailable, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			d := scriptedDriver(t, "nn", func(string) net.Conn { return scripted(topFolder, c.reply) })
			_, err := d.Stat(t.Context(), "a")
			if e, ok := errors.AsType[*objstore.Error](err); !ok || e.Kind != c.kind || e.Temporary != c.temporary || strings.Contains(e.Error(), "stack") {
				t.Errorf("%s: got %#v (%[2]v)", name, err)
			}
		})
	}
}

func TestAStandbyOrSilentNameNodeIsPassedOver(t *testing.T) {
	for _, first := range [][]byte{refusal("ipc.StandbyException"), nil} {
		synctest.Test(t, func(t *testing.T) {
			var dialled []string
			d := scriptedDriver(t, "Pair", func(address string) net.Conn {
				if dialled = append(dialled, address); address == "A.test:8020" {
					return scripted(first)
				}
				return scripted(topFolder, answer(2, nil))
			})
			for range 2 {
				ctx, cancel := context.WithTimeout(t.Context(), time.Second)
				_, _ = d.Stat(ctx, "a") // a silent node outlasts the first
				cancel()
				time.Sleep(2 * idleLifetime)
			}
			if _, err := d.Stat(t.Context(), "a"); !errs.Is(err, errs.NotFound) || slices.Contains(dialled[1:], dialled[0]) {
				t.Errorf("got %v after dialling %q", err, dialled)
			}
		})
	}
}

// unproven is a mechanism whose peer never proves itself.
type unproven struct{}

func (unproven) Name() string                      { return "GSSAPI" }
func (unproven) Step([]byte) ([]byte, bool, error) { return nil, false, nil }
func (unproven) Layer() sasl.Layer                 { return nil }

func TestANameNodeMustProveItself(t *testing.T) {
	offer := answer(saslCall, saslMessage(saslNegotiate, nil).withBytes(4, message{}.withText(2, "GSSAPI")))
	success := answer(saslCall, saslMessage(saslSuccess, nil))
	for want, conn := range map[string]net.Conn{"does not offer Kerberos": scripted(success), "before it had proved": scripted(offer, success)} {
		if _, err := logIn(conn, unproven{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		conn.Close()
	}
}

func TestAnUnprotectedReplyProvesNoAbsence(t *testing.T) {
	conn := &protectedConn{Conn: scripted(refusal("FileNotFoundException"))}
	defer conn.Close()
	if _, err := readPacket(conn, 1); !errs.Is(orAbsent(err), errs.Unavailable) {
		t.Errorf("got %v", err)
	}
}

func FuzzReadPacket(f *testing.F) {
	f.Add(topFolder)
	f.Add(refusal("ipc.StandbyException"))
	f.Fuzz(func(t *testing.T, packet []byte) {
		reply, err := readPacket(bytes.NewReader(packet), 1)
		if err == nil && len(reply.value(1)) > len(packet) {
			t.Errorf("%d bytes held a field of %d", len(packet), len(reply.value(1)))
		}
	})
}
