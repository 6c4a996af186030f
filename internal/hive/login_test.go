package hive

import (
	"context"
	"net"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive/sasl"
)

func TestATokenGetsNoLessProtectionThanATicketDid(t *testing.T) {
	withIssuer(t, func(issuer *issuer) {
		var s server
		s.protection.Store(uint32(sasl.AuthInt))
		for offer, refused := range map[sasl.Protection]bool{sasl.Auth: true, sasl.AuthInt: false, sasl.AnyProtection: false} {
			t, token := issuer.t, issuer.use("alice")
			near, far := net.Pipe()
			go func() {
				_, password := token.Value().Login()
				m := sasl.NewDigestServer(offer, func(string) (string, error) { return password, nil })
				_, _ = sasl.Server(t.Context(), far, []sasl.Mechanism{m}, 1<<10) // the client checks
			}()
			pass, err := s.passFor(t.Context(), Caller{token: token})
			if err == nil {
				_, err = pass.logIn(t.Context(), near, 1<<10)
			}
			if refused != (err != nil) || refused && !strings.Contains(err.Error(), "a ticket got auth-int") {
				t.Errorf("offered %s: got %v", offer, err)
			}
			near.Close()
		}
	})
}

func TestNoCallerPassesForLakegate(t *testing.T) {
	for name, refused := range map[string]bool{"gate": true, "gate/other@HOME": true, "gate@HOME": true, "gates": false, "": false} {
		k := &Kerberos{Impersonate: func(context.Context) (string, error) { return name, nil }}
		c := Client{user: "gate", pool: &pool{opts: Options{Kerberos: k}}}
		if _, err := c.Impersonated(t.Context()); refused != errs.Is(err, errs.Forbidden) {
			t.Errorf("%q: got %v", name, err)
		}
	}
}
