package objstore

import (
	"context"
	"crypto/sha256"
	"iter"
	"strings"

	"github.com/lakegate/lakegate/internal/errs"
)

// Entry is an object in a listing.
type Entry struct {
	// Location starts with the listing's prefix, as the caller spelled it.
	Location string
	Object
}

// List yields every object under the folder prefix, at any depth, without
// folders and their markers. It fetches a page only when the last is used up.
// A missing folder is empty. An error is the last thing yielded, and means
// that the listing is incomplete.
func (c *Client) List(ctx context.Context, prefix string) iter.Seq2[Entry, error] {
	return c.list(ctx, prefix, ListQuery{})
}

// ListNames is like List, but faster on a file system, where a file's size and
// time take a call of their own. There its Size is -1 and its Modified is zero.
func (c *Client) ListNames(ctx context.Context, prefix string) iter.Seq2[Entry, error] {
	return c.list(ctx, prefix, ListQuery{NamesOnly: true})
}

// ListFolder is like List, but yields only what lies directly in the folder,
// with one entry for each subfolder.
func (c *Client) ListFolder(ctx context.Context, prefix string) iter.Seq2[Entry, error] {
	return c.list(ctx, prefix, ListQuery{Shallow: true})
}

func (c *Client) list(ctx context.Context, prefix string, query ListQuery) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		t, err := c.resolveFolder(prefix)
		if err != nil {
			yield(Entry{}, err)
			return
		}
		for entry, err := range t.entries(ctx, query) {
			hidden := entry.Folder && (!query.Shallow || entry.Key == t.key)
			if !hidden && !yield(entry, err) {
				return
			}
		}
	}
}

// entries yields all that the store lists under t, with markers as folders.
func (t target) entries(ctx context.Context, query ListQuery) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		query := query
		query.Prefix = t.key
		var tokens tokenTrail
		for {
			page, err := t.page(ctx, query)
			if err != nil {
				yield(Entry{}, err)
				return
			}
			for _, object := range page.Objects {
				object.Folder = object.Folder || strings.HasSuffix(object.Key, "/") && object.Size == 0
				if !yield(Entry{Location: t.child(object.Key).location, Object: object}, nil) {
					return
				}
			}
			if query.Token = page.Next; query.Token == "" {
				return
			}
			if err := tokens.follow(query.Token); err != nil {
				yield(Entry{}, describe(OpList, t.location, err))
				return
			}
		}
	}
}

// ListPage returns one page as the store gives it. The query's Prefix is the
// location of a folder.
func (c *Client) ListPage(ctx context.Context, query ListQuery) (Page, error) {
	t, err := c.resolveFolder(query.Prefix)
	if err != nil {
		return Page{}, err
	}
	query.Prefix, query.Limit = t.key, max(query.Limit, 0)
	return t.page(ctx, query)
}

func (t target) page(ctx context.Context, query ListQuery) (Page, error) {
	page, err := fetch(ctx, t, OpList, func() (Page, error) { return t.driver.List(ctx, query) })
	if errs.Is(err, errs.NotFound) {
		if query.Token == "" { // some stores answer so for a prefix with no keys
			return Page{}, nil
		}
		err = errs.Unavailable.Errorf("the listing broke off: %w", err)
	}
	if err != nil {
		return Page{}, err
	}
	for _, object := range page.Objects {
		if err := t.checkListed(OpList, object.Key); err != nil {
			return Page{}, err
		}
	}
	return page, nil
}

// checkListed refuses a key that was not asked for, before anyone deletes it.
func (t target) checkListed(op Op, key string) error {
	if !strings.HasPrefix(key, t.key) {
		return describe(op, t.location, errs.Unavailable.Errorf("the store listed %q, which is outside the prefix", key))
	}
	return nil
}

// tokenTrail holds a digest of each token of a listing, to notice a circle.
type tokenTrail map[[sha256.Size]byte]bool

func (trail *tokenTrail) follow(token string) error {
	digest := sha256.Sum256([]byte(token))
	if (*trail)[digest] {
		return errs.Unavailable.Errorf("the store repeated a page token")
	}
	if *trail == nil {
		*trail = tokenTrail{}
	}
	(*trail)[digest] = true
	return nil
}
