package thrift

import (
	"context"
	"net"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/auth/guard"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/proxy"
	"github.com/lakegate/lakegate/internal/hive/wire"
)

// anonymous makes each call an anonymous request from address.
type anonymous struct {
	Session
	address string
}

func (s anonymous) Answer(ctx context.Context, method string, args wire.Struct) (wire.Kind, wire.Encoded, bool) {
	return s.Session.Answer(auth.WithRequest(ctx, auth.NewRequest(s.address)), method, args)
}

// asRequest gives an id to what happens outside a session's calls, such as a login or a refusal.
func asRequest(ctx context.Context, socket net.Conn) context.Context {
	address, _, _ := net.SplitHostPort(socket.RemoteAddr().String())
	return auth.WithRequest(ctx, auth.NewRequest(address))
}

// Access puts a proxy's questions to the guard of its catalog.
func Access(g *guard.Guard) proxy.Access { return access{g} }

type access struct{ guard *guard.Guard }

var levels = [...]auth.Level{hive.ToSee: auth.Read, hive.ToRead: auth.Read, hive.ToWrite: auth.Write, hive.ToAdminister: auth.Admin}

func (a access) Restriction(ctx context.Context) string {
	if a.guard.Allows(ctx, auth.Admin) {
		return ""
	}
	return auth.RequestOf(ctx).Caller.Name
}

func (a access) Allows(ctx context.Context, need hive.Need) bool {
	if need.Right == hive.ToSee {
		return a.guard.Sees(ctx, pathOf(need.On)...)
	}
	return a.guard.Allows(ctx, levels[need.Right], pathOf(need.On)...)
}

func (a access) Require(ctx context.Context, method string, need hive.Need) error {
	if need.Right == hive.ToSee {
		return a.guard.RequireSome(ctx, method, auth.Read, pathOf(need.On)...)
	}
	return a.guard.Require(ctx, method, levels[need.Right], pathOf(need.On)...)
}

func (a access) Record(ctx context.Context, method string, on []hive.TableName, err error) {
	paths := make([][]string, len(on))
	for i, name := range on {
		paths[i] = pathOf(name)
	}
	a.guard.Record(ctx, method, err, paths...)
}

func pathOf(name hive.TableName) []string {
	switch {
	case name.Database == "":
		return nil
	case name.Table == "":
		return []string{name.Database}
	default:
		return []string{name.Database, name.Table}
	}
}
