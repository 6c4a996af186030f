package azure_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/credential/credentialtest"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/azure"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
)

// authority issues token-1, token-2 and so on to the client "gate".
func authority(t *testing.T, issued *atomic.Int32) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("client_id") != "gate" || r.FormValue("client_secret") != "s3cret" || !strings.Contains(r.FormValue("scope"), "storage.azure.com") {
			t.Errorf("the authority got %v", r.Form)
		}
		credentialtest.Grant(w, fmt.Sprint("token-", issued.Add(1)))
	}
}

func principal(server credentialtest.Server) azure.Credentials {
	return azure.Credentials{TenantID: credentialtest.Tenant, ClientID: "gate", ClientSecret: credential.NewSecret("s3cret"), AuthorityHost: server.URL}
}

// challenge refuses a token as Azure does, which invites the SDK to resend.
func challenge(w http.ResponseWriter) bool {
	w.Header().Set("WWW-Authenticate", "Bearer authorization_uri=https://127.0.0.1/tenant/oauth2/authorize resource_id=https://storage.azure.com")
	return refuse(w, http.StatusUnauthorized, "InvalidAuthenticationInfo")
}

func TestTokenExpiresDuringADelete(t *testing.T) {
	t.Parallel()
	var issued atomic.Int32
	a := newAccount()
	for i := range 1000 {
		a.folders[fmt.Sprint("t/", i)] = false
	}
	a.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		return len(a.deleted) >= 300 && r.Header.Get("Authorization") != "Bearer token-2" && challenge(w)
	}
	server := credentialtest.Start(t, authority(t, &issued), a.ServeHTTP)
	if wantAllDeleted(t, connect(t, server, principal(server)), a, 1000); issued.Load() != 2 {
		t.Errorf("%d tokens were issued, want 2", issued.Load())
	}
}

func TestLastingRejectionIsTriedTwice(t *testing.T) {
	t.Parallel()
	var (
		issued, requests atomic.Int32
		admissions       drivertest.Faults
	)
	server := credentialtest.Start(t, authority(t, &issued), func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		challenge(w)
	})
	_, err := connect(t, server, principal(server), &admissions).Exists(t.Context(), root+"a")
	if !errs.Is(err, errs.Unavailable) || requests.Load() != 2 || admissions.Attempts() != 2 || issued.Load() != 2 {
		t.Errorf("%d requests, %d admissions and %d tokens, want 2 of each: %v", requests.Load(), admissions.Attempts(), issued.Load(), err)
	}
}

func TestChainIsUsedOnlyWhenAskedFor(t *testing.T) {
	var (
		issued atomic.Int32
		got    string
	)
	server := credentialtest.Start(t, authority(t, &issued), func(_ http.ResponseWriter, r *http.Request) { got = r.Header.Get("Authorization") })
	t.Setenv("AZURE_TOKEN_CREDENTIALS", "EnvironmentCredential") // and so no metadata service
	t.Setenv("AZURE_AUTHORITY_HOST", server.URL)
	t.Setenv("AZURE_TENANT_ID", credentialtest.Tenant)
	t.Setenv("AZURE_CLIENT_ID", "gate")
	t.Setenv("AZURE_CLIENT_SECRET", "s3cret")
	for chain, want := range map[bool]string{false: "", true: "Bearer token-1"} {
		if _, err := connect(t, server, azure.Credentials{Default: chain}).Stat(t.Context(), root+"a"); err != nil || got != want {
			t.Errorf("asked for the chain: %t; sent %q, want %q: %v", chain, got, want, err)
		}
	}
}

func TestUnusableSecretIsNamed(t *testing.T) {
	server := credentialtest.Start(t, nil, func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") })
	for want, credentials := range map[string]azure.Credentials{
		"account_key is not base64":                 {AccountKey: credential.NewSecret("!")},
		"sas_token is not a query string":           {SASToken: credential.NewSecret("abc")},
		"sas_token expired at 2020-01-02T03:04:05Z": {SASToken: credential.NewSecret("se=2020-01-02T03%3A04%3A05Z&sig=abc")},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			if _, err := connect(t, server, credentials).ListPage(t.Context(), objstore.ListQuery{Prefix: root}); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}
