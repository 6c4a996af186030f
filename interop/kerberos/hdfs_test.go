//go:build interop

package kerberos

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/credential/credentialtest"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/kerberos"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
	"github.com/lakegate/lakegate/internal/objstore/hdfs"
	"github.com/lakegate/lakegate/internal/objstore/transport"
	"github.com/lakegate/lakegate/interop/rig"
)

func testHDFS(t *testing.T, c *cluster) {
	site := newHDFSSite(t, c.hdfs(), c.gateway)
	t.Run("Conformance", site.testConformance)
	t.Run("NothingIsSentInTheClear", site.testSealing)
	t.Run("ALostReplyIsNoConflict", site.testLostReply)
	t.Run("AStalledRequestEndsWithItsContext", site.testStall)
	t.Run("FilesAndFolders", site.testFolders)
	t.Run("ARefusalIsNotAbsence", func(t *testing.T) { site.testRefusals(t, c.bob) })
	t.Run("Commands", func(t *testing.T) {
		t.Setenv("HADOOP_CONF_DIR", site.server.ConfDir)
		file := filepath.Join(t.TempDir(), "lakegate.yaml")
		succeed(t, os.WriteFile(file, []byte(loginSection(c.gateway)), 0o600))
		testStorageCommands(t, site.server.URI, "--config", file)
	})
	if !rig.Full() {
		return
	}
	t.Run("Restart", site.testRestart)
	for _, protection := range []string{rig.Authentication, rig.Integrity} {
		t.Run(protection, func(t *testing.T) {
			newHDFSSite(t, rig.HDFS(t, rig.HDFSKerberosSettings(c.nameNode, protection)...), c.gateway).testConformance(t)
		})
	}
	t.Run("Failover", func(t *testing.T) {
		site := newHDFSSite(t, rig.HDFS(t, append(c.hdfsSettings(), "dfs.nameservices=pair")...), c.gateway)
		site.options.Authority = "pair"
		site.testFailover(t)
	})
	t.Run("WithoutKerberosOrSettings", func(t *testing.T) {
		site := newHDFSSite(t, rig.HDFS(t), c.gateway)
		site.options.Settings, site.options.Login = hdfs.Settings{}, nil
		site.testConformance(t)
		t.Setenv("HADOOP_CONF_DIR", "")
		testStorageCommands(t, site.server.URI)
	})
}

// hdfsSite is an HDFS, and the way to it.
type hdfsSite struct {
	server  *rig.HDFSServer
	options hdfs.Options
}

func newHDFSSite(t *testing.T, server *rig.HDFSServer, as rig.Principal) hdfsSite {
	t.Helper()
	settings, err := hdfs.LoadSettings(server.ConfDir)
	succeed(t, err)
	defaults, err := config.Load("", config.Flags{})
	succeed(t, err)
	login, err := kerberos.NewLogin(kerberos.Options{
		Principal: as.Name, Keytab: as.Keytab, Policy: defaults.Renewal.Policy(), Log: slog.New(slog.DiscardHandler),
	})
	succeed(t, err)
	t.Cleanup(func() { login.Close() })
	return hdfsSite{server, hdfs.Options{Authority: strings.TrimPrefix(server.URI, "hdfs://"), Settings: settings, Login: login}}
}

func (s hdfsSite) driver(t *testing.T) (folder string, _ objstore.Driver) {
	t.Helper()
	driver, err := hdfs.New(s.options)
	succeed(t, err)
	return "hdfs://" + s.options.Authority + "/" + rand.Text(), driver
}

// client returns a client of the whole file system, and the location of a new folder.
func (s hdfsSite) client(t *testing.T) (_ *objstore.Client, folder string) {
	t.Helper()
	folder, driver := s.driver(t)
	return drivertest.Client(t, "hdfs://"+s.options.Authority, driver), folder
}

func (s hdfsSite) testConformance(t *testing.T) {
	drivertest.Run(t, drivertest.Harness{
		Open:    func(t *testing.T, _ transport.Options) (string, objstore.Driver) { return s.driver(t) },
		Forbids: ":",
	})
}

// tap sees the traffic of a driver, and can harm the next reply on its first connection, which carries its calls about names.
type tap struct {
	traffic credentialtest.Transcript
	dialled atomic.Int64
	harm    atomic.Pointer[func(net.Conn) error]
}

type tappedConn struct {
	net.Conn
	tap   *tap
	first bool
}

func (p *tap) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return tappedConn{conn, p, p.dialled.Add(1) == 1}, nil
}

func (c tappedConn) Write(data []byte) (int, error) {
	_, _ = c.tap.traffic.Write(data)
	return c.Conn.Write(data)
}

