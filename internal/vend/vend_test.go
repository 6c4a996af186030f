package vend_test

import (
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/vend"
)

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if d := cmp.Diff(want, got); d != "" {
		t.Errorf("%s (-want +got):\n%s", what, d)
	}
}

func TestScope(t *testing.T) {
	for name, c := range map[string]struct {
		location, data   string
		scopes, prefixes []string
	}{
		"a location":            {"s3a://b/lake/t", "", []string{"write lake/t/"}, []string{"s3a://b/lake/t/"}},
		"data inside it":        {"s3://b/lake/t", "s3://b/lake/t/data", []string{"write lake/t/"}, []string{"s3://b/lake/t/"}},
		"data above it":         {"s3://b/lake/d/t", "s3://b/lake/d", []string{"write lake/d/"}, []string{"s3://b/lake/d/"}},
		"data beside it":        {"s3://b/lake/t", "s3://b/lake/t2/", []string{"write lake/t/ lake/t2/"}, []string{"s3://b/lake/"}},
		"another spelling":      {"s3://b/lake/t", "s3a://b/lake/d", []string{"write lake/t/ lake/d/"}, []string{"s3"}},
		"another bucket":        {"s3://b/lake/t", "s3://second/lake/d", []string{"write lake/t/", "write lake/d/"}, []string{"s3://b/lake/t/", "s3://second/lake/d/"}},
		"two directories":       {azure + "lake/t", azure + "lake/d", []string{"write lake/t/", "write lake/d/"}, []string{azure + "lake/t/", azure + "lake/d/"}},
		"data outside":          {"s3://b/lake/t", "s3://b/lake2/d", []string{"write lake/t/"}, []string{"s3://b/lake/t/"}},
		"data at the root":      {"s3://b/lake/t", "s3://b/lake", []string{"write lake/t/"}, []string{"s3://b/lake/t/"}},
		"the catalog's root":    {location: "s3://b/lake"},
		"the bucket's root":     {location: "s3://b"},
		"over another catalog":  {location: "s3://b/lake/guests"},
		"a way up":              {location: "s3://b/lake/t/.."},
		"an alias of the root":  {location: "s3://b/lake/."},
		"an empty part":         {"s3://b/lake/t", "s3://b/lake//", []string{"write lake/t/"}, []string{"s3://b/lake/t/"}},
		"a backslash":           {location: azure + `lake/other\t`},
		"a line break":          {location: azure + "lake/t\n"},
		"a store that does not": {location: "s3://b/lake/closed/t"},
		"local files":           {location: "file:///lake/t"},
		"HDFS":                  {location: "hdfs://nn/lake/t"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, func(o *vend.Options) { o.Roots = append(o.Roots, "s3://b/lake/guests/catalog") })
			properties := map[string]string{}
			if c.data != "" {
				properties["write.data.path"] = c.data
			}
			f.place(c.location, properties)
			var prefixes []string
			if access := f.load(catalog.WriteFiles); access != nil {
				for _, credential := range access.Credentials {
					prefixes = append(prefixes, credential.Prefix)
				}
			}
			equal(t, "scopes", f.issuer.scopes, c.scopes)
			equal(t, "prefixes", prefixes, c.prefixes)
		})
	}
}

func TestProperties(t *testing.T) {
	const host, expiry = "account.dfs.core.windows.net", "946688400000" // an hour after a bubble's start
	for location, want := range map[string]map[string]string{
		"s3://b/lake/t": {
			"s3.access-key-id": "id", "s3.secret-access-key": "secret", "s3.session-token": "token-1", "s3.session-token-expires-at-ms": expiry,
			"s3.endpoint": "https://store.example", "s3.path-style-access": "false", "s3.region": "us-east-1", "client.region": "us-east-1",
			s3Refresh: ourPath,
		},
		azure + "lake/t": {
			"adls.sas-token": "token-1", "adls.sas-token." + host: "token-1", "adls.sas-token-expires-at-ms." + host: expiry,
			"adls.account-name": "account", "adls.connection-string." + host: "https://store.example",
			"adls.connection-string":            "BlobEndpoint=https://store.example;SharedAccessSignature=token-1",
			"adls.refresh-credentials-endpoint": ourPath,
		},
		"gs://b/lake/t": {
			"gcs.oauth2.token": "token-1", "gcs.oauth2.token-expires-at": expiry, "gcs.service.host": "https://store.example",
			"gcs.oauth2.refresh-credentials-endpoint": ourPath,
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t, func(o *vend.Options) {
				for i := range o.Stores {
					o.Stores[i].Endpoint = "https://store.example"
				}
			})
			f.place(location, nil)
			access := f.load(catalog.WriteFiles)
			equal(t, "config", access.Config, want)
			equal(t, "credentials", access.Credentials, []catalog.StorageCredential{{Prefix: location + "/", Config: want}})
		})
	}
}

