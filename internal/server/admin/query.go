package admin

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/auth/guard"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
)

// queryOf refuses any slip in a query, for it could widen what is asked.
func queryOf(r *http.Request, allowed ...string) (url.Values, error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, errs.Invalid.Errorf("the query: %w", err)
	}
	for key, values := range query {
		if !slices.Contains(allowed, key) {
			return nil, errs.Invalid.Errorf("%s takes no parameter %q", r.URL.EscapedPath(), key)
		}
		if len(values) > 1 || values[0] == "" {
			return nil, errs.Invalid.Errorf("%s: must have one value, which is not empty", key)
		}
	}
	return query, nil
}

// wholeNumber reads a parameter, which is 0 if absent.
func wholeNumber(what, text string) (int64, error) {
	if text == "" {
		return 0, nil
	}
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, errs.Invalid.Errorf("%s: want a whole number, got %q", what, text)
	}
	return int64(n), nil
}

// durationIn reads a parameter, which is 0 if absent.
func durationIn(query url.Values, key string) (time.Duration, error) {
	if !query.Has(key) {
		return 0, nil
	}
	d, err := time.ParseDuration(query.Get(key))
	if err != nil || d < 0 {
		return 0, errs.Invalid.Errorf("%s: want a duration, such as 30s or 72h, got %q", key, query.Get(key))
	}
	return d, nil
}

// limitIn returns 0 if the request sets no limit.
func limitIn(r *http.Request) (int, error) {
	query := r.URL.Query()
	limit, err := wholeNumber("limit", query.Get("limit"))
	if err == nil && limit == 0 && query.Has("limit") {
		err = errs.Invalid.Errorf("limit: must be at least 1")
	}
	return int(limit), err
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
