package config

import (
	"strings"
	"testing"
)

const oneUpstream = "catalogs:\n  p:\n    type: rest\n    uri: https://polaris.example.com/api/catalog/\n    "

func TestAnUpstreamNeedsOnlyItsURI(t *testing.T) {
	c := mustParse(t, oneUpstream+"oauth2: {client_id: gate, client_secret: s}\nrenewal: {ratio: 0.5}", Flags{}).Catalogs["p"]
	if c.URI[0] != "https://polaris.example.com/api/catalog" || c.OAuth2.TokenURL != c.URI[0]+"/v1/oauth/tokens" ||
		c.OAuth2.Scope != "catalog" || c.Session != SharedSession || c.Location != "" || c.Renewal.Ratio != 0.5 {
		t.Errorf("got %+v with %+v", c, c.OAuth2)
	}
}

func TestMistakesInAnUpstream(t *testing.T) {
	for text, want := range map[string]string{
		"catalogs: {p: {type: rest}}":                                          "catalogs.p.uri: want one URL",
		"catalogs: {p: {type: rest, uri: ['http://a', 'http://b']}}":           "catalogs.p.uri: want one URL",
		"catalogs: {p: {type: rest, uri: 'https://me:hunter2@a'}}":             "catalogs.p.uri: want an https or http URL with no user",
		oneUpstream + "session: each":                                          ":5: catalogs.p.session: want shared or user",
		oneUpstream + "oauth2: {client_id: gate}":                              ":5: catalogs.p.oauth2: needs client_id and client_secret",
		oneUpstream + "token: t\n    oauth2: {client_id: a, client_secret: b}": ":5: catalogs.p.token: cannot be set beside oauth2",
		oneUpstream + "timeout: 0s":                                            ":5: catalogs.p.timeout: must be more than 0",
		oneUpstream + "consistency: 2s":                                        ":5: catalogs.p.consistency: applies only to a catalog of type hms",
		oneMetastore + "warehouse: prod":                                       ":6: catalogs.h.warehouse: applies only to a catalog of type rest",
	} {
		_, err := Parse("gate.yaml", []byte(text), Flags{})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
}
