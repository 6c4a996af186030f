package proxy

import (
	"cmp"
	"context"
	"errors"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
)

// recordedWrite writes, and tells the audit log how that ended.
func (c *call) recordedWrite(ctx context.Context) (wire.Struct, error) {
	if !c.method.ChangesObjects() {
		return c.write(ctx)
	}
	var objects []hive.TableName
	for _, need := range c.method.Needs(c.args) {
		objects = append(objects, need.On)
	}
	reply, err := c.write(ctx)
	outcome := cmp.Or(err, c.Client.Thrown(c.method, reply))
	if _, unanswered := errors.AsType[*hive.UnansweredError](err); unanswered {
		outcome = errs.OutcomeUnknown.Errorf("%w", err)
	}
	c.Access.Record(ctx, c.method.Name(), objects, outcome)
	return reply, err
}

func (c *call) write(ctx context.Context) (wire.Struct, error) {
	if c.ReadOnly != nil {
		return nil, c.ReadOnly
	}
	if err := wire.CheckUnambiguous(c.args); err != nil { // or the server could act on a copy that was not checked
		return nil, err
	}
	if err := c.toSource(ctx); err != nil {
		return nil, err
	}
	if err := c.checkWrite(); err != nil {
		return nil, err
	}
	switch c.method.Name() {
	case "lock":
		c.args = hive.MarkLock(c.args, c.address)
	case "unlock":
		return c.unlock(ctx)
	}
	sent := hive.Call{Method: c.method, Args: c.args, Caller: c.caller}
	seen, done, err := c.Guard.Place(ctx, sent, c.restriction != "")
	if err != nil {
		return nil, err
	}
	defer done()
	defer c.Cache.Invalidate(c.method.Change(c.args)) // whatever the outcome

	if w, ok := sent.AsTableWrite(); ok {
		if taken, err := c.Guard.Write(ctx, w, seen, c.address); taken {
			c.commits = true
			return w.Success(), err
		}
	}
	return c.relay(ctx, c.caller)
}

// unlock may come from a client that has given up on a write which is still being settled under that lock.
func (c *call) unlock(ctx context.Context) (wire.Struct, error) {
	id := hive.LockID(c.args)
	done, err := c.Guard.Unlocking(ctx, id)
	if err != nil {
		return nil, err
	}
	defer done()
	reply, err := c.relay(ctx, c.caller)
	if err != nil {
		c.Client.KeepUnlocking(id)
	}
	return reply, err
}
