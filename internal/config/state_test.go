package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestStateIsASecretURL(t *testing.T) {
	t.Setenv("DB_PASSWORD", "hunter2")
	for _, scheme := range []string{"postgres", "postgresql"} {
		c := mustParse(t, "state: "+scheme+"://u:${DB_PASSWORD}@a:1,b:2/db?sslmode=require", Flags{Location: "/shared"})
		if url, err := c.State.Reveal(); url != scheme+"://u:hunter2@a:1,b:2/db?sslmode=require" || err != nil {
			t.Errorf("got %q, %v", url, err)
		}
		if printed := fmt.Sprintf("%+v", c); strings.Contains(printed, "hunter2") {
			t.Errorf("the password shows in %s", printed)
		}
	}
}

func TestAStateWithNoValueIsSQLiteAndIsNoted(t *testing.T) {
	for text, want := range map[string]bool{"state:": true, "state: ~": true, "state: # postgres://db\ndata: d": true, "data: d": false} {
		if c := mustParse(t, text, Flags{}); c.State != nil || c.StateIsBlank != want {
			t.Errorf("%q gives the state %v, and blank is %v", text, c.State, c.StateIsBlank)
		}
	}
}

func TestMistakesInStateNeverQuoteIt(t *testing.T) {
	t.Setenv("NOTHING", "")
	const valid = "state: postgres://u:hunter2@db/lakegate\n"
	for text, want := range map[string]string{
		"state: mysql://u:hunter2@db/lakegate":        ":1: state: want postgres://",
		"state: host=db password=hunter2":             ":1: state: want postgres://",
		"state: ''":                                   ":1: state: want postgres://",
		"state: ${NOTHING}":                           ":1: state: ${NOTHING} is empty",
		"state: postgres://u:p@hunter2@db/lakegate":   "write @ as %40",
		"state: postgres://u:123/hunter2@db/lakegate": "write @ as %40",
		"state: postgres://db?password=hunter2@x":     "write @ as %40",
		valid: "--location: is required when state is in PostgreSQL",
		valid + "catalogs:\n  lake: {type: native}": ":3: catalogs.lake.location: is required when state is in PostgreSQL",
	} {
		_, err := Parse("gate.yaml", []byte(text), Flags{})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q:\n got %v\nwant %s, and no password", text, err, want)
		}
	}
}
