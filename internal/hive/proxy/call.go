package proxy

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/hivecache"
	"github.com/lakegate/lakegate/internal/hive/wire"
)

// call is one call on its way through. It must not change once a load has begun, which may outlive it.
type call struct {
	*Session
	method *hive.Method
	args   wire.Struct // the client's, until toSource has made them the source's
	naming
	restriction string // of the caller
	commits     bool   // to an Iceberg table
}

func (c *call) answer(ctx context.Context) (wire.Encoded, error) {
	if c.NoTokens != nil && c.method.ConcernsTokens() { // first, since no grant would help
		c.Access.Record(ctx, c.method.Name(), nil, c.NoTokens)
		return wire.Encoded{}, c.NoTokens
	}
	if err := c.authorize(ctx); err != nil {
		return wire.Encoded{}, err
	}
	switch name := c.method.Name(); {
	case name == "set_ugi":
		return c.setUser(), nil
	case name == "setMetaConf":
		return c.setConf(ctx)
	case c.method.Writes():
		reply, err := c.recordedWrite(ctx)
		return wire.Encode(reply), err
	}
	asked := c.args
	if err := c.toSource(ctx); err != nil {
		return wire.Encoded{}, err
	}
	if c.method.Topic != hive.TopicNone {
		return c.read(ctx, asked)
	}
	reply, err := c.relay(ctx, c.caller)
	return wire.Encode(reply), err
}

// setUser answers as a server does: with the groups, and then the user.
func (c *call) setUser() wire.Encoded {
	if c.user != "" {
		return wire.Encode(wire.Struct{{ID: 0, Value: wire.StringList([]string{c.user})}})
	}
	user, groups := c.args.Text(1), wire.Get[wire.List](c.args, 2).Strings()
	c.caller = c.caller.As(user, groups)
	return wire.Encode(wire.Struct{{ID: 0, Value: wire.StringList(append(slices.Clip(groups), user))}})
}

// setConf adopts a setting once a connection has been made with it.
func (c *call) setConf(ctx context.Context) (wire.Encoded, error) {
	caller := c.caller.With(c.args.Text(1), c.args.Text(2))
	getConf, _ := hive.LookUp("getMetaConf")
	if _, err := c.Client.Relay(ctx, hive.Call{Method: getConf, Args: c.args.Without(2), Caller: caller}); err != nil {
		return wire.Encoded{}, err
	}
	c.caller = caller
	return wire.Encode(nil), nil
}

// relay passes the call on, and returns the reply under local names.
func (c *call) relay(ctx context.Context, caller hive.Caller) (wire.Struct, error) {
	reply, err := c.Client.Relay(ctx, hive.Call{Method: c.method, Args: c.args, Caller: caller})
	if err != nil {
		return nil, err
	}
	if c.method.Name() == "get_next_notification" {
		return c.relayEvents(ctx, reply), nil
	}
	return c.toLocal(ctx, reply)
}

func (c *call) relayEvents(ctx context.Context, reply wire.Struct) wire.Struct {
	response := wire.Get[wire.Struct](reply, 0)
	structs := wire.Get[wire.List](response, 1).Structs()
	events := make([]hive.Event, len(structs))
	for i, s := range structs {
		events[i] = hive.Event(s)
	}
	if c.Cache.Relayed(events); c.Rule.Transparent() && c.restriction == "" || len(events) == 0 {
		return reply
	}
	for i, e := range events {
		structs[i] = wire.Struct(e.Renamed(func(name hive.TableName) (hive.TableName, bool) {
			local, visible, _ := c.local(name)
			return local, visible && c.shows(ctx, local)
		}))
	}
	return reply.With(0, response.With(1, wire.StructList(structs...)))
}

// thrownReply is a reply that holds an exception which must not be cached.
type thrownReply struct{ body wire.Encoded }

func (*thrownReply) Error() string { return "the metastore threw an exception" }

// read answers from the cache, where the reply to what was asked is kept as it is sent.
func (c *call) read(ctx context.Context, asked wire.Struct) (wire.Encoded, error) {
	name, caller := c.method.Name(), c.caller
	key := append(append(append(make([]byte, 0, 256), c.restriction...), 0), name...)
	key = asked.Append(append(append(key, 0), caller.Key()...))
	subject := c.method.Args.Subject(c.args).Normal()
	return hivecache.Get(ctx, c.Cache, hivecache.Read[wire.Encoded]{
		Kind: name, Key: string(key), About: subject, Compact: wire.Encoded.Compact,
		Scope: c.Cache.Scope(c.method.Topic, subject, c.method.Partitions(c.args)...),
		Load: func(ctx context.Context) (item cache.Item[wire.Encoded], err error) {
			reply, err := c.relay(ctx, caller)
			if err != nil {
				return item, err
			}
			item.Value = wire.Encode(reply)
			if thrown := c.Client.Thrown(c.method, reply); thrown != nil && !isAbsence(thrown) {
				return item, &thrownReply{item.Value}
			}
			// Hive's clients commit on the pointer that they read.
			item.Private = c.method.Topic != hive.TopicPartitions && holdsPointer(reply)
			item.Size = item.Value.Size()
			return item, nil
		},
	})
}

// isAbsence is false where a server whose own database failed gives the cause after the name.
func isAbsence(err error) bool {
	thrown, ok := errors.AsType[*hive.Exception](err)
	return ok && thrown.Type == hive.NoSuchObject && !strings.Contains(thrown.Message, ": ")
}

// holdsPointer reports whether there is an Iceberg table anywhere in v.
func holdsPointer(v wire.Value) bool {
	switch v := v.(type) {
	case wire.Struct:
		return slices.ContainsFunc(v, func(f wire.Field) bool { return holdsPointer(f.Value) })
	case wire.List:
		return slices.ContainsFunc(v.Items, holdsPointer)
	case wire.Map:
		return slices.ContainsFunc(v.Entries, func(e wire.Entry) bool { return e.Key == wire.String("metadata_location") })
	default:
		return false
	}
}
