package doctor

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/lakegate/lakegate/internal/auth/token"
	"github.com/lakegate/lakegate/internal/certs"
	"github.com/lakegate/lakegate/internal/kerberos"
)

// renewalNotice is how long before its end a certificate is worth a warning.
const renewalNotice = 14 * 24 * time.Hour

// Certificate examines the one that the server presents.
func Certificate(certFile, keyFile string) Exam {
	return Exam{"TLS certificate " + certFile, func(_ context.Context, v *visit) {
		served, err := certs.Server(certFile, keyFile, slog.New(slog.DiscardHandler))
		if err != nil {
			v.fault("settings", BadSettings, err)
			return
		}
		standing := certs.Standing(served, certFile, keyFile)
		end := standing.Expires.UTC().Format(time.RFC3339)
		switch left := time.Until(standing.Expires); {
		case left <= 0:
			v.fault("expiry", CertificateInvalid, "it expired at "+end)
		case !standing.Usable:
			v.fault("expiry", CertificateInvalid, "it is not valid yet")
		case left < renewalNotice:
			v.fault("expiry", CertificateExpiring, "it expires at "+end)
		default:
			v.ok("expiry", "valid until "+end)
		}
	}}
}

// Issuer examines an identity provider.
func Issuer(provider token.OIDC) Exam {
	return Exam{"OIDC issuer " + provider.Issuer, func(ctx context.Context, v *visit) {
		v.judge("keys", provider.Check(ctx), IssuerFails, "it publishes signing keys")
	}}
}

// Kerberos examines lakegate's login, and the keys of the principals that its Thrift listeners answer as.
func Kerberos(login *kerberos.Login, doors []string) Exam {
	return Exam{"Kerberos principal " + login.Principal(), func(ctx context.Context, v *visit) {
		v.judge("login", login.Check(ctx), KerberosLogin, "it has a ticket")
		for _, principal := range doors {
			_, err := login.Acceptor(principal)
			v.judge("listener", err, KerberosDoor, "the keytab has keys of "+cmp.Or(principal, login.Principal()))
		}
	}}
}
