package admin

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/ledger"
)

// ledgerPatience keeps a state database that hangs from holding up the status, which then says so.
const ledgerPatience = 3 * time.Second

// Status is the reply to GET /admin/v1/status. It tells of the replica that answers.
type Status struct {
	Catalogs    []CatalogStatus `json:"catalogs"` // in the order of their names
	Cache       Memory          `json:"cache"`
	Credentials []Credential    `json:"credentials"`
	Reload      *Reload         `json:"reload,omitzero"` // only for an admin of the whole server, since it may quote the configuration
}

// Reload is how the last SIGHUP ended.
type Reload struct {
	At    time.Time `json:"at"`
	Error string    `json:"error,omitempty"`
}

// The states of a source.
const (
	SourceUp      = "up"
	SourceDown    = "down"
	SourceUnknown = "unknown" // nothing has been asked of it
)

// Health is how the last call of a catalog's source ended.
type Health struct {
	State     string    `json:"state"`
	Error     string    `json:"error,omitempty"` // while it is down
	Since     time.Time `json:"since,omitzero"`  // when it was first seen in this state
	CheckedAt time.Time `json:"checked_at,omitzero"`
}

// The kinds of credential.
const (
	UpstreamCredential    = "upstream"
	StorageCredential     = "storage"
	KerberosCredential    = "kerberos"
	CertificateCredential = "certificate"
)

// Credential is how one of lakegate's own credentials is doing. Kind and Name tell it from all others.
type Credential struct {
	Kind      string    `json:"kind"`
	Name      string    `json:"name"`
	Catalog   string    `json:"catalog,omitempty"`   // if it serves only one
	Usable    bool      `json:"usable"`              // there is one, and it has neither expired nor been rejected
	ExpiresAt time.Time `json:"expires_at,omitzero"` // absent if it does not expire, or none has been obtained
	RenewedAt time.Time `json:"renewed_at,omitzero"`
	Failures  int       `json:"failures"`        // of renewal, since the last success
	Error     string    `json:"error,omitempty"` // of the last failure, even if a renewal has succeeded since
	FailedAt  time.Time `json:"failed_at,omitzero"`
}

// Memory is how full the cache is that all catalogs share.
type Memory struct {
	SizeBytes int64 `json:"size_bytes"`
	MaxBytes  int64 `json:"max_bytes"`
}

// CatalogStatus is how one catalog is served.
type CatalogStatus struct {
	Name         string       `json:"name"`
	Type         string       `json:"type"`
	ReadOnly     bool         `json:"read_only"`
	ThriftListen string       `json:"thrift_listen"`
	Cache        *CacheStatus `json:"cache,omitzero"` // only on a metastore
	Health       Health       `json:"health"`
	Doubts       *int         `json:"doubts"` // writes that are open or abandoned; null if the ledger cannot be read
}

// CacheStatus is how a metastore's cache is doing. The counts are since the start, or the last reload.
type CacheStatus struct {
	Consistency string `json:"consistency"`
	Caching     bool   `json:"caching"`
	Reason      string `json:"reason"` // why not

	// Cursor and LagSeconds are null until the events have been read once.
	Cursor     *int64   `json:"cursor"`
	LagSeconds *float64 `json:"lag_seconds"`
	IDsRepeat  bool     `json:"ids_repeat"`
	WindowOpen bool     `json:"window_open"`

	Hits        int64   `json:"hits"`
	Misses      int64   `json:"misses"`
	Bypassed    int64   `json:"bypassed"`
	HitRate     float64 `json:"hit_rate"` // of all three; 0 before the first read
	Flushes     int64   `json:"flushes"`
	Verified    int64   `json:"verified"`
	Differences int64   `json:"differences"`
}

func (o operator) status(r *http.Request, _ []string) (any, error) {
	ctx := r.Context()
	query, err := queryOf(r, "probe")
	if err != nil {
		return nil, err
	}
	var asking sync.WaitGroup
	switch probe := query.Get("probe"); probe {
	case "true":
		for _, c := range o.visibleStatus(ctx).Catalogs {
			asking.Go(func() { o.gateway.Probe(ctx, c.Name) })
		}
	case "", "false":
	default:
		return nil, errs.Invalid.Errorf("probe: want true or false, got %q", probe)
	}
	doubts, err := o.countDoubts(ctx)
	asking.Wait()

	status := o.visibleStatus(ctx)
	for i, c := range status.Catalogs {
		if err == nil {
			status.Catalogs[i].Doubts = new(doubts[c.Name])
		}
	}
	return status, nil
}

// visibleStatus shows a credential that serves the whole server only to those who may read all of that.
func (o operator) visibleStatus(ctx context.Context) Status {
	status := o.gateway.Status()
	status.Catalogs = slices.DeleteFunc(status.Catalogs, func(c CatalogStatus) bool { return !o.guard.Sees(ctx, c.Name) })
	status.Credentials = slices.DeleteFunc(status.Credentials, func(c Credential) bool {
		if c.Catalog == "" {
			return !o.guard.Allows(ctx, auth.Read)
		}
		return !o.guard.Allows(ctx, auth.Read, c.Catalog)
	})
	if !o.guard.Allows(ctx, auth.Admin) {
		status.Reload = nil
	}
	return status
}

// countDoubts returns, by catalog, the writes that are still being settled or that wait for an operator.
func (o operator) countDoubts(ctx context.Context) (map[string]int, error) {
	ctx, cancel := context.WithTimeout(ctx, ledgerPatience)
	defer cancel()
	entries, err := o.ledger.Doubts(ctx)
	counts := map[string]int{}
	for _, e := range entries {
		if e.State == ledger.Open || e.State == ledger.Abandoned {
			counts[e.Catalog]++
		}
	}
	return counts, err
}
