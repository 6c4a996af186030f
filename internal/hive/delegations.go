package hive

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive/wire"
)

const (
	// maxDelegations bounds the users that have a token. One more ends that of the longest idle.
	maxDelegations = 1000
	// idleAfter is how long a token outlives its user's last call.
	idleAfter = 30 * time.Minute
	// unrenewedLife is how long a token is used if the server will not renew it, and so does not say when it expires.
	unrenewedLife = time.Hour
)

// delegations keeps a token for each user who has called lately.
type delegations struct {
	call       func(context.Context, request) (wire.Struct, error)
	disconnect func(user string)
	renewer    string
	policy     credential.Policy
	background *background
	log        *slog.Logger

	mu    sync.Mutex
	users map[string]*delegation
}

// delegation is the succession of one user's tokens.
type delegation struct {
	user    string
	tokens  *credential.Manager[issued]
	used    time.Time     // under delegations.mu
	evicted chan struct{} // closed to end it early

	mu   sync.Mutex // held through each renewal, and the end
	live *issued
}

// issued is a token, and how long it is good for.
type issued struct {
	Token
	expires, maxExpiry time.Time
}

// userToken is the token for one call.
type userToken struct {
	*credential.Lease[issued]
	user string
	from *credential.Manager[issued]
}

func (ds *delegations) tokenOf(ctx context.Context, user string) (*userToken, error) {
	d, isNew := ds.touch(user)
	if isNew {
		ds.background.run(func(ctx context.Context) { ds.watch(ctx, d) })
	}
	lease, err := d.tokens.Current(ctx)
	if err != nil {
		return nil, err
	}
	return &userToken{Lease: lease, user: user, from: d.tokens}, nil
}

func (ds *delegations) touch(user string) (_ *delegation, isNew bool) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	if d := ds.users[user]; d != nil {
		d.used = time.Now()
		return d, false
	}
	if len(ds.users) == maxDelegations {
		idlest := slices.MinFunc(slices.Collect(maps.Values(ds.users)), func(a, b *delegation) int { return a.used.Compare(b.used) })
		delete(ds.users, idlest.user)
		close(idlest.evicted)
	}
	d := &delegation{user: user, used: time.Now(), evicted: make(chan struct{})}
	d.tokens = credential.NewManager(func(ctx context.Context) (issued, time.Time, error) {
		token, err := ds.refresh(ctx, d)
		return token, token.expires, err
	}, credential.Options{Name: fmt.Sprintf("the metastore's user %q", user), Policy: ds.policy, Log: ds.log})
	ds.users[user] = d
	return d, true
}

// watch ends d once it is idle or evicted, or the client is closed.
func (ds *delegations) watch(ctx context.Context, d *delegation) {
	for left := idleAfter; left > 0; {
		select {
		case <-time.After(left):
			left = ds.dropIfIdle(d)
		case <-d.evicted:
			left = 0
		case <-ctx.Done():
			left = 0
		}
	}
	d.tokens.Close()
	ds.disconnect(d.user)
	d.mu.Lock()
	defer d.mu.Unlock()
	ds.cancel(ctx, d)
}

func (ds *delegations) dropIfIdle(d *delegation) (left time.Duration) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	if left = idleAfter - time.Since(d.used); left <= 0 && ds.users[d.user] == d {
		delete(ds.users, d.user)
	}
	return left
}

// refresh renews d's token, or replaces one that the server will not renew any further.
func (ds *delegations) refresh(ctx context.Context, d *delegation) (issued, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.live != nil && d.live.expires.Before(d.live.maxExpiry) {
		err := ds.renew(ctx, d.live)
		if _, refused := errors.AsType[*Exception](err); !refused {
			return *d.live, err
		}
	}
	next, err := ds.obtain(ctx, d.user)
	if err != nil {
		return issued{}, err
	}
	ds.cancel(ctx, d)
	d.live = &next
	return next, nil
}

func (ds *delegations) obtain(ctx context.Context, user string) (issued, error) {
	text, err := result[wire.String](ds.ask(ctx, getToken, wire.String(user), wire.String(ds.renewer)))
	if Threw(err, Meta) {
		return issued{}, fmt.Errorf("%w (hadoop.proxyuser.* on the metastore must let %s act for this user, from this host)", err, ds.renewer)
	} else if err != nil {
		return issued{}, err
	}
	token, err := ParseToken(string(text))
	if err != nil {
		return issued{}, err
	}
	id, err := ParseTokenID(token.Identifier)
	if err != nil {
		return issued{}, err
	}
	next := issued{Token: token, maxExpiry: id.MaxExpiry}
	if err := ds.renew(ctx, &next); err != nil { // only a renewal tells when it expires
		ds.log.DebugContext(ctx, "cannot renew a new delegation token, and will replace it instead", "user", user, "error", err)
		next.expires = time.Now().Add(min(unrenewedLife, time.Until(id.MaxExpiry)))
	}
	return next, nil
}

func (ds *delegations) renew(ctx context.Context, token *issued) error {
	millis, err := result[wire.I64](ds.ask(ctx, renewToken, wire.String(token.Reveal())))
	if err == nil {
		token.expires = time.UnixMilli(int64(millis))
	}
	return err
}

// cancel tries once, even if ctx has ended: a token that is left behind expires by itself.
func (ds *delegations) cancel(ctx context.Context, d *delegation) {
	if d.live == nil {
		return
	}
	ctx, stop := context.WithTimeoutCause(context.WithoutCancel(ctx), parting, errs.Unavailable.Errorf("no answer within %s", parting))
	defer stop()
	if _, err := ds.ask(ctx, cancelToken, wire.String(d.live.Reveal())); err != nil {
		ds.log.InfoContext(ctx, "cannot cancel a delegation token", "user", d.user, "error", err)
	}
	d.live = nil
}

func (ds *delegations) ask(ctx context.Context, m *Method, args ...wire.Value) (wire.Struct, error) {
	return ds.call(AsItself(ctx), request{method: m, args: wire.Args(args...)})
}
