//go:build interop

package doctor_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"database/sql"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/cli"
	"github.com/lakegate/lakegate/internal/doctor"
	"github.com/lakegate/lakegate/internal/state"
	"github.com/lakegate/lakegate/interop/rig"
)

type none struct{}

func TestLocalFaults(t *testing.T) { localTrials.run(t, none{}) }

const upstream = "catalogs: {up: {type: rest, uri: %q, %s}}"

var localTrials = trials[none]{
	doctor.BadSettings: {"Mend the setting", func(t *testing.T, _ none) report {
		return examine(t, "tls: {cert_file: %[1]q, key_file: %[1]q}", write(t, "key.pem", planted))
	}},
	doctor.Stuck: {"hung mount", func(t *testing.T, _ none) report {
		pipe := filepath.Join(t.TempDir(), "cert.pem") // opening it blocks, as a dead mount does
		must(t, syscall.Mkfifo(pipe, 0o600))
		return examineWith(t.Context(), t, fmt.Sprintf("tls: {cert_file: %[1]q, key_file: %[1]q}", pipe), "--timeout", "250ms")
	}},
	doctor.DataUnwritable: {"Set data", func(t *testing.T, _ none) report {
		return examineWith(t.Context(), t, "", "--data", filepath.Join(write(t, "file", ""), "data"))
	}},
	doctor.StateBlank: {"remove the key", func(t *testing.T, _ none) report {
		return examine(t, "state:")
	}},
	doctor.StateCorrupt: {"lakegate restore", func(t *testing.T, _ none) report {
		return examineWith(t.Context(), t, "", "--data", filepath.Dir(write(t, state.FileName, strings.Repeat("no database", 100))))
	}},
	doctor.StateUnreadable: {"who owns", func(t *testing.T, _ none) report {
		dir := t.TempDir()
		must(t, os.Mkdir(filepath.Join(dir, state.FileName), 0o700))
		return examineWith(t.Context(), t, "", "--data", dir)
	}},
	doctor.StateTooNew: {"newer release", func(t *testing.T, _ none) report {
		dir := t.TempDir()
		made, err := state.Open(t.Context(), dir)
		must(t, err)
		must(t, made.Close())
		db, err := sql.Open("sqlite", filepath.Join(dir, state.FileName))
		must(t, err)
		_, err = db.ExecContext(t.Context(), "UPDATE compatibility SET oldest_reader = 9999")
		must(t, err)
		must(t, db.Close())
		return examineWith(t.Context(), t, "", "--data", dir)
	}},
	doctor.CertificateInvalid:  {"current certificate", func(t *testing.T, _ none) report { return examineCertificate(t, -time.Hour) }},
	doctor.CertificateExpiring: {"Renew", func(t *testing.T, _ none) report { return examineCertificate(t, 72*time.Hour) }},
	doctor.IssuerFails: {"auth.oidc.issuer", func(t *testing.T, _ none) report {
		return examine(t, "auth: {oidc: {issuer: %q, audience: lakegate}, grants: [{to: ann, allow: read, on: lake}]}", refusing(t))
	}},
	doctor.UpstreamToken: {"client_secret", func(t *testing.T, _ none) report {
		return examine(t, upstream, refusing(t), "oauth2: {client_id: gate, client_secret: "+planted+"-secret}")
	}},
	doctor.UpstreamRefuses: {"warehouse", func(t *testing.T, _ none) report {
		return examine(t, upstream, refusing(t), "token: "+planted+"-token")
	}},
	doctor.UpstreamUnreachable: {"runs at uri", func(t *testing.T, _ none) report {
		return examine(t, upstream, "http://"+rig.FreeAddr(t), "token: "+planted+"-token")
	}},
}

// refusing returns the URL of a server that answers 401, and quotes the secrets that it was sent.
func refusing(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"error": {"type": "NotAuthorizedException", "message": %q}}`, r.Header.Get("Authorization")+r.FormValue("client_secret"))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func examineCertificate(t *testing.T, left time.Duration) report {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{NotBefore: time.Now().Add(-24 * time.Hour), NotAfter: time.Now().Add(left)}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	file := func(kind string, der []byte) string {
		return write(t, "file.pem", string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	return examine(t, "tls: {cert_file: %q, key_file: %q}", file("CERTIFICATE", cert), file("PRIVATE KEY", key))
}

func TestALastingCertificatePasses(t *testing.T) {
	examineCertificate(t, 90*24*time.Hour).wantHealthy(t)
}

func TestTheDataFolderIsLeftAsItWas(t *testing.T) {
	dir := t.TempDir()
	wantUnchanged := func(data string) {
		t.Helper()
		snapshot := func() (all string) {
			files, err := os.ReadDir(dir)
			must(t, err)
			for _, f := range files {
				info, err := f.Info()
				must(t, err)
				all += fmt.Sprintln(f.Name(), info.Size())
			}
			return all
		}
		before := snapshot()
		examineWith(t.Context(), t, "", "--data", data).wantHealthy(t)
		if after := snapshot(); after != before {
			t.Errorf("before:\n%safter:\n%s", before, after)
		}
	}
	wantUnchanged(filepath.Join(dir, "not", "yet"))
	server, err := state.Open(t.Context(), dir) // which holds the folder's lock
	must(t, err)
	wantUnchanged(dir)
	must(t, server.Close())
	wantUnchanged(dir)
}

func TestTextIsAligned(t *testing.T) {
	var out strings.Builder
	cli.Run(t.Context(), []string{"doctor", "--data", t.TempDir(), "--hms", rig.FreeAddr(t), "--location", t.TempDir()}, &out, &out)
	for _, want := range []string{
		"\n  ok    write              a file can be created and read\n",
		"\n  fail  connect            Hive Metastore is unavailable",
		"\n                           -> Check that the metastore runs",
		"lakegate: 1 check failed; 0 warnings\n",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("want %q in:\n%s", want, &out)
		}
	}
}
