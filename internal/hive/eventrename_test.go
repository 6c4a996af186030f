package hive_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/eventtest"
	"github.com/lakegate/lakegate/internal/hive/wire"
)

var (
	plainTable  = hive.TableName{Database: "sales", Table: "orders"}
	legacyTable = hive.TableName{Database: "legacy_dw", Table: "legacy_facts"}
	shownTable  = hive.TableName{Database: "dw", Table: "facts"}
	secretTable = hive.TableName{Database: "sales", Table: "secret_pay"}
	inSecretDB  = hive.TableName{Database: "secret_db", Table: "ledger"}
)

// sight hides the names that start with secret, and takes legacy_ off the others.
func sight(n hive.TableName) (hive.TableName, bool) {
	if n = n.Normal(); strings.HasPrefix(n.Database, "secret") || strings.HasPrefix(n.Table, "secret") {
		return hive.TableName{}, false
	}
	return hive.TableName{Database: strings.TrimPrefix(n.Database, "legacy_"), Table: strings.TrimPrefix(n.Table, "legacy_")}, true
}

// eventsAbout returns one of each kind about n or its database.
func eventsAbout(v eventtest.Version, n hive.TableName) []hive.Event {
	one, two := []string{"1", "x"}, []string{"2", "y"}
	return []hive.Event{
		v.Database("CREATE_DATABASE", n.Database), v.Database("ALTER_DATABASE", n.Database), v.Database("DROP_DATABASE", n.Database),
		v.Function("CREATE_FUNCTION", n.Database, "f"), v.Function("DROP_FUNCTION", n.Database, "f"),
		v.Table("CREATE_TABLE", n), v.AlterTable(n, n), v.Table("DROP_TABLE", n), v.Table("RELOAD", n),
		v.Partitions("ADD_PARTITION", n, one, two), v.Partitions("DROP_PARTITION", n, one), v.Partitions("ALTER_PARTITIONS", n, one, two),
		v.AlterPartition(n, one, two), v.Insert(n, one), v.Insert(n, nil),
	}
}

func fieldOf(e hive.Event, id int16) string { return wire.Struct(e).Text(id) }

func bodyOf(t *testing.T, e hive.Event) (body eventtest.Object) {
	t.Helper()
	text, err := eventtest.Body(e)
	if err == nil {
		err = json.Unmarshal([]byte(text), &body, jsontext.AllowInvalidUTF8(true), json.WithUnmarshalers(keepNumbers))
	}
	if err != nil || body == nil {
		t.Fatalf("a client could not read the body %q: %v", text, err)
	}
	return body
}

// keepNumbers lets in those that are too large for a float.
var keepNumbers = json.UnmarshalFunc(func(text []byte, f *float64) error {
	_ = json.Unmarshal(text, f)
	return nil
})

var (
	locations   = regexp.MustCompile(eventtest.Warehouse + `[\w./]*`)
	sourceNames = regexp.MustCompile(`(?i)\w*(secret|legacy|ledger)\w*`)
)

// show renames e, and checks what holds for every event.
func show(t *testing.T, e hive.Event) hive.Event {
	t.Helper()
	shown := eventtest.Numbered(e, 7, 1).Renamed(sight)
	if shown.ID() != 7 || fieldOf(shown, eventtest.Format) != fieldOf(e, eventtest.Format) {
		t.Errorf("%s is shown with the id %d, as %s", fieldOf(e, eventtest.Type), shown.ID(), fieldOf(shown, eventtest.Format))
	}
	all := string(wire.Struct(shown).Without(eventtest.Message).Append(nil)) + eventtest.Text(bodyOf(t, shown))
	if left := sourceNames.FindString(locations.ReplaceAllString(all, "")); left != "" {
		t.Errorf("%s still names %s: %q", fieldOf(e, eventtest.Type), left, all)
	}
	return shown
}

func wantBlank(t *testing.T, e hive.Event) {
	t.Helper()
	shown := show(t, e)
	want := eventtest.Object{"server": "", "servicePrincipal": "", "db": "", "functionName": "", "timestamp": 1.0}
	envelope := fieldOf(shown, eventtest.Type) + fieldOf(shown, eventtest.Database) + fieldOf(shown, eventtest.Table)
	if diff := cmp.Diff(want, bodyOf(t, shown)); diff != "" || envelope != "DROP_FUNCTION" {
		t.Errorf("%s is shown as %s (-want +got):\n%s", fieldOf(e, eventtest.Type), envelope, diff)
	}
}

func onEachVersion(t *testing.T, test func(*testing.T, eventtest.Version)) {
	t.Helper()
	for _, v := range eventtest.Versions {
		t.Run(string(v), func(t *testing.T) { test(t, v) })
	}
}

func TestAnEventUnderUnchangedNamesSaysTheSame(t *testing.T) {
	onEachVersion(t, func(t *testing.T, v eventtest.Version) {
		for _, e := range append(eventsAbout(v, plainTable), v.Statistics(plainTable, nil)) {
			if diff := cmp.Diff(bodyOf(t, e), bodyOf(t, show(t, e))); diff != "" {
				t.Errorf("%s (-source +shown):\n%s", fieldOf(e, eventtest.Type), diff)
			}
		}
	})
}

