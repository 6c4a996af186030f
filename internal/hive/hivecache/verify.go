package hivecache

import (
	"context"
	"reflect"

	"github.com/lakegate/lakegate/internal/cache"
)

// maxVerifiers bounds the load that checking puts on the source. A hit that finds them all busy goes unchecked.
const maxVerifiers = 8

// verify reads a hit again, in the background. It is a difference only if no
// event explains it: a change that the next barrier brings is just a newer answer.
func verify[V any](ctx context.Context, c *Cache, r Read[V], served V) {
	select {
	case c.verifiers <- struct{}{}:
	default:
		return
	}
	ctx, stamp := context.WithoutCancel(ctx), r.Scope.Stamp()
	go func() {
		defer func() { <-c.verifiers }()
		if still, ok := cache.Get[kept[V]](r.Scope, r.Key); !ok || !reflect.DeepEqual(still.value, served) {
			return // it was invalidated before the stamp was taken
		}
		item, err := r.loadToKeep(ctx)
		if err != nil {
			return
		}
		same := reflect.DeepEqual(item.Value, served)
		if !same && (c.barrier(ctx, ctx) != nil || r.Scope.Stamp() != stamp) {
			return
		}
		if !same {
			c.differences.Add(1)
			r.Scope.Invalidate()
			c.opts.Log.WarnContext(ctx, "a cached answer differed from the source's, with no event to say so", "read", r.Kind, "about", r.About)
		}
		c.verified.Add(1)
	}()
}
