package config

import (
	"strings"
	"testing"
)

func TestATicketCacheMayBeWrittenAsInKRB5CCNAME(t *testing.T) {
	if k := mustParse(t, "kerberos: {ticket_cache: 'FILE:/tmp/tickets'}", Flags{}).Kerberos; k.TicketCache != "/tmp/tickets" {
		t.Errorf("got %+v", k)
	}
}

func TestMistakesInKerberos(t *testing.T) {
	const login = "kerberos: {principal: gate/_HOST@R, keytab: k}\n"
	const metastore = "catalogs: {h: {type: hms, uri: 'thrift://h:1', location: /w, "
	for text, want := range map[string]string{
		"kerberos: {principal: gate}":                                    "needs principal and keytab",
		"kerberos: {keytab: k}":                                          "kerberos.principal: want a principal",
		"kerberos: {keytab: k, ticket_cache: c}":                         "cannot stand beside",
		"kerberos: {ticket_cache: 'KEYRING:persistent:1'}":               "not of type KEYRING",
		metastore + "service_principal: hive}}":                          "needs a kerberos section",
		login + metastore + "impersonate: true}}":                        "needs service_principal",
		login + metastore + "service_principal: a/b/c}}":                 "want a principal",
		login + metastore + "service_principal: a, transport: framed}}":  "cannot be framed",
		login + metastore + "service_principal: a, user: b}}":            "h.user: has no effect",
		login + "catalogs: {n: {type: native, service_principal: hive}}": "only to a catalog of type hms",
	} {
		if _, err := Parse("gate.yaml", []byte(text), Flags{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
}
