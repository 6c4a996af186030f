// Package auth says who is calling, and what they may do.
package auth

import (
	"context"
	"crypto/rand"
	"strconv"
	"sync/atomic"

	"github.com/lakegate/lakegate/internal/telemetry"
)

// Anonymous is the name of a caller whom the door cannot identify.
const Anonymous = "anonymous"

// Caller is who a door has found a client to be.
type Caller struct {
	Name   string
	Groups []string
}

// Request is what a door knows of one call, beside its content.
type Request struct {
	ID      string
	Address string // the client's
	Caller  Caller
}

var (
	requestPrefix = rand.Text()[:10] + "-"
	requestCount  atomic.Uint64
)

// NewRequest returns an anonymous request, with an ID that no other has in any process.
func NewRequest(address string) *Request {
	return &Request{ID: requestPrefix + strconv.FormatUint(requestCount.Add(1), 10), Address: address, Caller: Caller{Name: Anonymous}}
}

// RequestID lets the layers below cite the request: see [telemetry.RequestKey].
func (r *Request) RequestID() string { return r.ID }

// WithRequest returns the context of r, which must not change afterwards.
func WithRequest(ctx context.Context, r *Request) context.Context {
	return context.WithValue(ctx, telemetry.RequestKey{}, r)
}

var noRequest = &Request{Caller: Caller{Name: Anonymous}}

// RequestOf returns the request of ctx. Where there is none it is anonymous, so that an oversight grants nothing.
func RequestOf(ctx context.Context) *Request {
	if r, ok := ctx.Value(telemetry.RequestKey{}).(*Request); ok {
		return r
	}
	return noRequest
}
