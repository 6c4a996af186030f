package rest

import (
	"compress/gzip"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/jsondec"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/server/admit"
)

// call is one request, with what its path names.
type call struct {
	w    http.ResponseWriter
	r    *http.Request
	opts *Options

	catalog catalog.Catalog
	id      names.ID // as far as the route goes: both parts, the namespace, or neither
	body    []byte
	share   *admit.Share // once it has been admitted
	meter   *admit.Meter // of its body
}

// answer runs handle, and then gives back what the call took from its catalog's share.
func (c *call) answer(handle handler) error {
	defer func() {
		c.meter.Release()
		c.share.Leave()
	}()
	return handle(c)
}

func (c *call) ctx() context.Context { return c.r.Context() }

// resolve fills in what the path names. The mux has split the path and then
// decoded each segment once, so "%2F" is part of a name and "+" is a plus.
func (s *server) resolve(c *call) error {
	if err := s.enter(c, c.r.PathValue("prefix")); err != nil {
		return err
	}
	if key := c.r.PathValue("namespace"); key != "" {
		c.id.Namespace = names.SplitNamespace(key)
		if err := c.id.Namespace.Validate("namespace"); err != nil {
			return err
		}
	}
	for _, field := range [...]string{"table", "view"} {
		if c.id.Name = c.r.PathValue(field); c.id.Name != "" {
			return names.Validate(field, c.id.Name)
		}
	}
	return nil
}

// named returns the ID of what a request body calls name, in the path's namespace.
func (c *call) named(name string) (names.ID, error) {
	return names.ID{Namespace: c.id.Namespace, Name: name}, names.Validate("name", name)
}

// checkIdentifier refuses a body that names another object than the path does.
func (c *call) checkIdentifier(id *names.ID) error {
	if id != nil && (id.Name != c.id.Name || !slices.Equal(id.Namespace, c.id.Namespace)) {
		return errs.Invalid.Errorf("identifier: is %s, but the path names %s", id, c.id)
	}
	return nil
}

// query is like URL.Query, which would drop a malformed parameter silently.
func (c *call) query() (url.Values, error) {
	if c.r.URL.RawQuery == "" {
		return nil, nil
	}
	query, err := url.ParseQuery(c.r.URL.RawQuery)
	if err != nil {
		return nil, errs.Invalid.Errorf("query string: %w", err)
	}
	return query, nil
}

// pageOf reads the paging parameters. Without pageToken, even an empty one, the spec asks for everything.
func pageOf(query url.Values) (page catalog.Page, err error) {
	if query.Has("pageSize") {
		text := query.Get("pageSize")
		if page.Size, err = strconv.Atoi(text); err != nil || page.Size < 1 {
			return page, errs.Invalid.Errorf("pageSize: want a positive integer, got %q", text)
		}
	}
	if !query.Has("pageToken") {
		return catalog.Page{}, nil
	}
	token := query.Get("pageToken")
	if token == "" {
		return page, nil
	}
	decoded, err := base64.RawURLEncoding.DecodeString(token)
	after, ours := strings.CutPrefix(string(decoded), pageTokenMark)
	if err != nil || !ours || names.Validate("", after) != nil {
		return page, errs.Invalid.Errorf("pageToken: %q is not a next-page-token of this server", token)
	}
	page.After = after
	return page, nil
}

// pageTokenMark tells our tokens from stray text, which would skip names.
const pageTokenMark = "after:"

// pageToken returns the token of the page after listing, or nil at the end.
func pageToken(listing catalog.Listing) *string {
	if listing.Next == "" {
		return nil
	}
	return new(base64.RawURLEncoding.EncodeToString([]byte(pageTokenMark + listing.Next)))
}

// decode reads the JSON body into v.
func (c *call) decode(v any) error { return jsondec.Decode(c.body, v) }

func (c *call) readBody() (err error) {
	if c.r.Method != http.MethodPost {
		return nil
	}
	c.body, err = c.plainBody()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return errs.TooLarge.Errorf("the request body is larger than limits.request_size, %d bytes", c.opts.MaxRequestSize)
	}
	if err != nil && !admit.Refused(err) && !errs.Is(err, errs.TooLarge) {
		return errs.Invalid.Errorf("request body: %w", err)
	}
	return err
}

func (c *call) plainBody() ([]byte, error) {
	limit := c.opts.MaxRequestSize
	if c.r.ContentLength > limit {
		return nil, &http.MaxBytesError{Limit: limit}
	}
	body := http.MaxBytesReader(c.w, c.r.Body, limit)
	switch encoding := c.r.Header.Get("Content-Encoding"); strings.ToLower(encoding) {
	case "", "identity":
	case "gzip":
		plain, err := gzip.NewReader(body)
		if err != nil {
			return nil, err
		}
		body = http.MaxBytesReader(c.w, plain, limit)
	default:
		return nil, errs.Invalid.Errorf("Content-Encoding: want gzip or none, got %q", encoding)
	}
	c.meter = c.share.Meter(body)
	return io.ReadAll(c.meter)
}

func errRequired(field string) error { return errs.Invalid.Errorf("%s: is required", field) }
