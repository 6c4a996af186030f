package app

import (
	"crypto/ed25519"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/lakegate/lakegate/internal/certs/certstest"
	"github.com/lakegate/lakegate/internal/server/reply"
)

// startProvider starts an identity provider, and returns its URL and what makes its tokens.
func startProvider(t *testing.T, files certstest.Files) (issuer string, tokenIn func(group string) string) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	provider := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		self := "https://" + r.Host // one document serves as both
		reply.JSON(w, http.StatusOK, map[string]any{"issuer": self, "jwks_uri": self + "/keys", "keys": []jose.JSONWebKey{{Key: public}}})
	}))
	provider.TLS, provider.Config.ErrorLog = files.Server(t), slog.NewLogLogger(slog.DiscardHandler, 0)
	provider.StartTLS()
	t.Cleanup(provider.Close)

	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: private}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return provider.URL, func(group string) string {
		token, err := jwt.Signed(signer).Claims(map[string]any{
			"iss": provider.URL, "aud": "lakegate", "sub": "ada", "exp": time.Now().Add(time.Hour).Unix(), "teams": []string{group},
		}).Serialize()
		if err != nil {
			t.Fatal(err)
		}
		return token
	}
}

func TestATrustedProvidersGroupsMeetTheGrants(t *testing.T) {
	files := certstest.New(t)
	issuer, tokenIn := startProvider(t, files)
	for _, tc := range []struct {
		caFile, group string
		want          int
	}{
		{files.CA, "operators", http.StatusOK},
		{files.CA, "guests", http.StatusForbidden},
		{certstest.New(t).CA, "operators", http.StatusServiceUnavailable},
	} {
		a, err := New(t.Context(), parseWithData(t, fmt.Sprintf(`
auth:
  oidc: {issuer: %q, audience: lakegate, groups_claim: teams, ca_file: %q}
  grants: [{to: "group:operators", allow: admin, on: "*"}]
`, issuer, tc.caFile)), slog.New(slog.DiscardHandler))
		if err != nil {
			t.Fatal(err)
		}
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/admin/v1/status", nil)
		r.Header.Set("Authorization", "Bearer "+tokenIn(tc.group))
		if a.ServeHTTP(w, r); w.Code != tc.want {
			t.Errorf("%+v: got %d %s", tc, w.Code, w.Body)
		}
		if err := a.Close(); err != nil {
			t.Error(err)
		}
	}
}
