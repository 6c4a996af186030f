package rest

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
)

// A request is one call of the protocol.
type request struct {
	endpoint endpoint
	id       names.ID // fills in the path
	query    url.Values
	header   http.Header
	body     any
	into     body // takes the reply, if that has a body
}

// A body is what a reply of 2xx holds.
type body interface {
	// complete keeps other JSON, such as a proxy's, from passing for an empty answer.
	complete() bool
}

// call makes a request that changes nothing.
func (c *Catalog) call(ctx context.Context, r request) (*reply, error) {
	cfg, err := c.configured(ctx)
	if err != nil {
		return nil, err
	}
	m, err := c.encode(cfg, r)
	if err != nil {
		return nil, err
	}
	reply, err := c.exchange(ctx, m, r.into)
	return reply, r.reword(err)
}

// reword gives the absence of what r names our own words, which are also those for a hidden object.
func (r request) reword(err error) error {
	switch {
	case errs.Is(err, errs.NoSuchNamespace) && len(r.id.Namespace) > 0 && r.endpoint != createNamespace:
		return catalog.ErrNoNamespace(r.id.Namespace)
	case errs.Is(err, errs.NoSuchTable) && r.id.Name != "":
		return catalog.Table.ErrMissing(r.id)
	case errs.Is(err, errs.NoSuchView) && r.id.Name != "":
		return catalog.View.ErrMissing(r.id)
	default:
		return err
	}
}

func (c *Catalog) encode(cfg *config, r request) (m message, _ error) {
	if !cfg.serves(r.endpoint) {
		return m, errs.Unsupported.Errorf("catalog %s: the upstream does not serve %s", c.opts.Name, r.endpoint)
	}
	namespace, err := cfg.join(r.id.Namespace)
	if err != nil {
		return m, err
	}
	method, path, _ := strings.Cut(string(r.endpoint), " ")
	path = strings.NewReplacer(
		"{prefix}/", cfg.prefix, "{namespace}", escape(namespace), "{table}", escape(r.id.Name), "{view}", escape(r.id.Name),
	).Replace(path)

	m = message{method: method, url: c.opts.URI + path, header: r.header}
	if len(r.query) > 0 {
		m.url += "?" + r.query.Encode()
	}
	if r.body != nil {
		m.body, err = json.Marshal(r.body, json.Deterministic(true))
	}
	return m, err
}

// join refuses a namespace that the upstream would take for another.
func (cfg *config) join(ns names.Namespace) (string, error) {
	joined := strings.Join(ns, cfg.separator)
	if len(ns) > 0 && !slices.Equal(strings.Split(joined, cfg.separator), ns) {
		return "", errs.Invalid.Errorf("namespace %s: the upstream separates levels with %q, so no level can hold that", ns, cfg.separator)
	}
	return joined, nil
}

// escape leaves no "+", which servers in Java read as a space even in a path.
func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// exchange sends m, and decodes the reply unless it is a 304 or into is nil.
func (c *Catalog) exchange(ctx context.Context, m message, into body) (*reply, error) {
	r, err := c.client.do(ctx, m)
	c.observe(ctx, err)
	if err != nil || into == nil || r.status == http.StatusNotModified {
		return r, err
	}
	// The decoder's own error may quote the body, which may hold credentials.
	if json.Unmarshal(r.body, into) == nil && into.complete() {
		return r, nil
	}
	if m.writes {
		return nil, errs.OutcomeUnknown.Errorf("%w", errMalformed)
	}
	return nil, errs.Unavailable.Errorf("catalog %s: %w", c.opts.Name, errMalformed)
}

var errMalformed = errors.New("the upstream answered with a body that is not what the protocol has there")
