//go:build interop

package rig

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// HDFSServer is a running HDFS, in whose top folder anyone may write.
type HDFSServer struct {
	*Server
	URI     string // hdfs://localhost:PORT, of the first name node
	ConfDir string // for HADOOP_CONF_DIR
}

// HDFS starts an empty HDFS. Settings are key=value; see testbed/hdfs/run.
func HDFS(t testing.TB, settings ...string) *HDFSServer {
	t.Helper()
	s := &HDFSServer{Server: newServer(t, "HDFS", 1, 2, 3, 4, 5, 6, 7)}
	s.URI, s.ConfDir = "hdfs://localhost:"+s.port, filepath.Join(s.Dir, "conf")
	s.argv = append([]string{launcherPath(t, "hdfs/run"), s.Dir, s.port}, settings...)
	s.ready = func(ctx context.Context) error {
		if err := s.accepts(ctx); err != nil { // until then, the file may be an earlier run's
			return err
		}
		_, err := os.Stat(s.readyFile())
		return err
	}
	s.Start()
	return s
}

func (s *HDFSServer) readyFile() string { return filepath.Join(s.Dir, "ready") }

// Failover has the two name nodes of a name service change places, and waits until they have.
func (s *HDFSServer) Failover(t testing.TB) {
	t.Helper()
	if err := os.Remove(s.readyFile()); err != nil {
		t.Fatal(err)
	}
	if err := s.cmd.Process.Signal(syscall.SIGUSR1); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(stopTimeout); s.ready(t.Context()) != nil; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("no name node is active after %v", stopTimeout)
		}
	}
}

// HDFSKerberosSettings are the settings of an [HDFS] that runs as service, and of its clients. The protection, such as
// [Privacy], is that of both calls and data. Each proxy user, a short name, may act for anyone.
func HDFSKerberosSettings(service Principal, protection string, proxyUsers ...string) []string {
	settings := append(proxyUserSettings(proxyUsers),
		"hadoop.security.authentication=kerberos",
		"hadoop.rpc.protection="+protection,
		"dfs.data.transfer.protection="+protection,
		"dfs.encrypt.data.transfer.cipher.suites=AES/CTR/NoPadding",
		"dfs.block.access.token.enable=true",
		"ignore.secure.ports.for.testing=true", // or a data node wants HTTPS
		"dfs.web.authentication.kerberos.principal="+service.Name,
	)
	pattern := strings.Replace(service.Name, "/localhost@", "/_HOST@", 1)
	for _, node := range []string{"namenode", "datanode"} {
		settings = append(settings, "dfs."+node+".kerberos.principal="+pattern, "dfs."+node+".keytab.file="+service.Keytab)
	}
	return settings
}
