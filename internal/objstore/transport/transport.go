// Package transport makes the HTTP client that storage drivers give their SDKs.
// It sends each request once: it follows no redirect, and keeps net/http from
// resending, so that the object client's count of requests is the true one.
package transport

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/certs"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

// Options configure an HTTP client.
type Options struct {
	// CAFile holds PEM certificates to trust besides the system's. Only New reads it.
	CAFile string
	// StallTimeout fails a request that makes no progress for so long; 30s by default.
	StallTimeout time.Duration
	// Dial, if set, makes the connections.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// New returns an HTTP client with its own pool of connections.
func New(opts Options) (*http.Client, error) {
	roots, err := readRoots(opts.CAFile)
	if err != nil {
		return nil, errs.Invalid.Errorf("ca_file: %w", err)
	}
	// HTTP/2 resends refused streams, and puts all callers on one connection.
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	return &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &roundTripper{
			stallTimeout: cmp.Or(opts.StallTimeout, 30*time.Second),
			Transport: &http.Transport{
				Proxy:               http.ProxyFromEnvironment,
				DialContext:         opts.Dial,
				TLSClientConfig:     &tls.Config{RootCAs: roots},
				TLSHandshakeTimeout: 30 * time.Second,
				Protocols:           &protocols,
				DisableCompression:  true, // an object's bytes arrive as they are stored
				MaxIdleConnsPerHost: 128,
				IdleConnTimeout:     15 * time.Second, // before S3 hangs up, at about 20s
			},
		},
	}, nil
}

func readRoots(caFile string) (*x509.CertPool, error) {
	if caFile == "" {
		return nil, nil
	}
	bundle, err := os.ReadFile(caFile)
	if err != nil {
		return nil, err
	}
	roots, err := certs.Roots(bundle)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", caFile, err)
	}
	return roots, nil
}

type roundTripper struct {
	*http.Transport
	stallTimeout time.Duration
}

func (t *roundTripper) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(req.Context())
	watch := &watchdog{timeout: t.stallTimeout}
	watch.timer = time.AfterFunc(t.stallTimeout, func() {
		cancel(fmt.Errorf("the server made no progress for %s", t.stallTimeout))
	})
	req = req.WithContext(ctx)
	req.GetBody = nil // net/http resends only a request whose body it can rewind
	switch {
	case req.Body != nil && req.Body != http.NoBody:
		req.Body = &requestBody{ReadCloser: req.Body, ctx: ctx, watch: watch}
	case req.Method == http.MethodGet || req.Method == http.MethodHead:
		// Or one of these with no body. This empty one adds nothing on the wire.
		req.Body, req.TransferEncoding = io.NopCloser(strings.NewReader("")), []string{"identity"}
	}
	resp, err := t.Transport.RoundTrip(req)
	watch.rest()
	if err != nil {
		cancel(nil)
		return nil, nameCertificate(err)
	}
	noteDate(ctx, resp.Header)
	resp.Body = &responseBody{ReadCloser: resp.Body, watch: watch, cancel: cancel}
	return resp, nil
}

// nameCertificate adds to a failed verification which certificate it was.
func nameCertificate(err error) error {
	failed, ok := errors.AsType[*tls.CertificateVerificationError](err)
	if !ok || len(failed.UnverifiedCertificates) == 0 {
		return err
	}
	cert := failed.UnverifiedCertificates[0]
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Cert != nil {
		cert = invalid.Cert
	}
	advice := ""
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		advice = "; to trust its issuer, set ca_file"
	}
	return fmt.Errorf("certificate %q, issued by %q and valid until %s: %w%s",
		cert.Subject, cert.Issuer, cert.NotAfter.UTC().Format(time.DateOnly), err, advice)
}

// A watchdog cancels a request when the server has kept it waiting too long.
type watchdog struct {
	timer   *time.Timer
	timeout time.Duration
}

func (w *watchdog) restart() { w.timer.Reset(w.timeout) }
func (w *watchdog) rest()    { w.timer.Stop() }

// requestBody goes at the pace of the caller's policy. Each piece that is sent
// counts as progress, and a wait for the policy is not a stall.
type requestBody struct {
	io.ReadCloser
	ctx   context.Context
	watch *watchdog
}

func (b *requestBody) Read(p []byte) (int, error) {
	b.watch.rest()
	defer b.watch.restart()
	n, err := b.ReadCloser.Read(p[:min(len(p), objstore.PieceSize)])
	if refusal := objstore.Sending(b.ctx, n); refusal != nil {
		return 0, refusal
	}
	return n, err
}

// responseBody is watched only during a Read: a slow reader is not a stall.
type responseBody struct {
	io.ReadCloser
	watch  *watchdog
	cancel context.CancelCauseFunc
}

func (b *responseBody) Read(p []byte) (int, error) {
	b.watch.restart()
	defer b.watch.rest()
	return b.ReadCloser.Read(p)
}

func (b *responseBody) Close() error {
	defer b.cancel(nil)
	return b.ReadCloser.Close()
}
