package certs

import (
	"crypto/tls"
	"log/slog"
	"time"

	"github.com/lakegate/lakegate/internal/credential"
)

// Standing tells of the certificate that is presented by served, which [Server]
// made of the files. Its failure is why they cannot replace that certificate now.
func Standing(served *tls.Config, certFile, keyFile string) credential.Standing {
	s := credential.Standing{Name: certFile}
	if pair, _ := served.GetCertificate(nil); pair.Leaf != nil { // it cannot fail
		now := time.Now()
		s.Expires, s.Usable = pair.Leaf.NotAfter, now.After(pair.Leaf.NotBefore) && now.Before(pair.Leaf.NotAfter)
	}
	if _, s.Err = Server(certFile, keyFile, slog.New(slog.DiscardHandler)); s.Err != nil {
		s.Failures, s.Failed = 1, time.Now()
	}
	return s
}
