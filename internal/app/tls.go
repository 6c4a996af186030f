package app

import (
	"crypto/tls"
	"fmt"
	"net"
	"strings"

	"github.com/lakegate/lakegate/internal/certs"
)

// metastoreTLS returns nil for a metastore that is reached in clear text.
func (a *App) metastoreTLS(m *mount) (trust func() *tls.Config, err error) {
	if m.cfg.TLS {
		if trust, err = certs.Trust(m.cfg.CAFile, m.log); err != nil {
			return nil, fmt.Errorf("ca_file: %w", err)
		}
	}
	return trust, nil
}

// thriftTLS returns nil for a Thrift listener that serves in clear text.
func (a *App) thriftTLS(m *mount) *tls.Config {
	if !m.cfg.ThriftTLS {
		return nil
	}
	return a.identity.tls
}

func (a *App) warnOfClearText(addr net.Addr) {
	tcp, ok := addr.(*net.TCPAddr)
	if ok && !tcp.IP.IsLoopback() && a.cfg.Auth != nil && a.cfg.TLS == nil && !strings.HasPrefix(a.cfg.PublicURL, "https:") {
		a.log.Warn("secrets and tokens cross the network in clear text: set tls, or an https public_url if a proxy adds TLS")
	}
}
