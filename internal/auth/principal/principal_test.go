package principal_test

import (
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/auth/principal"
)

func TestTheFirstRuleThatAppliesNamesTheUser(t *testing.T) {
	rules, err := principal.ParseRules(`
		RULE:[2:$1@$0]((nn|dn)@HOME)s/.*/hdfs/
		RULE:[1:$1@$0](.*@CORP)s/@.*///L RULE:[2:$2.$1@$0](.*@CORP)s/^(\w+)\.(\w+)@.*/$2_$1/
		RULE:[1:$1@$0](.*@ONCE)s/[.@]/-/
		RULE:[1:$1@$0](.*@ALL)s/[.@]/-/g
		RULE:[1:$1@$0](.*@KEPT)
		DEFAULT`)
	if err != nil {
		t.Fatal(err)
	}
	users := principal.Users{Rules: rules, DefaultRealm: "HOME", Reserved: func(name string) bool { return name == "etl" }}
	for name, want := range map[string]string{
		"alice": "alice", "alice@HOME": "alice", "hive/host@HOME": "hive", "dn/host@HOME": "hdfs", "xdn/host@HOME": "xdn",
		"Bob@CORP": "bob", "svc/host@CORP": "svc_host", "bob@ONCE": "bob-ONCE", "a.b@ALL": "a-b-ALL",
	} {
		if got, err := users.Of(name); got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
	for name, want := range map[string]string{
		"alice@AWAY": "no rule", "alice@home": "no rule", "bob@CORP.EVIL": "no rule", "alice@HOME@AWAY": "no rule", "a/b/c@HOME": "no rule", "alice@": "no rule",
		"a.b@ONCE": "no /, @", "bob@KEPT": "no /, @", "a b@HOME": "no /, @", "a\x00@HOME": "no /, @", "a\xff": "no /, @", "": "no /, @", "a/b": "no /, @",
		"etl@HOME": "pass for", "ETL@CORP": "pass for", "etl": "pass for",
	} {
		if got, err := users.Of(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestMistakesInRules(t *testing.T) {
	for text, want := range map[string]string{
		"default": "want DEFAULT", "DEFAULTS": "want DEFAULT", "RULE:[3:$1]": "want DEFAULT", "RULE:[1:$1]s/a/": "want DEFAULT",
		"RULE:[1:$2]": "no component $2", "RULE:[1:$99999999999999999999]": "no component",
		"RULE:[1:$1](a)|(b)": "unexpected )", "RULE:[1:$1]s/[//": "missing closing ]",
	} {
		if _, err := principal.ParseRules(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