func TestRefreshEndpoint(t *testing.T) {
	f := newFixture(t)
	loaded, err := f.LoadTable(f.writing(), names.ID{Namespace: names.Namespace{"a/b", "c"}, Name: "d e?"}, catalog.AllSnapshots)
	must(t, err)
	equal(t, "of odd names", loaded.Access.Config[s3Refresh], "v1/lake/namespaces/a%2Fb%1Fc/tables/d%20e%3F/credentials")

	staged, err := f.StageTable(f.writing(), table, iceberg.TableDefinition{})
	must(t, err)
	equal(t, "of a staged table", staged.Access.Config[s3Refresh], "")

	f.place("s3://b/lake/t", map[string]string{"write.metadata.path": "s3://second/lake/m"})
	access := f.load(catalog.WriteFiles)
	equal(t, "with two credentials", access.Config[s3Refresh], "")
	equal(t, "config, which is the location's", access.Config, access.Credentials[0].Config)
}

func TestLevels(t *testing.T) {
	f := newFixture(t)
	if f.load(catalog.NoDelegation) != nil {
		t.Error("a load that did not ask got credentials")
	}
	for range 2 {
		equal(t, "the writer's", f.load(catalog.WriteFiles).Config["s3.session-token"], "token-1")
		equal(t, "the reader's", f.load(catalog.ReadFiles).Config["s3.session-token"], "token-2")
	}
	equal(t, "scopes", f.issuer.scopes, []string{"write lake/t/", "read lake/t/"})

	f = newFixture(t, func(o *vend.Options) { o.ReadOnly = true })
	f.load(catalog.WriteFiles)
	_, err := f.StageTable(f.writing(), table, iceberg.TableDefinition{})
	must(t, err)
	equal(t, "scopes of a read-only catalog", f.issuer.scopes, []string{"read lake/t/"})
	equal(t, "what its source is asked for", f.source.asked, catalog.ReadFiles)
}

func TestCredentialsFollowTheScopeAndNotTheVersion(t *testing.T) {
	f := newFixture(t)
	f.load(catalog.WriteFiles)
	f.source.loaded.Metadata = []byte("not read again")
	f.load(catalog.WriteFiles)
	f.place("s3://b/lake/t", map[string]string{"comment": "committed"})
	f.load(catalog.WriteFiles)
	f.place("s3://b/lake/moved", nil)
	f.load(catalog.WriteFiles)
	equal(t, "scopes", f.issuer.scopes, []string{"write lake/t/", "write lake/moved/"})
}

// The table never changes, so its metadata would stay cached throughout.
func TestNothingIsHandedOutNearItsExpiry(t *testing.T) {
	for name, c := range map[string]struct {
		ttl, granted, leastLeft time.Duration
		issued                  int // in two lifetimes
	}{
		"an hour":             {time.Hour, time.Hour, 30 * time.Minute, 4},
		"five seconds":        {5 * time.Second, 15 * time.Minute, 2500 * time.Millisecond, 4},
		"less than was asked": {time.Hour, 8 * time.Minute, 6 * time.Minute, 8},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFixture(t, func(o *vend.Options) { o.Stores[0].TTL = c.ttl })
				f.issuer.lifetime = c.granted
				lifetime := min(c.ttl, c.granted)
				for range 200 {
					expiry, err := strconv.ParseInt(f.load(catalog.WriteFiles).Config["s3.session-token-expires-at-ms"], 10, 64)
					if left := time.Until(time.UnixMilli(expiry)); err != nil || left < c.leastLeft || left > lifetime {
						t.Fatalf("a credential has %s left: %v", left, err)
					}
					time.Sleep(lifetime / 100)
				}
				equal(t, "credentials issued", len(f.issuer.scopes), c.issued)
			})
		})
	}
}

func TestMissesShareOneRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.issuer.delay = time.Second
		var loads sync.WaitGroup
		for range 100 {
			loads.Go(func() { equal(t, "token", f.load(catalog.WriteFiles).Config["s3.session-token"], "token-1") })
		}
		loads.Wait()
		equal(t, "requests", len(f.issuer.scopes), 1)
	})
}

func TestFailureNeverHidesAWrite(t *testing.T) {
	for says, spoil := range map[string]func(*issuer){
		"no such role": func(i *issuer) { i.failure = errs.NotFound.Errorf("no such role") },
		"has only":     func(i *issuer) { i.lifetime = 10 * time.Second },
	} {
		f := newFixture(t)
		spoil(f.issuer)
		_, loadErr := f.LoadTable(f.writing(), table, catalog.AllSnapshots)
		_, stageErr := f.StageTable(f.writing(), table, iceberg.TableDefinition{})
		for _, err := range []error{loadErr, stageErr} {
			if !errs.Is(err, errs.Unavailable) || !strings.Contains(fmt.Sprint(err), says) {
				t.Errorf("got %v (%s), want an outage that says %q", err, errs.KindOf(err), says)
			}
		}
		created, createErr := f.CreateTable(f.writing(), table, iceberg.TableDefinition{})
		registered, registerErr := f.Register(f.writing(), catalog.Table, table, "m.json", false)
		must(t, errors.Join(createErr, registerErr))
		equal(t, "the replies", []catalog.Loaded{created, registered}, []catalog.Loaded{f.source.loaded, f.source.loaded})

		f.issuer.failure, f.issuer.lifetime = nil, 0
		registered, err := f.Register(f.writing(), catalog.Table, table, "m.json", false)
		must(t, err)
		equal(t, "the token after four failures", registered.Access.Config["s3.session-token"], "token-5")
	}
}

func TestSourceThatVends(t *testing.T) {
	theirs := map[string]string{"s3.access-key-id": "theirs", s3Refresh: "https://upstream/credentials"}
	want := maps.Clone(theirs)
	want[s3Refresh] = ourPath

	f := newFixture(t)
	f.source.loaded.Access = &catalog.Access{Config: theirs, Credentials: []catalog.StorageCredential{{Prefix: "s3", Config: theirs}}}
	access := f.load(catalog.WriteFiles)
	equal(t, "config", access.Config, want)
	equal(t, "credentials", access.Credentials, []catalog.StorageCredential{{Prefix: "s3", Config: want}})

	f.source.loaded.Access = &catalog.Access{Config: theirs}
	staged, err := f.StageTable(f.writing(), table, iceberg.TableDefinition{})
	must(t, err)
	equal(t, "config of a staged table", staged.Access.Config, map[string]string{"s3.access-key-id": "theirs"})
	equal(t, "our requests", len(f.issuer.scopes), 0)

	f.source.loaded.Access = &catalog.Access{Config: map[string]string{"s3.sse.type": "s3"}}
	config := f.load(catalog.WriteFiles).Config
	equal(t, "its settings with our keys", []string{config["s3.sse.type"], config["s3.access-key-id"]}, []string{"s3", "id"})
}

func TestVendingIsAdvertisedIfAStoreVends(t *testing.T) {
	for first, want := range map[int]bool{0: true, 4: false} {
		features, err := newFixture(t, func(o *vend.Options) { o.Stores = o.Stores[first:] }).Features(t.Context())
		must(t, err)
		equal(t, "vending", features.Vending, want)
	}
}
