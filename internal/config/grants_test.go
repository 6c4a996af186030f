package config

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/auth"
)

// beforeGrant ends where a grant starts, on line 5.
const beforeGrant = `catalogs: {lake: {type: native}, hive: {type: hms, location: /x, uri: "thrift://a:1"}}
auth:
  clients: {etl: {secret: x}}
  grants:
    - `

func TestGrants(t *testing.T) {
	c := mustParse(t, beforeGrant+`{to: etl, allow: write, on: lake.sales}
    - {to: "group:analysts", allow: read, on: "*"}
    - {to: anonymous, allow: admin, on: 'lake."a.b"."*"'}
`, Flags{})
	want := []Grant{
		{"etl", auth.Write, Target{"lake", "sales"}}, {"group:analysts", auth.Read, Target{}}, {"anonymous", auth.Admin, Target{"lake", "a.b", "*"}},
	}
	if d := cmp.Diff(want, c.Auth.Grants); d != "" {
		t.Error(d)
	}
}

func TestMistakesInGrantsHaveTheirLines(t *testing.T) {
	for grant, want := range map[string]string{
		`{to: etl, allow: all, on: lake}`:             `5: auth.grants[0].allow: want read, write or admin, got "all"`,
		`{to: etl, allow: nothing, on: lake}`:         `5: auth.grants[0].allow: want read`,
		`{to: etl, on: lake}`:                         `5: auth.grants[0].allow: is required`,
		`{to: etl, allow: read}`:                      `5: auth.grants[0].on: is required`,
		`{to: etl, allow: read, on: null}`:            `5: auth.grants[0].on: is required`,
		`{to: etl, allow: read, on: ""}`:              `5: auth.grants[0].on: "" is not a name`,
		`{to: etl, allow: read, on: [lake]}`:          `5: auth.grants[0].on: want a single value`,
		`{to: etl, allow: read, on: "lake.*"}`:        `5: auth.grants[0].on: "lake.*": there are no patterns`,
		`{to: etl, allow: read, on: hive.a.b.c}`:      `5: auth.grants[0].on: a name in hive has at most three parts`,
		"to: etl\n      allow: read\n      on: sales": `7: auth.grants[0].on: no catalog is called "sales": a name starts with one of hive, lake`,
		`{allow: read, on: lake}`:                     `5: auth.grants[0].to: want a caller's name`,
		`{to: "*", allow: read, on: lake}`:            `5: auth.grants[0].to: want a caller's name`,
		`{to: "group: a", allow: read, on: lake}`:     `5: auth.grants[0].to: want a caller's name`,
		"{to: etl, allow: read, on: lake}\naudit: {}": `6: audit.path: is required`,
	} {
		if _, err := Parse("gate.yaml", []byte(beforeGrant+grant), Flags{}); err == nil || !strings.Contains(err.Error(), "gate.yaml:"+want) {
			t.Errorf("%s: got %v, want %s", grant, err, want)
		}
	}
}
