// Package hms keeps the pointers of Iceberg tables and views in a Hive
// Metastore, in the form that Java's HiveCatalog gives them and under the same
// locks, so that both can write to one table.
package hms

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/hivecache"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/internal/names"
)

// Options configure a [Source]. Only URIs is required.
type Options struct {
	// TLS, if not nil, gives the settings for each new connection.
	TLS                  func() *tls.Config
	Kerberos             *hive.Kerberos // nil for no login
	URIs                 []string
	Framed               bool
	User                 string // announced to the server; owns what is created
	Timeout, LockTimeout time.Duration
	MaxConnections       int
	MaxMessageSize       int64
	// ConditionalAlter says that every server honours an expected pointer.
	// Without it, a table whose writers take no lock is read-only.
	ConditionalAlter bool
	// OmitExpectedPointer sends the condition only where no lock is held.
	OmitExpectedPointer bool
	// Cache configures what [Source.Cached] returns, and needs no Source or Log. Without it, writes invalidate nothing.
	Cache *hivecache.Options
	Log   *slog.Logger
}

// Source is a [commit.Store] on a Hive Metastore.
type Source struct {
	client              *hive.Client
	cached              *Cached // nil for none
	conditionalAlter    bool
	omitExpectedPointer bool
	log                 *slog.Logger
}

var _ commit.Store = (*Source)(nil)

// New returns a source, which connects when it is first used.
func New(opts Options) (*Source, error) {
	transport := wire.Plain
	if opts.Framed {
		transport = wire.Framed
	}
	log := cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	client, err := hive.New(hive.Options{
		URIs:           opts.URIs,
		Transport:      transport,
		TLS:            opts.TLS,
		Kerberos:       opts.Kerberos,
		User:           opts.User,
		Timeout:        opts.Timeout,
		LockTimeout:    opts.LockTimeout,
		MaxConnections: opts.MaxConnections,
		MaxMessageSize: opts.MaxMessageSize,
		Log:            log,
	})
	if err != nil {
		return nil, err
	}
	s := &Source{
		client:              client,
		conditionalAlter:    opts.ConditionalAlter,
		omitExpectedPointer: opts.OmitExpectedPointer,
		log:                 log,
	}
	if opts.Cache != nil {
		cacheOpts := *opts.Cache
		cacheOpts.Source, cacheOpts.Log = client, log
		if opts.Kerberos != nil && opts.Kerberos.Impersonate != nil {
			cacheOpts.Impersonated = client.Impersonated
		}
		s.cached = &Cached{Cache: hivecache.New(cacheOpts), source: s}
	}
	return s, nil
}

// Client returns the source's connections to the metastore.
func (s *Source) Client() *hive.Client { return s.client }

// Cached returns the source as readers see it.
func (s *Source) Cached() *Cached { return s.cached }

// Close makes a last try at any unlock that is pending, and closes the connections.
func (s *Source) Close() error {
	s.client.Close()
	return nil
}

// Features implements [commit.Store].
func (*Source) Features() catalog.Features { return catalog.Features{} }

// Load implements [commit.Store].
func (s *Source) Load(ctx context.Context, id names.ID) (commit.Pointer, error) {
	name, ok := tableName(id)
	if !ok {
		return commit.Pointer{}, nil
	}
	e, err := s.read(ctx, name)
	return e.pointer, err
}

// listBatch is how many tables one call fetches to learn their kinds.
const listBatch = 100

// List implements [commit.Store]. It fetches the tables, because the server's
// own filter on parameters is exact in case, and writers differ in theirs.
func (s *Source) List(ctx context.Context, kind catalog.Kind, ns names.Namespace, page catalog.Page) (catalog.Listing, error) {
	db, err := s.database(ctx, ns)
	if err != nil {
		return catalog.Listing{}, err
	}
	all, err := s.client.TableNames(ctx, db.Name())
	if err != nil {
		return catalog.Listing{}, err
	}
	slices.Sort(all)

	var found []string
	for batch := range slices.Chunk(catalog.Page{After: page.After}.Cut(all).Names, listBatch) {
		tables, err := s.client.Tables(ctx, db.Name(), batch)
		if hive.Threw(err, hive.UnknownDB) {
			return catalog.Listing{}, catalog.ErrNoNamespace(ns)
		}
		if err != nil {
			return catalog.Listing{}, err
		}
		for _, t := range tables {
			if entryOf(t).pointer.Kind == kind {
				found = append(found, t.Name().Table)
			}
		}
		if page.Size > 0 && len(found) > page.Size {
			break
		}
	}
	slices.Sort(found)
	return page.Cut(found), nil
}

// entry is what the metastore holds under a name. The zero entry is a free name.
type entry struct {
	table   hive.Table
	params  map[string]string
	pointer commit.Pointer
}

func (s *Source) read(ctx context.Context, name hive.TableName) (entry, error) {
	t, err := s.client.Table(ctx, name)
	if err != nil || t.Name() != name { // a server may match more loosely than we do
		return entry{}, err
	}
	return entryOf(t), nil
}

func entryOf(t hive.Table) entry {
	params := t.Parameters()
	pointer := commit.Pointer{
		Location: params[paramLocation],
		Previous: params[paramPrevious],
		Identity: fmt.Sprintf("%d/%d", t.CreateTime(), t.ID()),
		UUID:     params[paramUUID], // PyIceberg sets none
	}
	pointer.Vague = pointer.Location != "" && pointer.UUID == "" && t.ID() == 0
	switch typ := params[paramType]; {
	case pointer.Location != "" && strings.EqualFold(typ, typeTable):
		pointer.Kind = catalog.Table
	case pointer.Location != "" && strings.EqualFold(typ, typeView) && t.Type() == hive.VirtualView:
		pointer.Kind = catalog.View
	default:
		pointer.Kind, pointer.Location = catalog.Foreign, ""
	}
	return entry{table: t, params: params, pointer: pointer}
}
