package native

import (
	"cmp"
	"context"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
)

// Survey implements [commit.Store], in one statement and so at one moment.
func (s *Source) Survey(ctx context.Context, _ catalog.Depth) (all []commit.Surveyed, _ error) {
	var path, name, kind, identity, text string
	var unreadable error
	err := s.db.Read().Each(ctx, `
		SELECT path, '', '', '', properties FROM namespaces WHERE catalog = $1
		UNION ALL
		SELECT n.path, o.name, o.kind, o.identity, o.metadata_location
		FROM objects o JOIN namespaces n ON n.id = o.namespace_id WHERE n.catalog = $1`,
		[]any{s.catalog}, []any{&path, &name, &kind, &identity, &text}, func() {
			found := commit.Surveyed{ID: names.ID{Namespace: names.SplitNamespace(path), Name: name}}
			var props catalog.Properties
			if name != "" {
				found.Pointer = commit.Pointer{Kind: loadedKinds[kind], Identity: identity, Location: text}
			} else if err := json.Unmarshal([]byte(text), &props); err != nil {
				unreadable = errs.Corrupt.Errorf("the properties of namespace %s: %w", found.ID.Namespace, err)
			} else if location := props[catalog.LocationProperty]; location != "" {
				found.Locations = []string{location}
			}
			all = append(all, found)
		})
	return all, cmp.Or(err, unreadable)
}
