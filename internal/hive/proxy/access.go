package proxy

import (
	"context"
	"strings"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
)

// Access is what the caller of a context may do, in local names.
type Access interface {
	// Restriction is the same for all who see the same things, and empty for one who may do everything.
	Restriction(ctx context.Context) string
	Allows(ctx context.Context, need hive.Need) bool
	// Require fails with errs.Forbidden unless the caller is allowed, and records that.
	Require(ctx context.Context, method string, need hive.Need) error
	// Record notes how a write ended.
	Record(ctx context.Context, method string, on []hive.TableName, err error)
}

type unrestricted struct{}

func (unrestricted) Restriction(context.Context) string                      { return "" }
func (unrestricted) Allows(context.Context, hive.Need) bool                  { return true }
func (unrestricted) Require(context.Context, string, hive.Need) error        { return nil }
func (unrestricted) Record(context.Context, string, []hive.TableName, error) {}

// authorize checks a call while its arguments are the client's.
func (c *call) authorize(ctx context.Context) error {
	if c.restriction = c.Access.Restriction(ctx); c.restriction == "" {
		return nil
	}
	name := c.method.Name()
	asksForDatabase := c.method.Topic == hive.TopicDatabase && strings.HasPrefix(name, "get_database")
	for _, need := range c.method.Needs(c.args) {
		if asksForDatabase && need.On.Database == "default" { // without which Spark does not start
			need.On.Database = ""
		}
		if err := c.Access.Require(ctx, name, need); err != nil && asksForDatabase {
			// As in a listing. Engines probe for databases of their own, and stop at any other answer.
			return &hive.Exception{Type: hive.NoSuchObject, Message: "lakegate: " + err.Error()}
		} else if err != nil {
			return err
		}
	}
	if name == "unlock" {
		return c.authorizeUnlock(ctx)
	}
	return nil
}

// authorizeUnlock keeps a client from freeing a lock that guards another writer's commit.
func (c *call) authorizeUnlock(ctx context.Context) error {
	foreign, err := c.Client.IsForeignLock(ctx, hive.LockID(c.args), c.user)
	if err != nil {
		return errs.Unavailable.Errorf("look for the lock: %w", err)
	}
	if !foreign {
		return nil
	}
	return c.Access.Require(ctx, "unlock", hive.Need{Right: hive.ToAdminister})
}

// shows reports whether a local name may appear in the reply.
func (c *call) shows(ctx context.Context, local hive.TableName) bool {
	need := hive.Need{Right: hive.ToRead, On: local.Normal()}
	if local.Table == "" {
		need.Right = hive.ToSee
	}
	return c.restriction == "" || c.Access.Allows(ctx, need)
}
