package vend

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/objstore"
)

const (
	// javaWindow is how long before its expiry Java takes a credential for stale, and asks again at each use.
	javaWindow = 5 * time.Minute
	// leastUse is for how long a credential must be of use to a client, unless its ttl is too short for that.
	leastUse = time.Minute
	// issueTimeout ends a request that several callers may be waiting for, and is below their own timeouts.
	issueTimeout = 15 * time.Second
)

// issued is a credential, as clients take it. It is shared: never modify it.
type issued struct {
	catalog.StorageCredential
	refreshKey string    // the property that says where to get the next
	stale      time.Time // from when it is no longer handed out
}

// credentials returns one for each need of a table.
func (d *decorator) credentials(ctx context.Context, loaded catalog.Loaded, write bool) ([]issued, error) {
	needs, err := d.needsOf(ctx, loaded)
	if err != nil {
		return nil, err
	}
	credentials := make([]issued, len(needs))
	for i, n := range needs {
		name := "write=" + strconv.FormatBool(write) + n.key
		c, ok := cache.Get[issued](d.Cache, name)
		if !ok || !time.Now().Before(c.stale) {
			c, err = cache.Load(ctx, d.Cache, name, 0, func(ctx context.Context) (cache.Item[issued], error) { return d.issue(ctx, n, write) })
		}
		if err != nil {
			return nil, err
		}
		credentials[i] = c
	}
	return credentials, nil
}

func (d *decorator) issue(ctx context.Context, n need, write bool) (item cache.Item[issued], _ error) {
	ctx, cancel := context.WithTimeout(ctx, issueTimeout)
	defer cancel()
	// Metadata files are lakegate's alone to write: their content says what is vended.
	vended, err := d.Files.Vend(ctx, objstore.Scope{Folders: n.folders, Write: write, Sealed: iceberg.MetadataEndings, TTL: n.store.TTL})
	if err != nil {
		return item, err
	}
	left := time.Until(vended.Expires)
	if left < min(n.store.TTL/2, leastUse) {
		return item, fmt.Errorf("the store's credential has only %s left; check this machine's clock, and renewal", left.Round(time.Second))
	}
	margin := left / 2
	if n.store.TTL > javaWindow {
		margin = max(margin, javaWindow+leastUse)
	}
	id, idErr := vended.AccessKeyID.Reveal()
	secret, secretErr := vended.SecretAccessKey.Reveal()
	token, tokenErr := vended.Token.Reveal()
	config, refreshKey := n.store.properties(n.folders[0], revealed{id, secret, token, strconv.FormatInt(vended.Expires.UnixMilli(), 10)})
	item.Value = issued{catalog.StorageCredential{Prefix: n.prefix(), Config: config}, refreshKey, vended.Expires.Add(-margin)}
	for key, value := range config {
		item.Size += int64(len(key) + len(value))
	}
	return item, errors.Join(idErr, secretErr, tokenErr)
}
