//go:build interop

package rig

import (
	"context"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
)

// Relay makes any call of the metastore's API. It returns the result, or as an error the exception that was thrown.
func Relay(ctx context.Context, client *hive.Client, method string, args ...wire.Value) (wire.Value, error) {
	m, _ := hive.LookUp(method)
	reply, err := client.Relay(ctx, hive.Call{Method: m, Args: wire.Args(args...)})
	if err != nil {
		return nil, err
	}
	return wire.Get[wire.Value](reply, 0), client.Thrown(m, reply)
}
