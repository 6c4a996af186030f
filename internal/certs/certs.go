// Package certs makes TLS settings of PEM files, and follows those files as they change.
package certs

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strings"
)

// Server returns the settings of a listener. Each handshake presents the last good pair that the files have held.
func Server(certFile, keyFile string, log *slog.Logger) (*tls.Config, error) {
	pair, err := follow(log, []string{certFile, keyFile}, func(contents []string) (*tls.Certificate, error) {
		if err := whole(contents[0]); err != nil {
			return nil, err
		}
		pair, err := tls.X509KeyPair([]byte(contents[0]), []byte(contents[1]))
		return &pair, err
	})
	if err != nil {
		return nil, err
	}
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return pair.current(), nil }}, nil
}

// Trust returns what makes the settings for each new connection to a server. They
// trust the system's authorities, and those in caFile unless that is empty.
func Trust(caFile string, log *slog.Logger) (func() *tls.Config, error) {
	if caFile == "" {
		return func() *tls.Config { return &tls.Config{} }, nil
	}
	roots, err := follow(log, []string{caFile}, func(contents []string) (*x509.CertPool, error) {
		pool, err := Roots([]byte(contents[0]))
		return pool, cmp.Or(err, whole(contents[0]))
	})
	if err != nil {
		return nil, err
	}
	return func() *tls.Config { return &tls.Config{RootCAs: roots.current()} }, nil
}

// Roots returns the system's authorities and those in bundle.
func Roots(bundle []byte) (*x509.CertPool, error) {
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool() // a bare container has none
	}
	if !pool.AppendCertsFromPEM(bundle) {
		return nil, errors.New("it holds no certificate in PEM form")
	}
	return pool, nil
}

// whole refuses a file that ends within a block. Parsers skip that block, and would leave a chain without its end.
func whole(content string) error {
	for rest := []byte(content); ; {
		block, after := pem.Decode(rest)
		if block == nil && strings.Contains(string(rest), "-----BEGIN") {
			return errors.New("a PEM block is cut short")
		} else if block == nil {
			return nil
		}
		rest = after
	}
}

// Transport returns a transport that takes the settings for each connection from trust.
func Transport(trust func() *tls.Config) *http.Transport {
	return &http.Transport{
		Proxy:           http.ProxyFromEnvironment,
		TLSClientConfig: trust(), // used only through a proxy
		DialTLSContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			return (&tls.Dialer{Config: trust()}).DialContext(ctx, network, address)
		},
	}
}
