// Package territory keeps a caller from reaching the files of others by its choice of a location.
package territory

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
)

// Map judges the placements of every catalog in a process.
//
// A placement joins the pending ones before it surveys the sources, and leaves once its
// write has ended. So each earlier one is either pending when it joins, or in its survey.
type Map struct {
	log   *slog.Logger
	sites []*site
	*Placements
}

// Placements are those that are pending. The maps of an old and a new configuration share them.
type Placements struct {
	mu      sync.Mutex
	pending []*claim
}

// A claim is a placement, from its check to the end of its write.
type claim struct {
	site   *site
	id     names.ID
	wishes []wish

	judged  chan struct{}
	allowed bool // once judged
}

// New returns a map with no catalogs.
func New(pending *Placements, log *slog.Logger) *Map { return &Map{log: log, Placements: pending} }

// Add returns the placer of c. Every catalog must be added before any placer is called.
func (m *Map) Add(c Catalog) catalog.Placer {
	s := &site{Catalog: c, roots: foldersOf(c.Roots)}
	m.sites = append(m.sites, s)
	return func(ctx context.Context, p catalog.Placement) (func(), error) { return m.place(ctx, s, p) }
}

func (m *Map) place(ctx context.Context, s *site, p catalog.Placement) (done func(), _ error) {
	if p.Unique { // nothing is in a fresh folder, and no table may be above its namespace's
		return func() {}, nil
	}
	c := &claim{site: s, id: p.ID, judged: make(chan struct{})}
	for _, field := range slices.Sorted(maps.Keys(p.Locations)) {
		w, err := wishFor(field, p.Locations[field])
		if err != nil {
			return nil, err
		}
		c.wishes = append(c.wishes, w)
	}

	earlier := m.join(c)
	defer func() {
		if close(c.judged); !c.allowed {
			m.leave(c)
		}
	}()
	if err := m.judge(ctx, c, earlier); err != nil {
		return nil, err
	}
	c.allowed = true
	return func() { m.leave(c) }, nil
}

func (m *Placements) join(c *claim) (earlier []*claim) {
	m.mu.Lock()
	defer m.mu.Unlock()
	earlier = slices.Clone(m.pending)
	m.pending = append(m.pending, c)
	return earlier
}

func (m *Placements) leave(c *claim) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.pending = slices.DeleteFunc(m.pending, func(other *claim) bool { return other == c })
}

func (m *Map) judge(ctx context.Context, c *claim, earlier []*claim) error {
	for _, s := range m.sites {
		if s != c.site && !s.near(c.wishes) || s.Guard.Allows(ctx, auth.Write) {
			continue
		}
		if err := s.checkRoots(ctx, c); err != nil {
			return err
		}
		if err := m.survey(ctx, s, c); err != nil {
			return err
		}
	}
	for _, other := range earlier {
		if err := c.yieldTo(ctx, other); err != nil {
			return err
		}
	}
	return nil
}

func (m *Map) survey(ctx context.Context, s *site, c *claim) error {
	holdings, err := s.surveys.Do(catalog.WithoutUserToken(ctx), "", s.Holdings)
	if ctx.Err() != nil {
		return errs.Unavailable.Errorf("check the location: %w", context.Cause(ctx))
	} else if err != nil {
		// The cause can name any table, so it is for the operator alone.
		m.log.ErrorContext(ctx, "cannot survey a catalog to check a location", "catalog", s.Name, "error", err)
		return errs.Unavailable.Errorf("cannot check the location against the tables of catalog %s; the server's log says why", s.Name)
	}
	for _, h := range holdings {
		if err := s.checkHolder(ctx, c, h.ID, foldersOf(h.Locations)); err != nil {
			return err
		}
	}
	return nil
}

// yieldTo refuses c if an earlier claim stands in its way and is allowed. It waits only for that
// verdict, which waits for no write and no later claim, so a transaction can hold several claims.
func (c *claim) yieldTo(ctx context.Context, earlier *claim) error {
	if earlier.site.Guard.Allows(ctx, auth.Write) {
		return nil
	}
	folders := make([]folder, len(earlier.wishes))
	for i, w := range earlier.wishes {
		folders[i] = w.folder
	}
	refusal := earlier.site.checkHolder(ctx, c, earlier.id, folders)
	if refusal == nil {
		return nil
	}
	select {
	case <-earlier.judged:
	case <-ctx.Done():
		return errs.Unavailable.Errorf("check the location: %w", context.Cause(ctx))
	}
	if earlier.allowed {
		return refusal
	}
	return nil
}
