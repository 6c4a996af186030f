package admin

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
)

// The bounds of a search.
const (
	defaultMatches = 100
	maxMatches     = 1000
	searchTime     = 10 * time.Second
	maxListings    = 10_000 // in each catalog
	maxFailures    = 10     // in each catalog
)

// Matches is the reply to GET /admin/v1/search. It is whole only if CutShort and Failures are both empty.
type Matches struct {
	Entries  []Entry   `json:"objects"`
	CutShort string    `json:"cut_short,omitempty"` // why the search stopped early
	Failures []Failure `json:"failures"`
}

// Failure is a catalog or namespace that could not be searched.
type Failure struct {
	Name  string `json:"name"`
	Error string `json:"error"`
}

func (l librarian) search(r *http.Request, _ []string) (any, error) {
	scope, err := scopeIn(r, l.guard, "search", "q", "limit")
	if err != nil {
		return nil, err
	}
	limit, err := limitIn(r)
	if err != nil {
		return nil, err
	}
	text := r.URL.Query().Get("q")
	if text == "" {
		return nil, errs.Invalid.Errorf("q: is required")
	}
	s := &search{browser: l.browser(r), text: strings.ToLower(text), limit: min(cmp.Or(limit, defaultMatches), maxMatches)}
	return s.run(r.Context(), scope)
}

// A search walks the catalogs side by side, so that one which hangs hides nothing of the others, and keeps the best matches.
type search struct {
	browser Browser
	text    string // in lower case
	limit   int

	mu       sync.Mutex
	best     []match
	total    int
	failures []Failure
	stops    []string
}

type match struct {
	Entry
	surplus int // how much longer the name is than the text
}

func (s *search) run(ctx context.Context, scope []string) (Matches, error) {
	ctx, cancel := context.WithTimeout(ctx, searchTime)
	defer cancel()
	top, err := s.browser.Contents(ctx, scope)
	if err != nil {
		return Matches{}, err
	}
	below := s.consider(top)
	if len(scope) > 0 {
		s.walk(ctx, names.Format(scope...), below)
	} else {
		var walks sync.WaitGroup
		for _, c := range below {
			walks.Go(func() { s.walk(ctx, c.Name, []Entry{c}) })
		}
		walks.Wait()
	}

	slices.Sort(s.stops)
	if s.total > len(s.best) {
		s.stops = append(s.stops, fmt.Sprintf("these are the closest %d of %d matches", len(s.best), s.total))
	}
	slices.SortFunc(s.failures, func(a, b Failure) int { return cmp.Compare(a.Name, b.Name) })
	found := Matches{CutShort: strings.Join(s.stops, "; "), Failures: s.failures}
	for _, m := range s.best {
		found.Entries = append(found.Entries, m.Entry)
	}
	return found, nil
}

// walk searches all that is in todo, breadth first. It is part of what is called within.
func (s *search) walk(ctx context.Context, within string, todo []Entry) {
	for listed, failed := 0, 0; listed < len(todo); listed++ {
		if listed == maxListings {
			s.stop("only the first %d namespaces of %s were searched", listed, within)
			return
		} else if failed == maxFailures {
			s.stop("the search of %s was given up after %d failures", within, failed)
			return
		}
		parent := todo[listed]
		entries, err := s.browser.Contents(ctx, parent.Path)
		switch {
		case err == nil:
			todo = append(todo, s.consider(entries)...)
		case ctx.Err() != nil:
			s.fail(within, fmt.Errorf("the search ran out of its %s at %s", searchTime, parent.Name))
			return
		case errs.Is(err, errs.NotFound) && parent.Kind == KindNamespace: // dropped since its parent was listed
		default:
			failed++
			s.fail(parent.Name, err)
		}
	}
}

// consider keeps the entries that are among the best so far, and returns those that may hold others.
func (s *search) consider(entries []Entry) (parents []Entry) {
	var found []match
	for _, e := range entries {
		if e.Kind == KindCatalog || e.Kind == KindNamespace {
			parents = append(parents, e)
		}
		if m, ok := s.match(e); ok {
			found = append(found, m)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.total += len(found)
	s.best = append(s.best, found...)
	slices.SortFunc(s.best, func(a, b match) int {
		return cmp.Or(cmp.Compare(a.surplus, b.surplus), slices.Compare(a.Path, b.Path), cmp.Compare(a.Kind, b.Kind))
	})
	s.best = s.best[:min(len(s.best), s.limit)]
	return parents
}

// match looks in the last part of a name, and in one more part for each dot in the text.
func (s *search) match(e Entry) (match, bool) {
	parts := min(len(e.Path), 1+strings.Count(s.text, "."))
	name := strings.ToLower(strings.Join(e.Path[len(e.Path)-parts:], "."))
	return match{e, len(name) - len(s.text)}, strings.Contains(name, s.text)
}

func (s *search) stop(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stops = append(s.stops, fmt.Sprintf(format, args...))
}

func (s *search) fail(name string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures = append(s.failures, Failure{Name: name, Error: err.Error()})
}
