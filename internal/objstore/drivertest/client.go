// Package drivertest holds the conformance suite that every storage driver
// passes, and what tests elsewhere need of storage: a client of local files,
// faults to inject, and a dialer that stays on this machine.
package drivertest

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/local"
)

// LocalClient returns a client of all local files, under at most one policy,
// such as a [Faults].
func LocalClient(t testing.TB, policy ...objstore.Policy) *objstore.Client {
	t.Helper()
	return Client(t, "file:///", local.New(), policy...)
}

// Client returns a client of one mount that retries quickly and is closed with
// the test. At most one policy may be given, which holds for every caller.
func Client(t testing.TB, prefix string, driver objstore.Driver, policy ...objstore.Policy) *objstore.Client {
	t.Helper()
	mount := objstore.Mount{Prefix: prefix, Driver: driver}
	if len(policy) > 1 {
		t.Fatalf("got %d policies, want at most one", len(policy))
	} else if len(policy) == 1 {
		mount.Policies = map[objstore.Caller]objstore.Policy{objstore.Serving: policy[0], objstore.Recycler: policy[0]}
	}
	client, err := objstore.New(objstore.Options{Mounts: []objstore.Mount{mount}, Retry: objstore.Retry{Backoff: time.Millisecond}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := client.Close(); err != nil {
			t.Errorf("closing the storage client: %v", err)
		}
	})
	return client
}

// DialLoopback connects only to a loopback IP address, and looks up no name.
func DialLoopback(ctx context.Context, network, address string) (net.Conn, error) {
	if to, err := netip.ParseAddrPort(address); err != nil || !to.Addr().IsLoopback() {
		return nil, fmt.Errorf("a test may not connect to %s, which is not a loopback address", address)
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}
