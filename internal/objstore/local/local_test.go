package local_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
	"github.com/lakegate/lakegate/internal/objstore/local"
	"github.com/lakegate/lakegate/internal/objstore/transport"
)

func TestConformance(t *testing.T) {
	drivertest.Run(t, drivertest.Harness{Open: func(t *testing.T, _ transport.Options) (string, objstore.Driver) {
		return "file://" + t.TempDir() + "/not/made/yet", local.New()
	}})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantKind(t *testing.T, what string, err error, want errs.Kind) {
	t.Helper()
	if !errs.Is(err, want) {
		t.Errorf("%s: got %v (%s), want kind %s", what, err, errs.KindOf(err), want)
	}
}

func errorOf[T any](_ T, err error) error { return err }

// lake returns a client that is confined to a folder which does not exist yet.
func lake(t testing.TB, driver *local.Driver) (client *objstore.Client, dir string) {
	t.Helper()
	dir = filepath.Join(t.TempDir(), "lake")
	client, err := drivertest.Client(t, "file:///", driver).Confine(dir)
	must(t, err)
	return client, dir
}

func wantNames(t *testing.T, dir string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s holds %q, want %q", dir, got, want)
	}
}

func TestLinksLeadNowhereOutside(t *testing.T) {
	ctx := t.Context()
	client, dir := lake(t, local.New())
	outside := filepath.Join(dir, "..", "outside")
	must(t, client.Create(ctx, dir+"/t/inside", []byte("in")))
	must(t, os.Mkdir(outside, 0o700))
	must(t, os.WriteFile(outside+"/file", []byte("out"), 0o600))
	for link, to := range map[string]string{"relative": "../../outside", "absolute": outside, "file": "../../outside/file", "near": "inside"} {
		must(t, os.Symlink(to, dir+"/t/"+link))
	}
	for _, way := range []string{dir + "/t/relative", dir + "/t/absolute", dir + "/../outside"} {
		for what, err := range map[string]error{
			"Get":        errorOf(client.Get(ctx, way+"/file", 10)),
			"Exists":     errorOf(client.Exists(ctx, way+"/file")),
			"Create":     client.Create(ctx, way+"/a/new", nil),
			"Put":        client.Put(ctx, way+"/file", nil),
			"MakeFolder": client.MakeFolder(ctx, way+"/new"),
			"Delete":     client.Delete(ctx, way+"/file"),
			"DeleteAll":  errorOf(client.DeleteAll(ctx, way, objstore.DeleteAllOptions{})),
		} {
			wantKind(t, what+" by "+way, err, errs.Forbidden)
		}
	}
	wantKind(t, "Get of a link", errorOf(client.Get(ctx, dir+"/t/file", 10)), errs.Forbidden)
	narrower, err := client.Confine(dir + "/t/relative")
	must(t, err)
	wantKind(t, "Get, confined to a link", errorOf(narrower.Get(ctx, dir+"/t/relative/file", 10)), errs.Forbidden)
	must(t, errorOf(client.Get(ctx, dir+"/t/near", 10)))
	must(t, errorOf(drivertest.LocalClient(t).Get(ctx, dir+"/t/absolute/file", 10)))

	for entry, err := range client.List(ctx, dir) {
		if err != nil || entry.Link == strings.HasSuffix(entry.Key, "/inside") {
			t.Errorf("listed %+v, %v", entry, err)
		}
	}
	must(t, errorOf(client.DeleteAll(ctx, dir, objstore.DeleteAllOptions{})))
	wantNames(t, dir)
	wantNames(t, outside, "file")
}

func TestWhatIsNoFile(t *testing.T) {
	ctx := t.Context()
	client, dir := lake(t, local.New())
	must(t, client.Create(ctx, dir+"/folder/file", nil))
	must(t, syscall.Mkfifo(dir+"/fifo", 0o600))
	must(t, os.Symlink("loop", dir+"/loop"))
	for _, name := range []string{"", "/", "/folder", "/fifo", "/loop", "/" + strings.Repeat("x", 300)} {
		wantKind(t, "Get "+name, errorOf(client.Get(ctx, dir+name, 10)), errs.Invalid)
	}
	wantKind(t, "Get of a device", errorOf(drivertest.LocalClient(t).Get(ctx, os.DevNull, 10)), errs.Invalid)
	for _, name := range []string{"/", "/new/", "/folder/file/below", "/fifo/below", "/" + strings.Repeat("x", 300)} {
		wantKind(t, "Create "+name, client.Create(ctx, dir+name, nil), errs.Invalid)
	}
	wantKind(t, "Put over a folder", client.Put(ctx, dir+"/folder", nil), errs.Invalid)
	wantKind(t, "Put over a pipe", client.Put(ctx, dir+"/fifo", nil), errs.Invalid)
	wantKind(t, "MakeFolder over a file", client.MakeFolder(ctx, dir+"/folder/file"), errs.Invalid)
	wantKind(t, "Delete of a full folder", client.Delete(ctx, dir+"/folder"), errs.NotEmpty)
	must(t, errorOf(client.DeleteAll(ctx, dir+"/fifo", objstore.DeleteAllOptions{})))
	wantNames(t, dir, "fifo", "folder", "loop")
}

