package config

import (
	"strings"
	"testing"
	"time"
)

const (
	doorKeytab  = "kerberos: {principal: gate/_HOST, keytab: gate.keytab}\n"
	doorCatalog = "catalogs:\n  h:\n    type: hms\n    location: /x\n    uri: thrift://a:1\n    thrift_listen: ':2'\n    thrift_kerberos: "
)

func TestAKerberosDoorNeedsNoSettingsAndIsEnoughForAuth(t *testing.T) {
	for _, section := range []string{"", "{}", "{protection: 'authentication,integrity, privacy'}"} {
		c := mustParse(t, doorKeytab+doorCatalog+section+"\nauth: {grants: [{to: alice, allow: read, on: h}]}", Flags{})
		k := c.Catalogs["h"].ThriftKerberos
		if k == nil || len(k.Protection) != 3 || k.AuthToLocal[0] != "DEFAULT" || k.TokenRenewInterval != Duration(24*time.Hour) {
			t.Errorf("%q: got %+v", section, k)
		}
	}
}

func TestMistakesInAKerberosDoor(t *testing.T) {
	const door = doorKeytab + doorCatalog
	for text, want := range map[string]string{
		doorCatalog: ":7: catalogs.h.thrift_kerberos: needs the key",
		"kerberos: {ticket_cache: /x}\n" + doorCatalog:                      "needs the key",
		strings.Replace(door, "thrift_listen", "user", 1):                   "no effect without thrift_listen",
		"state: postgres://db/x\n" + door:                                   "needs secret_key",
		"catalogs: {n: {type: native, thrift_kerberos: {}}}":                "only to a catalog of type hms",
		door + "{principal: a b}":                                           "want a principal",
		door + "{protection: auth-conf}":                                    "want authentication or integrity or privacy",
		door + "{protection: []}":                                           "protection: is required",
		door + "{auth_to_local: []}":                                        "needs a rule",
		door + "{auth_to_local: [DEFAULT, 'RULE:[1:$2]']}":                  "no component $2",
		door + "{proxy_users: {hue: {}}}":                                   "hue.users: is required",
		door + "{proxy_users: {hue@HOME: {users: alice}}}":                  "want users' names",
		door + "{proxy_users: {hue: {users: '*', networks: hue.internal}}}": "hue.networks[0]",
		door + "{token_max_lifetime: 0s}":                                   "at least 1s",
	} {
		if _, err := Parse("gate.yaml", []byte(text), Flags{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
}
