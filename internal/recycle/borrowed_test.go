package recycle_test

import (
	"testing"

	"github.com/lakegate/lakegate/internal/recycle/reach/reachtest"
)

func TestAFlawedBorrowerKeepsWhatItCanStillRead(t *testing.T) {
	for name, spoil := range map[string]func(*fixture){
		"a miscounted summary": func(f *fixture) {
			miscounted := reachtest.Snapshot{Summary: map[string]string{"total-data-files": "9"}}
			f.ok(f.commit("borrower", f.prepare("borrower", miscounted, "borrower/data/more")))
		},
		"a damaged list": func(f *fixture) {
			table, _ := f.load("borrower")
			f.put(table.Snapshots()[0].ManifestList)
		},
	} {
		t.Run(name, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				f.replaced()
				f.create("borrower", "borrower", "gc.enabled", "false")
				f.write("borrower", "borrower/data/own")
				f.write("borrower", "=t/data/a")
				spoil(f)
				f.equal("expired snapshots", len(f.expire("t").Snapshots), 1)
				f.have(true, "t/data/a")
			})
		})
	}
}
