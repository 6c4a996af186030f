package hive

import (
	"context"
	"errors"
	"fmt"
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
	return c.callOrTranslate(ctx, request{method: call.Method, args: call.Args, caller: call.Caller, held: call.Held, raw: true})
}

// maxTranslations ends a chain of methods that stand in for each other.
const maxTranslations = 3

var errCircular = fmt.Errorf("%w, nor the one that stands in for it", ErrUnknownMethod)

// callOrTranslate sends req or, if the server lacks its method, the calls that stand in for that.
func (c *Client) callOrTranslate(ctx context.Context, req request) (wire.Struct, error) {
	reply, err := c.translate(ctx, req, 0)
	if errors.Is(err, errCircular) { // what was learned is of another server, though no connection has failed
		c.known.Clear()
		return c.translate(ctx, req, 0)
	}
	return reply, err
}

func (c *Client) translate(ctx context.Context, req request, depth int) (wire.Struct, error) {
	m := req.method
	standIn := detour(m, req.args)
	if standIn == nil && (m.standIn == nil || !c.lacks(m)) {
		reply, err := c.sendAsIs(ctx, req)
		if m.standIn == nil || !errors.Is(err, ErrUnknownMethod) {
			return reply, err
		}
		c.known.Store(m, presence{epoch: c.Epoch()})
	}
	if depth == maxTranslations {
		return nil, &NotSentError{unavailable(m, errCircular)}
	}
	if standIn == nil {
		standIn = m.standIn
	}
	result, err := standIn(req.args, func(name string, args wire.Struct) (wire.Value, error) {
		req.method, req.args = methods[name], args
		reply, err := c.translate(ctx, req, depth+1)
		if err == nil {
			err = c.Thrown(req.method, reply)
		}
		return wire.Get[wire.Value](reply, 0), err
	})
	if thrown, ok := errors.AsType[*Exception](err); ok && req.raw {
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

func (c *Client) sendAsIs(ctx context.Context, req request) (_ wire.Struct, err error) {
	if req.args, err = c.withoutCatalogs(ctx, req.method, req.args); err != nil {
		return nil, &NotSentError{err}
	}
	reply, err := c.call(ctx, req)
	if thrown, ok := wire.Lookup[wire.Struct](reply, 1); ok && req.method == getPartitionNames {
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