func (c tappedConn) Read(data []byte) (int, error) {
	n, err := c.Conn.Read(data)
	_, _ = c.tap.traffic.Write(data[:n])
	if c.first {
		if harm := c.tap.harm.Swap(nil); harm != nil {
			return 0, (*harm)(c.Conn)
		}
	}
	return n, err
}

// tapped returns a client that has written the file "first" in its folder.
func (s hdfsSite) tapped(t *testing.T) (*objstore.Client, string, *tap) {
	t.Helper()
	p := new(tap)
	s.options.Dial = p.dial
	client, folder := s.client(t)
	succeed(t, client.Create(t.Context(), folder+"/first", []byte("confidential")))
	return client, folder, p
}

func (s hdfsSite) testSealing(t *testing.T) {
	client, folder, p := s.tapped(t)
	wantFile(t, client, folder+"/first", "confidential")
	for text, want := range map[string]bool{"hrpc": true, "confidential": false, filepath.Base(folder): false} {
		if got := strings.Contains(p.traffic.String(), text); got != want {
			t.Errorf("%q is on the wire: %v", text, got)
		}
	}
}

func (s hdfsSite) testLostReply(t *testing.T) {
	client, folder, p := s.tapped(t)
	p.harm.Store(new(func(net.Conn) error { return io.ErrUnexpectedEOF })) // that of the rename
	succeed(t, client.Create(t.Context(), folder+"/second", []byte("ours")))
	if p.harm.Load() != nil {
		t.Fatal("no reply was lost")
	}
	wantFile(t, client, folder+"/second", "ours")
	wantCount(t, client, folder, 2)
}

func (s hdfsSite) testStall(t *testing.T) {
	client, folder, p := s.tapped(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	p.harm.Store(new(func(conn net.Conn) error {
		cancel()
		_, err := io.Copy(io.Discard, conn) // until it is closed
		return err
	}))
	if _, err := client.Stat(ctx, folder+"/first"); !errors.Is(err, context.Canceled) || !errs.Is(err, errs.Unavailable) {
		t.Errorf("got %v, want the context's error", err)
	}
	wantFile(t, client, folder+"/first", "confidential")
}

func (s hdfsSite) testFolders(t *testing.T) {
	client, folder := s.client(t)
	ctx := t.Context()
	succeed(t, client.MakeFolder(ctx, folder+"/a/empty"))
	succeed(t, client.Create(ctx, folder+"//a/./file", []byte("x")))
	_, getFolder := client.Get(ctx, folder+"/a", 1)
	_, getBelowFile := client.Get(ctx, folder+"/a/file/below", 1)
	for what, c := range map[string]struct {
		got  error
		want errs.Kind
	}{
		"get a folder":         {getFolder, errs.Invalid},
		"get below a file":     {getBelowFile, errs.NotFound},
		"write over a folder":  {client.Put(ctx, folder+"/a/empty", nil), errs.Invalid},
		"write below a file":   {client.Create(ctx, folder+"/a/file/below", nil), errs.Invalid},
		"make a file a folder": {client.MakeFolder(ctx, folder+"/a/file"), errs.Invalid},
		"delete a full folder": {client.Delete(ctx, folder+"/a/"), errs.NotEmpty},
		"write in stripes":     {client.Put(ctx, s.server.URI+"/striped/a", []byte("x")), errs.Unsupported},
		"climb":                {client.Put(ctx, folder+"/a/../b", nil), errs.Forbidden},
	} {
		if !errs.Is(c.got, c.want) {
			t.Errorf("%s: got %v (%s), want %s", what, c.got, errs.KindOf(c.got), c.want)
		}
	}
	succeed(t, client.Delete(ctx, folder+"/a/file/"))
	wantFile(t, client, folder+"/a/file", "x")
	_, err := client.DeleteAll(ctx, folder, objstore.DeleteAllOptions{})
	succeed(t, err)
	if exists, err := client.Exists(ctx, folder); exists || err != nil {
		t.Errorf("after DeleteAll, the folder exists: %v, %v", exists, err)
	}
}

// withSetting returns the site with one of its settings replaced.
func (s hdfsSite) withSetting(t *testing.T, key, value string) hdfsSite {
	t.Helper()
	dir := t.TempDir()
	succeed(t, os.CopyFS(dir, os.DirFS(s.server.ConfDir)))
	site := fmt.Sprintf("<configuration><property><name>%s</name><value>%s</value></property></configuration>", key, value)
	succeed(t, os.WriteFile(filepath.Join(dir, "hdfs-site.xml"), []byte(site), 0o600))
	var err error
	s.options.Settings, err = hdfs.LoadSettings(dir)
	succeed(t, err)
	return s
}

func (s hdfsSite) testRefusals(t *testing.T, stranger rig.Principal) {
	owner, folder := s.withSetting(t, "fs.permissions.umask-mode", "077").client(t)
	succeed(t, owner.Create(t.Context(), folder+"/private", []byte("x")))
	for cause, site := range map[string]hdfsSite{
		"Permission denied: user=bob":          newHDFSSite(t, s.server, stranger),
		"SIMPLE authentication is not enabled": s.withSetting(t, "hadoop.security.authentication", "simple"),
		"nobody/localhost":                     s.withSetting(t, "dfs.namenode.kerberos.principal", "nobody/_HOST"),
		"name node localhost":                  s.withSetting(t, "dfs.namenode.kerberos.principal", "hive/_HOST"),
	} {
		client, _ := site.client(t)
		_, get := client.Get(t.Context(), folder+"/private", 1)
		_, stat := client.Stat(t.Context(), folder+"/missing")
		_, list := client.ListPage(t.Context(), objstore.ListQuery{Prefix: folder})
		for _, err := range []error{get, stat, list, client.Delete(t.Context(), folder+"/private")} {
			if !errs.Is(err, errs.Unavailable) || !strings.Contains(err.Error(), cause) {
				t.Errorf("got %v (%s), want Unavailable and %q", err, errs.KindOf(err), cause)
			}
		}
	}
}

func (s hdfsSite) testRestart(t *testing.T) {
	client, folder := s.client(t)
	succeed(t, client.Create(t.Context(), folder+"/before", []byte("kept")))
	s.server.Kill()
	if _, err := client.Stat(t.Context(), folder+"/before"); !errs.Is(err, errs.Unavailable) {
		t.Errorf("with HDFS down, got %v", err)
	}

	var polling sync.WaitGroup
	polling.Go(func() { // through the start, and safe mode
		for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); {
			if _, err := client.Get(t.Context(), folder+"/before", 4); !errs.Is(err, errs.Unavailable) {
				if err != nil {
					t.Errorf("while HDFS starts, got %v", err)
				}
				return
			}
		}
	})
	s.server.Start()
	polling.Wait()
	wantFile(t, client, folder+"/before", "kept")
	succeed(t, client.Create(t.Context(), folder+"/after", []byte("new")))
}

