package vend_test

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/vend"
)

const (
	azure     = "abfss://c@account.dfs.core.windows.net/"
	ourPath   = "v1/lake/namespaces/db/tables/t/credentials"
	s3Refresh = "client.refresh-credentials-endpoint"
)

var table = names.ID{Namespace: names.Namespace{"db"}, Name: "t"}

// source is a catalog in which every name holds one table.
type source struct {
	catalog.Catalog
	loaded catalog.Loaded
	asked  catalog.Delegation // of the last stage
}

func (*source) Features(context.Context) (catalog.Features, error) { return catalog.Features{}, nil }

func (s *source) LoadTable(context.Context, names.ID, catalog.Snapshots) (catalog.Loaded, error) {
	return s.loaded, nil
}

func (s *source) CreateTable(context.Context, names.ID, iceberg.TableDefinition) (catalog.Loaded, error) {
	return s.loaded, nil
}

func (s *source) Register(context.Context, catalog.Kind, names.ID, string, bool) (catalog.Loaded, error) {
	return s.loaded, nil
}

func (s *source) StageTable(ctx context.Context, _ names.ID, _ iceberg.TableDefinition) (catalog.Loaded, error) {
	s.asked = catalog.DelegationOf(ctx)
	return catalog.Loaded{Metadata: s.loaded.Metadata, Access: s.loaded.Access}, nil
}

// issuer is every store. It gives token-1, token-2 and so on.
type issuer struct {
	objstore.Driver
	lifetime time.Duration // zero for whatever is asked
	delay    time.Duration
	failure  error

	mu     sync.Mutex
	scopes []string
}

func (*issuer) Traits() objstore.Traits { return objstore.Traits{} }

func (i *issuer) Vend(_ context.Context, scope objstore.Scope) (objstore.Vended, error) {
	time.Sleep(i.delay)
	i.mu.Lock()
	defer i.mu.Unlock()
	i.scopes = append(i.scopes, map[bool]string{false: "read ", true: "write "}[scope.Write]+strings.Join(scope.Folders, " "))
	vended := objstore.Vended{
		AccessKeyID: credential.NewSecret("id"), SecretAccessKey: credential.NewSecret("secret"),
		Token: credential.NewSecret(fmt.Sprint("token-", len(i.scopes))),
	}
	if i.lifetime != 0 {
		vended.Expires = time.Now().Add(i.lifetime)
	}
	return vended, i.failure
}

type fixture struct {
	catalog.Catalog
	t      *testing.T
	source *source
	issuer *issuer
}

// newFixture has a table at s3://b/lake/t, in a catalog with a folder "lake" on each store.
func newFixture(t *testing.T, adjust ...func(*vend.Options)) *fixture {
	f := &fixture{t: t, source: &source{}, issuer: &issuer{}}
	opts := vend.Options{Name: "lake", Cache: cache.New(1 << 20).NewRoot(), Log: slog.New(slog.DiscardHandler)}
	var mounts []objstore.Mount
	for _, prefix := range []string{"s3://b/", "s3://second/", azure, "gs://b/", "s3://b/lake/closed/"} {
		location, err := objstore.ParseLocation(prefix)
		must(t, err)
		mounts = append(mounts, objstore.Mount{Prefix: prefix, Driver: f.issuer})
		if location.Key != "" {
			opts.Stores = append(opts.Stores, vend.Store{Prefix: location})
			continue
		}
		opts.Stores, opts.Roots = append(opts.Stores, vend.Store{Prefix: location, TTL: time.Hour}), append(opts.Roots, prefix+"lake")
	}
	storage, err := objstore.New(objstore.Options{Mounts: mounts})
	must(t, err)
	opts.Files, err = storage.Confine(opts.Roots...)
	must(t, err)
	for _, change := range adjust {
		change(&opts)
	}
	f.Catalog = vend.Wrap(f.source, opts)
	f.place("s3://b/lake/t", nil)
	return f
}

// place makes a new version of the table.
func (f *fixture) place(location string, properties map[string]string) {
	def := icebergtest.Definition(1)
	def.Location, def.Properties = location, properties
	metadata, err := iceberg.NewTable(def, "9c12d441-03fe-4693-9a96-a0705ddf69c1", time.Now())
	must(f.t, err)
	f.source.loaded = catalog.Loaded{MetadataLocation: "m.json", Metadata: metadata.JSON(), ETag: fmt.Sprint(location, properties)}
}

func (f *fixture) writing() context.Context {
	return catalog.WithDelegation(f.t.Context(), catalog.WriteFiles)
}

func (f *fixture) load(d catalog.Delegation) *catalog.Access {
	f.t.Helper()
	loaded, err := f.LoadTable(catalog.WithDelegation(f.t.Context(), d), table, catalog.AllSnapshots)
	if err != nil {
		f.t.Error(err)
	}
	return loaded.Access
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
