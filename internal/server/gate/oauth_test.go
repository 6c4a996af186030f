package gate_test

import (
	"encoding/base64"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/server/gate"
)

const (
	tokensRoute   = "POST " + gate.TokensPath
	byCredentials = "grant_type=client_credentials&scope=catalog"
	byExchange    = "grant_type=urn:ietf:params:oauth:grant-type:token-exchange&scope=catalog" +
		"&subject_token_type=urn:ietf:params:oauth:token-type:access_token&subject_token="
)

func basic(id, secret string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(id+":"+secret))
}

func (f *fixture) token(authorization, form string) string {
	f.t.Helper()
	w := f.want(200, `"token_type":"bearer","expires_in":60,"issued_token_type":"urn:ietf:params:oauth:token-type:access_token"`, tokensRoute, authorization, form)
	var body gate.TokenBody
	if err := json.Unmarshal(w.Body.Bytes(), &body); err != nil || w.Header().Get("Cache-Control") != "no-store" || w.Header().Get("Pragma") != "no-cache" {
		f.t.Fatalf("got %v, and the headers %v", err, w.Header())
	}
	return body.AccessToken
}

func (f *fixture) wantBearer(token, name string) {
	f.t.Helper()
	f.want(200, name+" from", "GET /v1/config", "Bearer "+token, "")
}

func TestEachWayToSendASecret(t *testing.T) {
	f, inForm := withClients(t), byCredentials+"&client_id=etl&client_secret="+url.QueryEscape(secret)
	f.wantBearer(f.token("", inForm), "etl")
	f.wantBearer(f.token("Bearer stale", inForm), "etl")
	f.wantBearer(f.token(basic("etl", secret), byCredentials), "etl")
	f.wantBearer(f.token(basic("etl", url.QueryEscape(secret)), byCredentials), "etl")
	f.wantBearer(f.token(basic("b@i", "other"), byCredentials), "b@i")
	f.wantBearer(f.token(basic("b%40i", "other"), byCredentials), "b@i")
}

func TestJavaRenewsByItsTokenWhileThatLivesAndThenByItsSecret(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := withClients(t)
		first := f.token(basic("etl", secret), byCredentials)
		time.Sleep(54 * time.Second)
		second := f.token("Bearer "+first, byExchange+first)

		time.Sleep(54 * time.Second)
		f.want(401, `"type":"NotAuthorizedException"`, "GET /v1/config", "Bearer "+first, "")
		f.wantBearer(second, "etl")

		time.Sleep(time.Hour)
		f.want(400, `"error":"invalid_grant"`, tokensRoute, "Bearer "+second, byExchange+second)
		f.wantBearer(f.token(basic("etl", secret), byExchange+second), "etl")
	})
}

func TestRefusalsOfATokenAreWordedAsOAuthHasThem(t *testing.T) {
	f := withClients(t)
	good := f.token(basic("etl", secret), byCredentials)
	for _, tc := range []struct {
		status                    int
		code, authorization, form string
	}{
		{401, "invalid_client", "", byCredentials},
		{401, "invalid_client", "Bearer " + good, byCredentials + "&client_id=etl"},
		{401, "invalid_client", "", byCredentials + "&client_secret=hunter2"},
		{401, "invalid_client", "", byCredentials + "&client_id=etl&client_secret=hunter2&client_secret=" + url.QueryEscape(secret)},
		{401, "invalid_client", basic("hunter2", "etl"), byCredentials},
		{401, "invalid_client", basic("etl", "hunter2"), byExchange + good},
		{400, "invalid_grant", basic("b@i", "other"), byExchange + good},
		{400, "invalid_grant", basic("etl", secret), byExchange + "hunter2"},
		{400, "invalid_grant", "Bearer " + good, byExchange + "hunter2&actor_token=" + good},
		{400, "invalid_request", "Bearer " + good, byExchange},
		{400, "invalid_request", basic("etl", secret), `{"grant_type": "client_credentials"}`},
		{400, "invalid_request", basic("etl", secret), byCredentials + strings.Repeat("x", 64<<10)},
		{400, "unsupported_grant_type", basic("etl", secret), "grant_type=password"},
	} {
		f.want(tc.status, `{"error":"`+tc.code+`","error_description":"`, tokensRoute, tc.authorization, tc.form)
	}
	// Proxies log a URL.
	f.want(401, "invalid_client", tokensRoute+"?client_id=etl&client_secret="+url.QueryEscape(secret), "", byCredentials)

	f.want(401, "invalid_client", tokensRoute, basic("etl", "hunter2"), byCredentials)
	if !strings.Contains(f.refusals[0], "issue-token: client etl: ") {
		t.Errorf("the record does not name the client: %q", f.refusals)
	}
}

func TestASecretThatCannotBeReadIsNotTheCallersFault(t *testing.T) {
	file := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(file, []byte(secret), 0o600); err != nil {
		t.Fatal(err)
	}
	inFile, err := credential.ParseSecret("${file:" + file + "}")
	if err != nil {
		t.Fatal(err)
	}
	f := newFixture(t, map[string]credential.Secret{"etl": inFile})
	token := f.token(basic("etl", secret), byCredentials)
	if err := os.Remove(file); err != nil {
		t.Fatal(err)
	}
	f.want(503, "ServiceUnavailableException", "GET /v1/config", "Bearer "+token, "")
	f.want(503, "temporarily_unavailable", tokensRoute, basic("etl", secret), byCredentials)
	f.want(503, "temporarily_unavailable", tokensRoute, "", byExchange+token)
}
