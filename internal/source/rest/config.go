package rest

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
)

// configLife is how long it takes at most for a change in the upstream's /v1/config to be noticed.
const configLife = time.Minute

// config is what the upstream's /v1/config says. A "uri" in it is ignored: tokens go only where the operator said.
type config struct {
	prefix      string // escaped, with a final slash; or empty
	separator   string // of a namespace's levels
	endpoints   []endpoint
	keyLifetime time.Duration // for which an Idempotency-Key is honoured; 0 if none is
	asked       time.Time
}

func (cfg *config) serves(e endpoint) bool { return slices.Contains(cfg.endpoints, e) }

func (cfg *config) fresh() bool { return cfg != nil && time.Since(cfg.asked) < configLife }

// Features implements [catalog.Catalog].
func (c *Catalog) Features(ctx context.Context) (catalog.Features, error) {
	cfg, err := c.configured(ctx)
	if err != nil {
		return catalog.Features{}, err
	}
	features := catalog.Features{NestedNamespaces: true, MultiTableTransactions: cfg.serves(commitTransaction), Vending: cfg.serves(loadCredentials)}
	for _, e := range slices.Concat(assumedEndpoints, assumedViewEndpoints, laterEndpoints) {
		if !cfg.serves(e) {
			features.Lacks = append(features.Lacks, string(e))
		}
	}
	if !cfg.serves(views.load) && !cfg.serves(views.exists) {
		features.Lacks = append(features.Lacks, string(views.exists))
	}
	return features, nil
}

// configured returns the upstream's configuration. Once it has been had, a failure to read it again keeps the old one.
func (c *Catalog) configured(ctx context.Context) (*config, error) {
	if cfg := c.config.Load(); cfg.fresh() {
		return cfg, nil
	}
	return c.configLoads.Do(catalog.WithoutUserToken(ctx), "", func(ctx context.Context) (*config, error) {
		old := c.config.Load()
		if old.fresh() {
			return old, nil
		}
		cfg, err := c.fetchConfig(ctx)
		if err != nil && old == nil {
			return nil, errs.Unavailable.Errorf("read the upstream's /v1/config: %w", err)
		} else if err != nil {
			cfg = new(*old)
		}
		cfg.asked = time.Now()
		c.config.Store(cfg)
		return cfg, nil
	})
}

type configBody struct {
	Defaults    map[string]string `json:"defaults"`
	Overrides   map[string]string `json:"overrides"`
	Endpoints   []endpoint        `json:"endpoints"`
	KeyLifetime string            `json:"idempotency-key-lifetime"`
}

func (b *configBody) complete() bool { return b.Defaults != nil || b.Overrides != nil }

func (b *configBody) property(key string) string { return cmp.Or(b.Overrides[key], b.Defaults[key]) }

func (c *Catalog) fetchConfig(ctx context.Context) (*config, error) {
	m := message{method: http.MethodGet, url: c.opts.URI + "/v1/config"}
	if c.opts.Warehouse != "" {
		m.url += "?warehouse=" + escape(c.opts.Warehouse)
	}
	var body configBody
	if _, err := c.exchange(ctx, m, &body); err != nil {
		return nil, err
	}

	cfg := &config{
		separator:   cmp.Or(unescape(body.property("namespace-separator")), names.Separator),
		endpoints:   body.Endpoints,
		keyLifetime: parseLifetime(body.KeyLifetime),
	}
	for segment := range strings.FieldsFuncSeq(body.property("prefix"), func(r rune) bool { return r == '/' }) {
		cfg.prefix += url.PathEscape(unescape(segment)) + "/" // some servers have escaped it, and some have not
	}
	if len(cfg.endpoints) == 0 {
		cfg.endpoints = assumedEndpoints
		if strings.EqualFold(body.property("view-endpoints-supported"), "true") {
			cfg.endpoints = slices.Concat(assumedEndpoints, assumedViewEndpoints)
		}
	}
	return cfg, nil
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// parseLifetime reads an ISO 8601 duration such as P1DT30M. What it cannot read counts for nothing.
func parseLifetime(text string) time.Duration {
	date, clock, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(text), "p"), "t")
	days, _ := strconv.ParseUint(strings.TrimSuffix(date, "d"), 10, 16)
	rest, _ := time.ParseDuration(clock)
	return time.Duration(days)*24*time.Hour + rest
}
