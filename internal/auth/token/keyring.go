package token

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/time/rate"

	"github.com/lakegate/lakegate/internal/errs"
)

const (
	keysFresh    = 5 * time.Minute // then they are fetched again, while they go on serving
	keysUsable   = time.Hour       // then they serve no more, since any may have been withdrawn
	fetchTimeout = 10 * time.Second

	// Anyone can show a token that no key fits, so fetches are rationed.
	fetchBurst    = 3
	fetchInterval = 5 * time.Second
	retryInterval = time.Second // after a failure
)

// keyring holds a provider's public keys. It fetches them only when a token is shown, one fetch at a time.
type keyring struct {
	fetch  func(context.Context) ([]jose.JSONWebKey, error)
	log    *slog.Logger
	ration *rate.Limiter

	mu       sync.Mutex
	keys     []jose.JSONWebKey
	fetched  time.Time
	failure  error // of the last fetch
	failed   time.Time
	fetching chan struct{} // nil, or closed when the running fetch ends
}

func newKeyring(fetch func(context.Context) ([]jose.JSONWebKey, error), log *slog.Logger) *keyring {
	return &keyring{fetch: fetch, log: log, ration: rate.NewLimiter(rate.Every(fetchInterval), fetchBurst)}
}

// verify returns the claims of t, if one of the provider's keys has signed it.
func (k *keyring) verify(ctx context.Context, t parsed) (map[string]any, error) {
	keys, age, _ := k.held()
	if claims := signedBy(keys, t); claims != nil {
		if age > keysFresh {
			k.refresh(ctx)
		}
		return claims, nil
	}

	if done := k.refresh(ctx); done != nil {
		select {
		case <-done:
		case <-ctx.Done():
			return nil, errs.Unavailable.Errorf("wait for the identity provider's keys: %w", context.Cause(ctx))
		}
	}
	keys, _, failure := k.held()
	if claims := signedBy(keys, t); claims != nil {
		return claims, nil
	}
	if failure != nil {
		return nil, errs.Unavailable.Errorf("the token cannot be checked, because the identity provider's keys cannot be fetched: %w", failure)
	}
	return nil, errs.Unauthenticated.Errorf("the token is signed by none of the identity provider's keys")
}

func (k *keyring) held() (keys []jose.JSONWebKey, age time.Duration, failure error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if age = time.Since(k.fetched); age < keysUsable {
		keys = k.keys
	}
	return keys, age, k.failure
}

// refresh starts a fetch if none is running and one is allowed. It returns nil if there is none to wait for.
func (k *keyring) refresh(ctx context.Context) <-chan struct{} {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.fetching == nil && k.mayFetch() {
		k.fetching = make(chan struct{})
		go k.replace(context.WithoutCancel(ctx))
	}
	return k.fetching
}

func (k *keyring) mayFetch() bool {
	if k.failure != nil {
		return time.Since(k.failed) >= retryInterval
	}
	return k.ration.Allow()
}

func (k *keyring) replace(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	keys, err := k.fetch(ctx)

	k.mu.Lock()
	defer k.mu.Unlock()
	if err != nil && k.failure == nil {
		k.log.WarnContext(ctx, "the identity provider's keys cannot be fetched", "error", err)
	}
	if k.failure = err; err == nil {
		k.keys, k.fetched = keys, time.Now()
	} else {
		k.failed = time.Now()
	}
	close(k.fetching)
	k.fetching = nil
}

// signedBy returns the claims of t, or nil unless one of keys has signed it.
func signedBy(keys []jose.JSONWebKey, t parsed) (claims map[string]any) {
	header := t.Headers[0]
	for _, key := range keys {
		fits := (header.KeyID == "" || header.KeyID == key.KeyID) && (key.Algorithm == "" || key.Algorithm == header.Algorithm)
		if fits && t.Claims(key.Key, &claims) == nil {
			return claims
		}
	}
	return nil
}
