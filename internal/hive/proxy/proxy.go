// Package proxy answers the Hive Metastore's API on a metastore's behalf: under
// local names, from the cache where it can, and else by passing the call on.
package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/hivecache"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/telemetry"
)

// Guard takes over the creates and alters that concern Iceberg.
type Guard interface {
	// Place may refuse the locations that any write gives. done must follow the write.
	// seen, which may be nil, spares Write a read of the table.
	Place(ctx context.Context, call hive.Call, thorough bool) (seen hive.Table, done func(), _ error)
	// Write returns false, having sent nothing, for any other. address is the client's.
	Write(ctx context.Context, w hive.TableWrite, seen hive.Table, address string) (taken bool, err error)
	// Unlocking waits until no write relies on a client's lock. None will until done is called.
	Unlocking(ctx context.Context, id int64) (done func(), _ error)
}

// Options are the parts of a [Proxy].
type Options struct {
	Client *hive.Client
	Cache  *hivecache.Cache
	Guard  Guard
	Rule   *names.Rule
	Access Access // nil allows everything
	// ReadOnly, if not nil, is the answer to every write.
	ReadOnly error
	// NoTokens, if not nil, is the answer to every call about the metastore's delegation tokens.
	NoTokens error
	Door     *telemetry.Door // nil reports nothing
	Log      *slog.Logger
}

// Proxy serves one metastore to any number of sessions.
type Proxy struct {
	Options
	standIns hive.TableName
}

// New returns the proxy that opts describes.
func New(opts Options) *Proxy {
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	opts.Access = cmp.Or[Access](opts.Access, unrestricted{})
	return &Proxy{Options: opts, standIns: newStandIns()}
}

// Session is what one client's connection has said about itself. It holds no
// connection to the metastore between calls, and is for one goroutine.
type Session struct {
	*Proxy
	address string
	user    string // who has logged in, if anyone
	caller  hive.Caller
}

// Open starts the session of a client at an IP address.
func (p *Proxy) Open(address string) *Session { return &Session{Proxy: p, address: address} }

// OpenAs starts the session of a user who has logged in, and whom set_ugi cannot make another.
func (p *Proxy) OpenAs(user, address string) *Session {
	return &Session{Proxy: p, address: hive.Sender(user, address), user: user, caller: hive.Caller{}.As(user, nil)}
}

// Resume returns a session of p that goes on from one of another proxy, with all that its client has said.
func (p *Proxy) Resume(s *Session) *Session {
	resumed := *s // a load of the old session may still be running
	resumed.Proxy = p
	return &resumed
}

// Answer returns the reply to a call, or false if it is one that has none.
func (s *Session) Answer(ctx context.Context, name string, args wire.Struct) (_ wire.Kind, _ wire.Encoded, replies bool) {
	if name == "shutdown" || name == "reinitialize" { // a client's farewell, of no use to a shared connection
		return 0, wire.Encoded{}, false
	}
	m, known := hive.LookUp(name)
	ctx, observed := s.Door.Begin(ctx, m.Label())
	if !known && (s.ReadOnly != nil || !s.Rule.Transparent()) {
		observed.End(telemetry.Invalid)
		return faultReply(hive.UnknownMethod, telemetry.Cite(ctx,
			fmt.Sprintf("Invalid method name: '%s' (lakegate does not know it, so it could get around this catalog's filters, renames or read_only)", name)))
	}
	m, args = hive.Simplify(m, args)
	c := &call{Session: s, method: m, args: args}
	body, err := c.answer(ctx)
	if c.commits {
		observed.Commits()
	}
	observed.End(c.outcome(body, err))
	if err != nil {
		return c.failure(ctx, err)
	}
	return wire.Reply, body, true
}

func faultReply(t hive.FaultType, message string) (wire.Kind, wire.Encoded, bool) {
	return wire.Exception, wire.Encode((&hive.Fault{Type: t, Message: message}).Body()), true
}

// triggers are words that Java's clients look for in a MetaException: on the
// first they send a write again, and on the others they delete a commit's files.
var triggers = strings.NewReplacer(
	"TTransport", "Thrift transport ", "TProtocol", "Thrift protocol ", "JDO", "database ", "IOException", "I/O error",
	"The table has been modified", "the condition failed", "Table/View 'HIVE_LOCKS' does not exist", "there is no table of locks")

// failure words an error as the method's clients expect it. None reads as an absence unless the server said so.
func (c *call) failure(ctx context.Context, err error) (wire.Kind, wire.Encoded, bool) {
	if thrown, ok := errors.AsType[*thrownReply](err); ok {
		return wire.Reply, thrown.body, true
	}
	inDoubt := errs.Is(err, errs.OutcomeUnknown)
	if thrown, ok := errors.AsType[*hive.Exception](err); ok && !inDoubt {
		if reply, ok := c.method.Throw(citeIfOurs(ctx, c.localText(thrown.Message)), thrown.Type, hive.Meta); ok {
			return wire.Reply, wire.Encode(reply), true
		}
	}
	if fault, ok := errors.AsType[*hive.Fault](err); ok && !inDoubt {
		return faultReply(fault.Type, c.localText(fault.Message))
	}
	if errors.Is(err, hive.ErrUnknownMethod) {
		return faultReply(hive.UnknownMethod, fmt.Sprintf("Invalid method name: '%s'", c.method.Name()))
	}

	if !errs.KindOf(err).Final() {
		c.Log.WarnContext(ctx, "a Thrift call failed", "method", c.method.Name(), "error", err)
	}
	message := ownPrefix + err.Error()
	if _, unanswered := errors.AsType[*hive.UnansweredError](err); unanswered && !inDoubt {
		message += "; the write may have been applied"
	}
	message = telemetry.Cite(ctx, triggers.Replace(message))
	if reply, ok := c.method.Throw(message, hive.Meta); ok {
		return wire.Reply, wire.Encode(reply), true
	}
	return faultReply(hive.InternalError, message)
}
