package config

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestAuthHasDefaultsAndShowsNoSecret(t *testing.T) {
	c := mustParse(t, `
public_url: https://gate.example.com/lake/
secret_key: hunter2-hunter2-hunter2
auth:
  clients: {etl: {secret: hunter2}}
  oidc: {issuer: "https://idp.example.com/", audience: lakegate}
`, Flags{})
	want := OIDC{Issuer: "https://idp.example.com/", Audience: "lakegate", UserClaim: "sub", GroupsClaim: "groups"}
	if *c.Auth.OIDC != want || c.Auth.TokenLifetime != Duration(time.Hour) || c.PublicURL != "https://gate.example.com/lake" {
		t.Errorf("got %+v with %+v and %+v", c.Security, c.Auth, c.Auth.OIDC)
	}
	if printed := fmt.Sprintf("%+v %+v", c, c.Auth); strings.Contains(printed, "hunter2") {
		t.Errorf("a secret shows in %s", printed)
	}
}

func TestMistakesInSecurity(t *testing.T) {
	const (
		clients = "auth:\n  clients: {etl: {secret: hunter2}}\n"
		hms     = "catalogs:\n  h:\n    type: hms\n    location: /x\n    uri: thrift://a:1\n    "
	)
	for _, tc := range []struct{ text, want string }{
		{"\nauth:", ":2: auth: needs clients or oidc"},
		{"auth: {}", ":1: auth: needs clients or oidc"},
		{"auth:\n  clients:\n  # etl: {secret: x}", ":1: auth: needs clients or oidc"},
		{"auth:\n  clients:\n    etl:", ":3: auth.clients.etl.secret: is required"},
		{"auth:\n  clients: {etl: hunter2}", ":2: auth.clients.etl: want keys and values"},
		{"auth:\n  clients:\n    'etl:hunter2': {}", ":3: auth.clients: a client's ID may hold only"},
		{"auth:\n  clients: {anonymous: {secret: x}}", ":2: auth.clients.anonymous: that name is kept"},
		{clients + "  token_lifetime: 500ms", ":3: auth.token_lifetime: must be at least 1s"},
		{clients + "  oidc:", ":3: auth.oidc.issuer: want a URL"},
		{clients + "  oidc:\n    issuer: https://idp\n    audience: a\n    console:", ":6: auth.oidc.console.client_id: is required"},
		{clients + "  oidc: {issuer: 'https://idp'}", ":3: auth.oidc.audience: is required"},
		{clients + "  oidc: {issuer: 'http://idp', audience: a}", ":3: auth.oidc.issuer: must be https"},
		{clients + "state: postgres://db/x", ":2: auth.clients: needs secret_key"},
		{"secret_key: hunter2", ":1: secret_key: must have at least 16"},
		{"tls:", ":1: tls.cert_file: is required"},
		{"tls: {cert_file: a}", ":1: tls.key_file: is required"},
		{"public_url: gate.example.com", ":1: public_url: want a URL"},
		{"public_url: https://u:hunter2@gate.example.com", ":1: public_url: want a URL"},
		{"public_url: https://gate.example.com?", ":1: public_url: want a URL"},
		{hms + "thrift_tls: true", ":6: catalogs.h.thrift_tls: needs a certificate"},
		{hms + "thrift_tls: true", ":6: catalogs.h.thrift_tls: has no effect without thrift_listen"},
		{hms + "ca_file: ca.pem", ":6: catalogs.h.ca_file: has no effect without tls: true"},
		{"catalogs: {n: {type: native, tls: true}}", "catalogs.n.tls: applies only to a catalog of type hms"},
	} {
		_, err := Parse("gate.yaml", []byte(tc.text), Flags{})
		if err == nil || !strings.Contains(err.Error(), tc.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q:\n got %v\nwant %s, and no secret", tc.text, err, tc.want)
		}
	}
}
