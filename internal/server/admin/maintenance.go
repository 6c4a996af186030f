package admin

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/auth/guard"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/recycle/jobs"
)

// Order is a user's request for a job.
type Order struct {
	Operation jobs.Operation
	Name      []string
	Apply     bool
	OlderThan *time.Duration // nil for the default
	Keep      int            // 0 for the default
}

// DroppedTables is the reply to GET /admin/v1/dropped, newest first.
type DroppedTables struct {
	Tables []DroppedTable `json:"tables"`
}

// DroppedTable is a table that was dropped, and whose files have not all been deleted.
type DroppedTable struct {
	Name             string    `json:"name"`
	UUID             string    `json:"uuid"`
	State            string    `json:"state"`
	Purge            bool      `json:"purge"` // whether its files are deleted at KeptUntil
	MetadataLocation string    `json:"metadata_location"`
	DroppedAt        time.Time `json:"dropped_at"`
	KeptUntil        time.Time `json:"kept_until"`
}

// Undropped is the reply to POST /admin/v1/undrop.
type Undropped struct {
	Object
	MetadataLocation string `json:"metadata_location"`
}

// Keeper looks after the tables of the running server. For Dropped, a name may be empty.
type Keeper interface {
	Order(ctx context.Context, o Order) (jobs.Job, error)
	Dropped(ctx context.Context, name []string) ([]DroppedTable, error)
	Undrop(ctx context.Context, name []string, uuid string, as []string) (Undropped, error)
}

// MaintenanceRoutes returns the routes that start jobs on tables, and bring dropped ones back.
func MaintenanceRoutes(keeper Keeper, g *guard.Guard) []Route {
	m := maintainer{keeper, g}
	orphans, expire := Named("older_than"), Named("older_than", "keep")
	return []Route{
		{"GET /admin/v1/dropped", "list-dropped", auth.Read, nil, m.dropped},
		{"POST /admin/v1/undrop", "undrop", auth.Admin, Named("id", "as"), m.undrop},
		{"POST /admin/v1/check", "check", auth.Read, Named(), m.order(Order{Operation: jobs.Check})},
		{"POST /admin/v1/orphans", "report-orphans", auth.Read, orphans, m.order(Order{Operation: jobs.Orphans})},
		{"POST /admin/v1/orphans/apply", "delete-orphans", auth.Admin, orphans, m.order(Order{Operation: jobs.Orphans, Apply: true})},
		{"POST /admin/v1/expire", "report-expiry", auth.Read, expire, m.order(Order{Operation: jobs.Expire})},
		{"POST /admin/v1/expire/apply", "expire-snapshots", auth.Admin, expire, m.order(Order{Operation: jobs.Expire, Apply: true})},
	}
}

type maintainer struct {
	keeper Keeper
	guard  *guard.Guard
}

func (m maintainer) order(template Order) func(*http.Request, []string) (any, error) {
	return func(r *http.Request, name []string) (any, error) {
		query, o := r.URL.Query(), template
		age, err := durationIn(query, "older_than")
		if err != nil {
			return nil, err
		} else if query.Has("older_than") {
			o.OlderThan = &age
		}
		keep, err := wholeNumber("keep", query.Get("keep"))
		if err != nil {
			return nil, err
		} else if keep == 0 && query.Has("keep") {
			return nil, errs.Invalid.Errorf("keep: must be at least 1")
		}
		o.Name, o.Keep = name, int(keep)
		return m.keeper.Order(r.Context(), o)
	}
}

func (m maintainer) dropped(r *http.Request, _ []string) (any, error) {
	name, err := scopeIn(r, m.guard, "list-dropped")
	if err != nil {
		return nil, err
	}
	tables, err := m.keeper.Dropped(r.Context(), name)
	return DroppedTables{slices.DeleteFunc(tables, func(t DroppedTable) bool {
		name, err := names.Parse(t.Name)
		return err != nil || !m.guard.Allows(r.Context(), auth.Read, name...)
	})}, err
}

func (m maintainer) undrop(r *http.Request, name []string) (_ any, err error) {
	query, as := r.URL.Query(), name
	if query.Has("as") {
		if as, err = names.Parse(query.Get("as")); err != nil {
			return nil, err
		}
		if err := m.guard.Require(r.Context(), "undrop", auth.Admin, as...); err != nil {
			return nil, err
		}
	}
	return m.keeper.Undrop(r.Context(), name, query.Get("id"), as)
}