func TestFolderMayBeRemovedAndMadeAgain(t *testing.T) {
	client, dir := lake(t, local.New())
	for range 2 {
		wantKind(t, "Get", errorOf(client.Get(t.Context(), dir+"/a", 1)), errs.NotFound)
		must(t, client.Create(t.Context(), dir+"/a", nil))
		must(t, os.RemoveAll(dir))
	}
}

func TestWritesSyncWhatTheyChangeAndNoMore(t *testing.T) {
	ctx, driver := t.Context(), local.New()
	client, dir := lake(t, driver)
	var synced []string
	driver.InterceptSyncs(func(file *os.File) error {
		name, err := filepath.Rel(dir, file.Name())
		name, _, _ = strings.Cut(name, "-") // a draft's random part
		synced = append(synced, name)
		return err
	})
	check := func(err error, want ...string) {
		t.Helper()
		if err != nil || !slices.Equal(synced, want) {
			t.Errorf("synced %q, %v; want %q", synced, err, want)
		}
		synced = nil
	}
	check(client.Create(ctx, dir+"/t/m/1", nil), "t/m/1", "t/m", "t", ".", "..")
	check(client.Create(ctx, dir+"/t/m/2", nil), "t/m/2", "t/m")
	check(client.Put(ctx, dir+"/t/m/2", nil), "t/m/.upload", "t/m")
	check(client.MakeFolder(ctx, dir+"/t/d/e"), "t/d", "t")
	check(client.MakeFolder(ctx, dir+"/t/d/e"))
}

func TestFailedCreateLeavesNoFileAndNoUnsyncedFolder(t *testing.T) {
	for failAt := 1; failAt <= 4; failAt++ {
		driver := local.New()
		client, dir := lake(t, driver)
		calls, synced := 0, map[string]bool{}
		driver.InterceptSyncs(func(file *os.File) error {
			if calls++; calls == failAt {
				return syscall.ENOSPC
			}
			synced[filepath.Clean(file.Name())] = true
			return nil
		})
		wantKind(t, "Create", client.Create(t.Context(), dir+"/t/a", []byte("data")), errs.Unavailable)
		wantNames(t, dir+"/t")
		// This writer finds the folders made, but must not take them for durable.
		must(t, client.Create(t.Context(), dir+"/t/a", []byte("data")))
		if !synced[dir] || !synced[filepath.Dir(dir)] {
			t.Errorf("after sync %d failed, only %v were synced", failAt, synced)
		}
	}
}

func TestListingResumesWithoutItsCursor(t *testing.T) {
	client, dir := lake(t, local.New())
	for _, name := range []string{"a/1", "a/b/2", "a/b/3", "a-1", "a.1", "a0", "c/d/4"} {
		must(t, client.Create(t.Context(), dir+"/"+name, nil))
	}
	for shallow, want := range map[bool]string{
		false: "a-1 a.1 a/ a/1 a/b/ a/b/2 a/b/3 a0 c/ c/d/ c/d/4",
		true:  "a-1 a.1 a/ a0 c/",
	} {
		for limit := 1; limit <= 4; limit++ {
			var got []string
			for query := (objstore.ListQuery{Prefix: dir[1:] + "/", Shallow: shallow, Limit: limit}); len(got) < 20; {
				page, err := local.New().Under(query.Prefix).List(t.Context(), query)
				must(t, err)
				for _, object := range page.Objects {
					got = append(got, strings.TrimPrefix(object.Key, query.Prefix))
				}
				if query.Token = page.Next; query.Token == "" {
					break
				}
			}
			if strings.Join(got, " ") != want {
				t.Errorf("in pages of %d: got %q, want %q", limit, got, want)
			}
		}
	}
}

func TestDeleteAllRemovesFolders(t *testing.T) {
	client, dir := lake(t, local.New())
	must(t, client.MakeFolder(t.Context(), dir+"/t/empty/nested"))
	must(t, client.Create(t.Context(), dir+"/t/data/a", nil))
	must(t, client.Create(t.Context(), dir+"/t2/a", nil))
	must(t, errorOf(client.DeleteAll(t.Context(), dir+"/t", objstore.DeleteAllOptions{})))
	wantNames(t, dir, "t2")
}

func BenchmarkCreate(b *testing.B) {
	client, dir := lake(b, local.New())
	data := make([]byte, 16<<10)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		must(b, client.Create(b.Context(), fmt.Sprintf("%s/sales/orders/metadata/%d.json", dir, i), data))
	}
}

func TestListNamesStillTellsLinks(t *testing.T) {
	client, dir := lake(t, local.New())
	must(t, client.Create(t.Context(), dir+"/a/file", []byte("x")))
	must(t, os.Symlink("a", dir+"/link"))
	var got []string
	for entry, err := range client.ListNames(t.Context(), dir) {
		must(t, err)
		got = append(got, fmt.Sprint(strings.TrimPrefix(entry.Location, dir), " ", entry.Link, entry.Size < 0, entry.Modified.IsZero()))
	}
	if want := "/a/file false true true, /link true false false"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
