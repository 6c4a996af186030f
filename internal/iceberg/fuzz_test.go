package iceberg_test

import (
	"bytes"
	"testing"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
)

// checkTable wants a refusal of a fitting kind, or a table that reads back as
// it was written.
func checkTable(t tester, table *iceberg.Table, err error) {
	t.Helper()
	if err != nil {
		checkRefusal(t, err)
		return
	}
	for _, data := range [][]byte{table.JSON(), table.ReferencedJSON()} {
		if again := parse(t, string(data)); !bytes.Equal(again.JSON(), data) {
			t.Errorf("wrote %s\nread  %s", data, again.JSON())
		}
	}
	table.CurrentSnapshot()
}

func checkView(t tester, view *iceberg.View, err error) {
	t.Helper()
	if err != nil {
		checkRefusal(t, err)
	} else if again := parseView(t, string(view.JSON())); !bytes.Equal(again.JSON(), view.JSON()) {
		t.Errorf("wrote %s\nread  %s", view.JSON(), again.JSON())
	}
}

func checkRefusal(t tester, err error) {
	t.Helper()
	if kind := errs.KindOf(err); kind != errs.Invalid && kind != errs.Conflict {
		t.Errorf("got %s error %v", kind, err)
	}
}

func FuzzParseTable(f *testing.F) {
	for _, seed := range []string{tableV1, tableV3, string(icebergtest.TableJSON(location, 3, 2))} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data string) {
		table, err := iceberg.ParseTable([]byte(data))
		checkTable(t, table, err)
		if err == nil {
			table, err = tryCommit(table, updates(newSpec(1, "b", "bucket[2]"), newSchema(idColumn+","+tsColumn), remove(1)))
			checkTable(t, table, err)
		}
	})
}

func FuzzParseView(f *testing.F) {
	f.Add(someView)
	f.Fuzz(func(t *testing.T, data string) {
		view, err := iceberg.ParseView([]byte(data))
		checkView(t, view, err)
		if err == nil {
			view, err = tryCommitView(view, updates(addSchema, keepTwo, replaceWith(version(-1, "q", "spark"))))
			checkView(t, view, err)
		}
	})
}

func FuzzTableChange(f *testing.F) {
	f.Add(stagedCreate)
	f.Add(icebergtest.AppendJSON(2, 3, 3, 1))
	for _, c := range acceptedUpdates {
		f.Add(c.body)
	}
	for update := range refusedUpdates {
		f.Add(updates(update))
	}
	bases := []*iceberg.Table{nil, parse(f, tableV1), parse(f, string(icebergtest.TableJSON(location, 3, 2))), parse(f, tableV3)}
	f.Fuzz(func(t *testing.T, body string) {
		for _, base := range bases {
			table, err := tryCommit(base, body)
			checkTable(t, table, err)
		}
	})
}

func FuzzViewChange(f *testing.F) {
	f.Add(updates(addSchema, keepTwo, replaceWith(version(-1, "q", "spark", "trino"))))
	f.Add(`{"requirements":[{"type":"assert-view-uuid","uuid":"` + someUUID + `"}],"updates":[{"action":"set-location","location":"l"}]}`)
	base := parseView(f, someView)
	f.Fuzz(func(t *testing.T, body string) {
		view, err := tryCommitView(base, body)
		checkView(t, view, err)
	})
}

func FuzzTableDefinition(f *testing.F) {
	f.Add(oneColumn(1))
	f.Add(`{"properties":{"format-version":"3"},"schema":` + member([]byte(tableV3), "schemas/1") +
		`,"partition-spec":` + member([]byte(tableV3), "partition-specs/1") + `,"write-order":` + member([]byte(tableV3), "sort-orders/0") + `}`)
	f.Fuzz(func(t *testing.T, definition string) {
		table, err := tryCreate(definition)
		checkTable(t, table, err)
	})
}
