package catalog

import "context"

// Key marks a request that a client may send again, to be applied only once.
type Key struct {
	ID     string // chosen by the client
	Digest string // of the caller and the whole request
}

type keyKey struct{}

// WithKey returns the context of a request that has a key.
func WithKey(ctx context.Context, key Key) context.Context {
	return context.WithValue(ctx, keyKey{}, key)
}

// WithoutKey returns a context in which a request is run afresh, whatever its key.
func WithoutKey(ctx context.Context) context.Context { return context.WithValue(ctx, keyKey{}, nil) }

// KeyOf returns the key of a request, if it has one.
func KeyOf(ctx context.Context) (Key, bool) {
	key, ok := ctx.Value(keyKey{}).(Key)
	return key, ok
}
