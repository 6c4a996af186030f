package config

import (
	"strings"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/names"
)

const oneMetastore = "catalogs:\n  h:\n    type: hms\n    location: /x\n    uri: thrift://a:1\n    "

func TestTheRuleFollowsTheTypeOfCatalog(t *testing.T) {
	c := mustParse(t, `
default_catalog: n
catalogs:
  n: &naming
    type: native
    read_only: true
    include_databases: [sales, "ml_*", 2024]
    exclude_databases: ml_private
    include_tables: [sales.orders]
    name_case: insensitive
    rename: {sales: shop, sales.orders: shop.purchases, 2024: last_year, '"ml_a.b"': ab}
  h: {<<: *naming, type: hms, location: /x, uri: "thrift://a:1"}
`, Flags{})
	for name, folds := range map[string]bool{"n": false, "h": true} {
		rule, err := c.Catalogs[name].Rule()
		if err != nil {
			t.Fatal(err)
		}
		databases, err := rule.Namespaces(nil).Listing([]string{"2024", "hr", "ml_a.b", "ml_private", "sales"})
		if got := strings.Join(databases, " "); err != nil || got != "ab last_year shop" {
			t.Errorf("%s shows %s, %v", name, got, err)
		}
		if got := rule.SourceTable("sales", "Purchases"); got != (names.Origin{Name: "orders", Visible: true}) {
			t.Errorf("%s: purchases leads to %+v", name, got)
		}
		if rule.NeedsListing() == folds || !c.Catalogs[name].ReadOnly {
			t.Errorf("%s needs listings: %t, and is read-only: %t", name, rule.NeedsListing(), c.Catalogs[name].ReadOnly)
		}
	}
}

func TestConsistency(t *testing.T) {
	for text, want := range map[string]Consistency{
		"": {}, "strict": {}, "off": {Off: true}, `"off"`: {Off: true}, "false": {Off: true}, "2s": {Within: Duration(2 * time.Second)},
	} {
		got := mustParse(t, oneMetastore+"consistency: "+text, Flags{}).Catalogs["h"].Consistency
		var again Consistency
		if err := again.UnmarshalText([]byte(got.String())); got != want || again != want || err != nil {
			t.Errorf("%s is %#v, and printed it is %s, %v", text, got, got, err)
		}
	}
}

func TestListenersMayShareOnlyWhatCanBeShared(t *testing.T) {
	const other = "\n  i: {type: hms, location: /x, uri: 'thrift://a:1', thrift_listen: '127.0.0.1:%'}"
	for _, tc := range []struct{ first, otherPort, want string }{
		{"127.0.0.1:0", "0", ""},
		{"127.0.0.2:9084", "9084", ""},
		{"127.0.0.1:9084", "9084", ":7: catalogs.i.thrift_listen: 127.0.0.1:9084 is taken by catalogs.h.thrift_listen"},
		{"0.0.0.0:9084", "9084", "is taken by catalogs.h.thrift_listen"},
		{"':8181'", "0", ":6: catalogs.h.thrift_listen: :8181 is taken by listen"},
		{"9084", "0", "thrift_listen: want HOST:PORT"},
		{"thrift://a:9084", "0", "thrift_listen: want HOST:PORT"},
	} {
		text := oneMetastore + "thrift_listen: " + tc.first + strings.Replace(other, "%", tc.otherPort, 1)
		_, err := Parse("gate.yaml", []byte(text), Flags{})
		if (err == nil) != (tc.want == "") || err != nil && !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%+v: got %v", tc, err)
		}
	}
}

func TestMistakesInNamesAndCaching(t *testing.T) {
	for text, want := range map[string]string{
		oneMetastore + "include_tables:\n      - a.t\n      - t":    ":8: catalogs.h.include_tables[1]: want DATABASE.TABLE",
		oneMetastore + "rename:\n      a: b\n      a.t: c.t":        ":8: catalogs.h.rename.a.t: a table stays in its database",
		oneMetastore + "rename: {a: }":                              `:6: catalogs.h.rename.a: "" is not a name`,
		oneMetastore + "include_databases: a, b":                    `:6: catalogs.h.include_databases[0]: "a, b" is not a pattern`,
		oneMetastore + "include_databases: []":                      ":6: catalogs.h.include_databases: is empty",
		oneMetastore + "name_case: upper":                           `:6: catalogs.h.name_case: want preserve or lower or insensitive, got "upper"`,
		oneMetastore + "consistency: 0s":                            ":6: catalogs.h.consistency: want strict, off or a duration",
		oneMetastore + "verify_sample: 5":                           ":6: catalogs.h.verify_sample: want a share from 0 to 1",
		"catalogs: {n: {type: native, consistency: off}}":           "catalogs.n.consistency: applies only to a catalog of type hms",
		"catalogs: {n: {type: native, thrift_listen: 'host:9084'}}": "catalogs.n.thrift_listen: applies only",
		"cache: {unannounced_ttl: 0s}":                              ":1: cache.unannounced_ttl: must be more than 0",
	} {
		if _, err := Parse("gate.yaml", []byte(text), Flags{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
}
