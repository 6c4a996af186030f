package commit_test

import (
	"os"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
)

func TestAFileIsReadOnceUnlessTheCacheIsOff(t *testing.T) {
	for cacheSize, want := range map[int64]int{1 << 20: 1, 0: 4} {
		g := newGatewayOf(t, recording, cacheSize)
		g.load()
		g.load()
		must(t, g.commit(setProperties(`"k": "v"`)))
		g.load()
		if reads := g.faults.Attempts(objstore.OpGet); reads != want {
			t.Errorf("a cache of %d bytes made %d reads, want %d", cacheSize, reads, want)
		}
	}
}

func TestATableRecreatedAtTheSamePathIsANewTable(t *testing.T) {
	g := newGateway(t)
	old, err := g.LoadTable(t.Context(), id("t"), catalog.AllSnapshots)
	must(t, err)
	_, rest, _ := strings.Cut(string(old.Metadata), `"table-uuid":"`)
	oldUUID := rest[:36]

	rival := g.rival()
	must(t, rival.Drop(t.Context(), catalog.Table, id("t")))
	must(t, os.WriteFile(g.metadataFiles()[0], icebergtest.TableJSON("file://"+g.dir+"/new", 7, 1), 0o600))
	want, err := rival.Register(t.Context(), catalog.Table, id("t"), old.MetadataLocation, false)
	must(t, err)

	got, err := g.LoadTable(t.Context(), id("t"), catalog.AllSnapshots)
	must(t, err)
	if string(got.Metadata) != string(want.Metadata) || got.ETag == old.ETag {
		t.Errorf("got %s under the ETag %s; the dropped table's was %s", got.Metadata, got.ETag, old.ETag)
	}
	wantKind(t, g.commit(`{"requirements": [{"type": "assert-table-uuid", "uuid": "`+oldUUID+`"}], "updates": []}`), errs.Conflict)
}

func TestAnUnreadableFileIsNeitherAMissingTableNorCached(t *testing.T) {
	g := newGateway(t)
	file := g.metadataFiles()[0]
	content, err := os.ReadFile(file)
	must(t, err)
	load := func() error {
		_, err := g.LoadTable(t.Context(), id("t"), catalog.AllSnapshots)
		return err
	}

	down := g.faults.Inject(&drivertest.Fault{Op: objstore.OpGet, Times: 1, Err: errs.Unavailable.Errorf("down")})
	wantKind(t, load(), errs.Unavailable)
	must(t, os.WriteFile(file, content[:20], 0o600))
	wantKind(t, load(), errs.Corrupt)
	must(t, os.Remove(file))
	wantKind(t, load(), errs.NotFound)
	must(t, os.WriteFile(file, content, 0o600))
	if err := load(); err != nil || down.Fired() != 1 {
		t.Errorf("got %v once the file was back, after %d faults", err, down.Fired())
	}
}

func TestAFileThatLaterCommitsDeletedIsNotMissing(t *testing.T) {
	g := newGatewayOf(t, recording, 0)
	must(t, g.commit(setProperties(`"write.metadata.previous-versions-max": "1", "write.metadata.delete-after-commit.enabled": "true"`)))
	for name, use := range map[string]func(){"load": func() { g.load() }, "commit": func() { must(t, g.commit(setProperties(`"k": "ours"`))) }} {
		overtaken := g.faults.Inject(&drivertest.Fault{Op: objstore.OpGet, Times: 1, Do: func(objstore.Request) {
			must(t, g.rival().commit(setProperties(`"`+name+`": "1"`)))
			must(t, g.rival().commit(setProperties(`"`+name+`": "2"`)))
		}})
		if use(); overtaken.Fired() != 1 {
			t.Errorf("the %s was overtaken %d times", name, overtaken.Fired())
		}
	}
}