func TestAnEventCarriesLocalNames(t *testing.T) {
	onEachVersion(t, func(t *testing.T, v eventtest.Version) {
		want := eventsAbout(v, shownTable)
		for i, e := range eventsAbout(v, hive.TableName{Database: "Legacy_DW", Table: "LEGACY_facts"}) {
			shown, kind := show(t, e), fieldOf(e, eventtest.Type)
			if diff := cmp.Diff(want[i].Change(), shown.Change()); diff != "" || fieldOf(shown, eventtest.Type) != kind {
				t.Errorf("%s is shown as %s (-want +got):\n%s", kind, fieldOf(shown, eventtest.Type), diff)
			}
			body := bodyOf(t, shown)
			for key, value := range bodyOf(t, want[i]) {
				if (body[key] == nil) != (value == nil) || (key == "db" || key == "table") && body[key] != value {
					t.Errorf("%s has %v under %s, want the like of %v", kind, body[key], key, value)
				}
			}
		}
	})
}

func TestAnEventAboutAHiddenObjectSaysNothing(t *testing.T) {
	onEachVersion(t, func(t *testing.T, v eventtest.Version) {
		for _, e := range append(eventsAbout(v, inSecretDB), v.Statistics(secretTable, nil), v.AlterTable(secretTable, inSecretDB)) {
			wantBlank(t, e)
		}
		for _, e := range eventsAbout(v, secretTable) {
			if fieldOf(e, eventtest.Table) != "" {
				wantBlank(t, e)
				wantBlank(t, eventtest.With(eventtest.With(e, eventtest.Table, ""), eventtest.Type, "CREATE_INDEX"))
			}
		}
		wantBlank(t, eventtest.With(v.Statistics(secretTable, nil), eventtest.Table, ""))
	})
}

func TestAnEventThatCannotBeRenamedSaysNothing(t *testing.T) {
	onEachVersion(t, func(t *testing.T, v eventtest.Version) {
		wantBlank(t, eventtest.With(v.Table("CREATE_TABLE", legacyTable), eventtest.Message, `{"db":"legacy_dw"`))
		wantBlank(t, eventtest.With(v.AlterTable(plainTable, plainTable), eventtest.Message, `{"table":"secret_pay"`))
		wantBlank(t, v.Statistics(legacyTable, nil))
		wantBlank(t, v.Event("VENDOR_EVENT", legacyTable, eventtest.Object{"of": legacyTable.Table}))
		wantBlank(t, v.Event("ADD_FOREIGNKEY", plainTable, eventtest.Object{"parent": secretTable.Table}))
	})
}

func TestAStructThatCannotBeReadIsLeftOut(t *testing.T) {
	e := eventtest.Hive3.Event("CREATE_TABLE", legacyTable, eventtest.Object{"tableObjJson": `{"1":{"str":"legacy_facts"`})
	if got := bodyOf(t, show(t, e))["tableObjJson"]; got != nil {
		t.Errorf("the table is shown as %v", got)
	}
}

func TestARenameAcrossTheFilterIsACreateOrADrop(t *testing.T) {
	onEachVersion(t, func(t *testing.T, v eventtest.Version) {
		for kind, e := range map[string]hive.Event{
			"CREATE_TABLE": v.AlterTable(secretTable, legacyTable),
			"DROP_TABLE":   v.AlterTable(legacyTable, inSecretDB),
		} {
			shown := show(t, e)
			if diff := cmp.Diff(changeTo(hive.TopicTables, shownTable), shown.Change()); diff != "" || fieldOf(shown, eventtest.Type) != kind {
				t.Errorf("got %s, want %s (-want +got):\n%s", fieldOf(shown, eventtest.Type), kind, diff)
			}
			body := bodyOf(t, shown)
			table, _ := body["tableObjJson"].(string)
			if body["db"] != "dw" || body["table"] != "facts" || !strings.Contains(table, `"1":{"str":"facts"}`) || !strings.Contains(table, `"2":{"str":"dw"}`) {
				t.Errorf("%s has the body %v", kind, body)
			}
		}
	})
}

func TestARenameInSightKeepsBothNames(t *testing.T) {
	onEachVersion(t, func(t *testing.T, v eventtest.Version) {
		got := show(t, v.AlterTable(legacyTable, plainTable)).Change()
		if diff := cmp.Diff(changeTo(hive.TopicTable, plainTable, shownTable), got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	})
}

func TestATransactionKeepsItsIDButNotWhatItWrote(t *testing.T) {
	onEachVersion(t, func(t *testing.T, v eventtest.Version) {
		shown := show(t, eventtest.With(v.CommitTransaction(42, secretTable), eventtest.Database, inSecretDB.Database))
		if kind, id := fieldOf(shown, eventtest.Type), bodyOf(t, shown)["txnid"]; kind != "COMMIT_TXN" || id != 42.0 {
			t.Errorf("got %s of transaction %v", kind, id)
		}
	})
}
