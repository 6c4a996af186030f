// Package named shows a catalog under the local names of a [names.Rule].
package named

import (
	"context"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/queue"
)

// decorator does not embed the source, so no method can skip the rule by oversight.
type decorator struct {
	resolver
	reserved *queue.Queue // the local names that requests in this process are about to give
}

// Wrap returns c as rule shows it. A hidden object answers as a missing one does, and
// nothing can be given a hidden name. Metadata and properties pass through unchanged.
func Wrap(c catalog.Catalog, rule *names.Rule) catalog.Catalog {
	return WrapSharing(c, rule, new(queue.Queue))
}

// WrapSharing is [Wrap] for one of several wrappers of a source, which reserve new names in one queue.
func WrapSharing(c catalog.Catalog, rule *names.Rule, reserved *queue.Queue) catalog.Catalog {
	if rule.Transparent() {
		return c
	}
	return &decorator{resolver: resolver{source: c, rule: rule}, reserved: reserved}
}

// Resolve returns the name in c, which is not wrapped, of a local table or, if
// local.Name is empty, a namespace. That need not exist, but a hidden one is missing.
func Resolve(ctx context.Context, c catalog.Catalog, rule *names.Rule, local names.ID) (names.ID, error) {
	r := resolver{source: c, rule: rule}
	if local.Name != "" {
		return r.object(ctx, catalog.Table, local)
	}
	ns, err := r.namespace(ctx, local.Namespace)
	return names.ID{Namespace: ns}, err
}

func (c *decorator) Features(ctx context.Context) (catalog.Features, error) {
	return c.source.Features(ctx)
}

func (c *decorator) LoadVersion(ctx context.Context, kind catalog.Kind, metadataLocation string) (catalog.Loaded, error) {
	return c.source.LoadVersion(ctx, kind, metadataLocation)
}
