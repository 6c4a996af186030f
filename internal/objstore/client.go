// Package objstore is the one way to storage. A [Client] resolves a location to
// a [Driver] and a key, and owns every loop: paging, batching and retrying.
// Each attempt is first admitted by the caller's [Policy], and then measured.
package objstore

import (
	"cmp"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lakegate/lakegate/internal/errs"
)

// Options configure a Client. With no mounts, nothing is reachable.
type Options struct {
	Mounts     []Mount
	Retry      Retry
	Logger     *slog.Logger          // nil logs nothing
	Registerer prometheus.Registerer // nil exports nothing
}

// Mount serves the locations under a prefix. The longest prefix wins.
type Mount struct {
	Prefix   string // such as "s3://bucket/lake" or "file:///"
	Driver   Driver // of the prefix's store; the client closes it
	Policies map[Caller]Policy
}

// Client reads and writes the objects of its mounts, on behalf of [Serving]
// unless [Client.As] says otherwise. It is safe for concurrent use.
//
// Failures are classified by [errs.KindOf]. Those of requests are an [*Error],
// and NotFound means only that the store says that the key is absent.
type Client struct {
	mounts   []*mount // longest first
	areas    []area   // what the client may touch; the first that holds a location applies
	view     bool
	caller   Caller
	retry    Retry
	observer *observer
}

type mount struct {
	Mount
	prefix Location
	traits Traits
	// refusesBatches is set once the store has answered Unsupported to one.
	refusesBatches atomic.Bool
}

// An area is a prefix that a client may touch.
type area struct {
	prefix Location
	// fence is the key of the folder that no link may lead out of, on a file
	// system. It is nil until the client is confined.
	fence *string
}

// New returns a client of the given mounts.
func New(opts Options) (*Client, error) {
	observer, err := newObserver(opts.Logger, opts.Registerer)
	if err != nil {
		return nil, err
	}
	c := &Client{caller: Serving, retry: opts.Retry.withDefaults(), observer: observer}
	for _, m := range opts.Mounts {
		prefix, err := parsePrefix(m.Prefix)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(c.mounts, func(other *mount) bool { return other.prefix == prefix }) {
			return nil, errs.Invalid.Errorf("storage prefix %q is given twice", m.Prefix)
		}
		c.mounts = append(c.mounts, &mount{Mount: m, prefix: prefix, traits: m.Driver.Traits()})
		c.areas = append(c.areas, area{prefix: prefix})
	}
	slices.SortFunc(c.mounts, func(a, b *mount) int { return longestFirst(a.prefix, b.prefix) })
	return c, nil
}

func parsePrefix(prefix string) (Location, error) {
	l, err := ParseLocation(prefix)
	if err == nil && climbs(l.Key) {
		err = errs.Invalid.Errorf(`location %q has a ".." part`, prefix)
	}
	return l.folder(), err
}

func longestFirst(a, b Location) int { return cmp.Compare(len(b.Key), len(a.Key)) }

// Close closes the drivers. On a view, from Confine or As, it does nothing.
func (c *Client) Close() error {
	if c.view {
		return nil
	}
	var failures []error
	for _, m := range c.mounts {
		failures = append(failures, m.Driver.Close())
	}
	return errors.Join(failures...)
}

// As returns a view whose requests are admitted and measured as caller's.
func (c *Client) As(caller Caller) *Client {
	view := *c
	view.view, view.caller = true, caller
	return &view
}

// Confine returns a view that touches only what lies under the prefixes, which
// need not exist yet. On a file system it follows no link out of a prefix, and
// no absolute link. A prefix that c cannot reach is Invalid.
func (c *Client) Confine(prefixes ...string) (*Client, error) {
	view := c.As(c.caller)
	view.areas = nil
	for _, text := range prefixes {
		prefix, err := parsePrefix(text)
		if err != nil {
			return nil, err
		}
		outer, ok := c.areaOf(prefix)
		if !ok {
			return nil, errs.Invalid.Errorf("no storage is configured for %q", text)
		}
		// An outer fence stays: the new prefix might itself be a link out of it.
		view.areas = append(view.areas, area{prefix: prefix, fence: cmp.Or(outer.fence, &prefix.Key)})
	}
	slices.SortFunc(view.areas, func(a, b area) int { return longestFirst(a.prefix, b.prefix) })
	return view, nil
}

func (c *Client) areaOf(l Location) (area, bool) {
	for _, a := range c.areas {
		if a.prefix.holds(l) {
			return a, true
		}
	}
	return area{}, false
}

// Check fails with Invalid if location is malformed, and with Forbidden if the
// client may not touch it. A prefix is inside itself. Check makes no request.
func (c *Client) Check(location string) error {
	_, err := c.resolveFolder(location)
	return err
}

// A target is a location, resolved for one caller.
type target struct {
	client   *Client
	mount    *mount
	driver   Driver
	location string // as the caller spelled it
	key      string
}

// resolve finds the object at location.
func (c *Client) resolve(location string) (target, error) {
	l, err := ParseLocation(location)
	if err != nil {
		return target{}, err
	}
	t, err := c.target(location, l)
	// On an object store, the key "a" lies beside the prefix "a/", not in it.
	if (err != nil || l.Key == "") && c.Check(location) == nil {
		return target{}, errs.Invalid.Errorf("location %q is a folder, not a file", location)
	}
	return t, err
}

// resolveFolder finds the prefix at location.
func (c *Client) resolveFolder(location string) (target, error) {
	l, err := ParseLocation(location)
	if err != nil {
		return target{}, err
	}
	return c.target(location, l.folder())
}

func (c *Client) target(location string, l Location) (target, error) {
	a, ok := c.areaOf(l)
	switch {
	case ok:
	case climbs(l.Key):
		return target{}, errs.Forbidden.Errorf(`location %q has a ".." part, which could lead outside allowed_locations`, location)
	case c.confined():
		return target{}, errs.Forbidden.Errorf("location %q is outside the catalog's location and allowed_locations", location)
	default:
		return target{}, errs.Forbidden.Errorf("location %q is outside every prefix under storage, and so outside allowed_locations", location)
	}
	// Every area lies in a mount.
	m := c.mounts[slices.IndexFunc(c.mounts, func(m *mount) bool { return m.prefix.holds(l) })]
	t := target{client: c, mount: m, driver: m.Driver, location: location, key: l.Key}
	if files, ok := m.Driver.(FileSystem); ok {
		t.driver = files.Under(*cmp.Or(a.fence, &m.prefix.Key))
	}
	return t, nil
}

func (c *Client) confined() bool { return len(c.areas) > 0 && c.areas[0].fence != nil }

// child returns the target of a key that lies under the folder t.
func (t target) child(key string) target {
	t.location, t.key = withSlash(t.location)+key[len(t.key):], key
	return t
}