func (s hdfsSite) testFailover(t *testing.T) {
	client, folder := s.client(t)
	s.options.Authority = strings.TrimPrefix(s.server.URI, "hdfs://")
	single, _ := s.client(t)
	for round := range 3 {
		file := fmt.Sprint(folder, "/", round)
		succeed(t, client.Create(t.Context(), file, []byte("x")))
		s.server.Failover(t)
		wantFile(t, client, file, "x")
		wantCount(t, client, folder, round+1)
	}
	if _, err := single.Stat(t.Context(), s.server.URI+"/missing"); !errs.Is(err, errs.Unavailable) || !strings.Contains(err.Error(), "StandbyException") {
		t.Errorf("from the standby alone, got %v", err)
	}
}

func testStorageCommands(t *testing.T, uri string, flags ...string) {
	file := uri + "/" + rand.Text() + "/file"
	for _, step := range []struct{ args, want string }{
		{"cp - " + file, ""},
		{"cp " + file + " -", "content"},
		{"ls -r " + strings.TrimSuffix(file, "file"), file},
		{"info " + file, uri + "/"},
		{"rm " + file, ""},
	} {
		cmd := exec.CommandContext(t.Context(), rig.Binary(t), append(strings.Fields("storage "+step.args), flags...)...)
		cmd.Stdin = strings.NewReader("content")
		if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), step.want) {
			t.Fatalf("storage %s: %v\n%s\nwant %q", step.args, err, output, step.want)
		}
	}
}

func loginSection(p rig.Principal) string {
	return fmt.Sprintf("kerberos: {principal: %q, keytab: %q}", p.Name, p.Keytab)
}

func wantFile(t *testing.T, client *objstore.Client, location, want string) {
	t.Helper()
	if got, err := client.Get(t.Context(), location, 1<<10); err != nil || string(got) != want {
		t.Errorf("%s holds %q, %v; want %q", location, got, err, want)
	}
}

func wantCount(t *testing.T, client *objstore.Client, folder string, want int) {
	t.Helper()
	if got := filesUnder(t, client, folder); len(got) != want {
		t.Errorf("%s holds %q, want %d files", folder, got, want)
	}
}

func filesUnder(t *testing.T, client *objstore.Client, folder string) (locations []string) {
	t.Helper()
	for entry, err := range client.List(t.Context(), folder) {
		succeed(t, err)
		locations = append(locations, entry.Location)
	}
	return locations
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
