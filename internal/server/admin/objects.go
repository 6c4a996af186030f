package admin

import (
	"net/http"
	"time"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/auth/guard"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
)

// Object is the catalog, namespace or table that a reply is about.
type Object struct {
	Name string `json:"name"`
	ID   string `json:"id"`
}

// Files is the reply to GET /admin/v1/files, in the order of partitions and then of locations.
type Files struct {
	Object
	Files []File `json:"files"`
}

// File is a data file of a Hive table.
type File struct {
	Partition string    `json:"partition,omitempty"`
	Location  string    `json:"location"`
	Size      int64     `json:"size"`
	Modified  time.Time `json:"modified"`
}

// Refreshed is the reply to POST /admin/v1/refresh.
type Refreshed struct {
	Object
	Replicas int `json:"replicas"` // that have applied it: all that are alive
}

// nameIn returns the parts of the request's name. It is in the query, since a path would be cleaned.
func nameIn(r *http.Request, optional ...string) ([]string, error) {
	query, err := queryOf(r, append([]string{"name"}, optional...)...)
	if err != nil {
		return nil, err
	}
	if !query.Has("name") {
		return nil, errs.Invalid.Errorf("name: is required")
	}
	return names.Parse(query.Get("name"))
}

// scopeIn is nameIn for a listing, whose name may be empty, and which a grant on any part of that name allows.
func scopeIn(r *http.Request, g *guard.Guard, operation string, optional ...string) ([]string, error) {
	query, err := queryOf(r, append([]string{"name"}, optional...)...)
	if err != nil || !query.Has("name") {
		return nil, err
	}
	name, err := names.Parse(query.Get("name"))
	if err != nil {
		return nil, err
	}
	return name, g.RequireSome(r.Context(), operation, auth.Read, name...)
}
