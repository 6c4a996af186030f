package hive

import (
	"context"
	"errors"
	"strings"

	"github.com/lakegate/lakegate/internal/hive/wire"
)

// Call is a call that a client of the metastore's API composed.
type Call struct {
	Method *Method
	Args   wire.Struct
	Caller Caller
	Held   *Lock // if not nil, the call is sent only while this is ours
}

// Relay makes the call, through other methods if the server lacks its own.
// The reply holds the result or a declared exception, which [Client.Thrown]
// finds. A write fails as the package describes, and any call may fail with a
// [*Fault] or [ErrUnknownMethod].
func (c *Client) Relay(ctx context.Context, call Call) (wire.Struct, error) {
	return c.relay(ctx, call, 0)
}

// maxTranslations ends a chain of methods that stand in for each other.
const maxTranslations = 3

func (c *Client) relay(ctx context.Context, call Call, depth int) (wire.Struct, error) {
	m := call.Method
	standIn := detour(m, call.Args)
	if standIn == nil && (m.standIn == nil || !c.lacks(m)) {
		reply, err := c.sendAsIs(ctx, call)
		if m.standIn == nil || !errors.Is(err, ErrUnknownMethod) {
			return reply, err
		}
		c.known.Store(m, presence{epoch: c.Epoch()})
	}
	if depth == maxTranslations {
		return nil, &NotSentError{ErrUnknownMethod}
	}

	if standIn == nil {
		standIn = m.standIn
	}
	result, err := standIn(call.Args, func(name string, args wire.Struct) (wire.Value, error) {
		call.Method, call.Args = methods[name], args
		reply, err := c.relay(ctx, call, depth+1)
		if err == nil {
			err = c.Thrown(call.Method, reply)
		}
		return wire.Get[wire.Value](reply, 0), err
	})
	if thrown, ok := errors.AsType[*Exception](err); ok {
		if reply, declared := m.Throw(thrown.Message, thrown.Type, Meta); declared {
			return reply, nil
		}
	}
	if err != nil || result == nil {
		return nil, err
	}
	return wire.Struct{{ID: 0, Value: result}}, nil
}

// Thrown returns the exception in a reply to m, or nil if there is none.
func (c *Client) Thrown(m *Method, reply wire.Struct) error {
	return m.thrown(strings.Join(c.pool.opts.URIs, ","), reply)
}

func (c *Client) sendAsIs(ctx context.Context, call Call) (wire.Struct, error) {
	args, err := c.withoutCatalogs(ctx, call.Method, call.Args)
	if err != nil {
		return nil, &NotSentError{err}
	}
	reply, err := c.call(ctx, request{method: call.Method, args: args, caller: call.Caller, held: call.Held, raw: true})
	if thrown, ok := wire.Lookup[wire.Struct](reply, 1); ok && call.Method == getPartitionNames {
		// Hive 2 has its MetaException where later versions say "no such table".
		if hive2, err := c.isHive2(ctx); hive2 || err != nil {
			return nil, &Fault{Type: InternalError, Message: thrown.Text(1)}
		}
	}
	return reply, err
}

// withoutCatalogs takes the default catalog off the names for Hive 2, which has no catalogs and would read it as a part of them.
func (c *Client) withoutCatalogs(ctx context.Context, m *Method, args wire.Struct) (wire.Struct, error) {
	shape, found := m.Args.and(m.Patterns), false
	plain, _ := shape.Rewrite(args, func(name TableName) (TableName, bool) {
		if prefix, database := SplitCatalog(name.Database); strings.EqualFold(prefix, "@hive#") {
			name.Database, found = database, true
			switch database {
			case "": // stands for none: in a pattern, all
				name.Database = "*"
			case "!":
				name.Database = ""
			}
		}
		return name, true
	})
	if !found {
		return args, nil
	}
	if hive2, err := c.isHive2(ctx); !hive2 {
		return args, err
	}
	return plain, nil
}

// presence is what was learned about a method. It holds until a connection fails.
type presence struct {
	epoch uint64
	has   bool
}

// Epoch changes whenever a connection fails, after which the server may be another.
func (c *Client) Epoch() uint64 { return c.pool.epoch.Load() }

func (c *Client) presenceOf(m *Method) (has, known bool) {
	stored, _ := c.known.Load(m)
	p, ok := stored.(presence)
	return p.has, ok && p.epoch == c.Epoch()
}

func (c *Client) lacks(m *Method) bool {
	has, known := c.presenceOf(m)
	return known && !has
}

// isHive2 goes by a method, since every version reports itself wrongly.
func (c *Client) isHive2(ctx context.Context) (bool, error) {
	if has, known := c.presenceOf(getDatabaseID); known {
		return !has, nil
	}
	_, err := c.call(ctx, request{method: getDatabaseID, raw: true})
	if err != nil && !errors.Is(err, ErrUnknownMethod) {
		return false, err
	}
	c.known.Store(getDatabaseID, presence{epoch: c.Epoch(), has: err == nil})
	return err != nil, nil
}
