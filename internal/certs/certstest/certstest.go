// Package certstest makes certificate authorities, and their certificates for loopback.
package certstest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Files are a server's certificate and key, and the certificate of their authority.
type Files struct{ CA, Cert, Key string }

// New writes the files in a folder of their own. The certificate is for 127.0.0.1 and localhost.
func New(t testing.TB) Files {
	t.Helper()
	dir := t.TempDir()
	f := Files{filepath.Join(dir, "ca.pem"), filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")}
	f.Replace(t)
	return f
}

// Replace overwrites the files with those of a new authority.
func (f Files) Replace(t testing.TB) {
	t.Helper()
	from, to := time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: rand.Text()}, NotBefore: from, NotAfter: to,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	server := &x509.Certificate{
		Subject: pkix.Name{CommonName: "localhost"}, NotBefore: from, NotAfter: to,
		DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	authorityKey, serverKey := newKey(t), newKey(t)

	der, err := x509.CreateCertificate(rand.Reader, authority, authority, authorityKey.Public(), authorityKey)
	must(t, err)
	write(t, f.CA, "CERTIFICATE", der)
	authority, err = x509.ParseCertificate(der) // for its key's ID, which Python insists on
	must(t, err)

	der, err = x509.CreateCertificate(rand.Reader, server, authority, serverKey.Public(), authorityKey)
	must(t, err)
	write(t, f.Cert, "CERTIFICATE", der)

	der, err = x509.MarshalPKCS8PrivateKey(serverKey)
	must(t, err)
	write(t, f.Key, "PRIVATE KEY", der)
}

// Server returns the settings of a server that presents the certificate as it is now.
func (f Files) Server(t testing.TB) *tls.Config {
	t.Helper()
	pair, err := tls.LoadX509KeyPair(f.Cert, f.Key)
	must(t, err)
	return &tls.Config{Certificates: []tls.Certificate{pair}}
}

// Client returns the settings of a client that trusts only the authority as it is now.
func (f Files) Client(t testing.TB) *tls.Config {
	t.Helper()
	content, err := os.ReadFile(f.CA)
	must(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(content)
	return &tls.Config{RootCAs: roots, ServerName: "127.0.0.1"}
}

func newKey(t testing.TB) *ecdsa.PrivateKey {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	return key
}

func write(t testing.TB, path, kind string, der []byte) {
	t.Helper()
	must(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
