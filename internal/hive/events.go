package hive

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/lakegate/lakegate/internal/hive/wire"
)

// CurrentEvent returns the id of the newest event, or 0 if there has been none.
func (c *Client) CurrentEvent(ctx context.Context) (int64, error) {
	reply, err := result[wire.Struct](c.call(ctx, request{method: getCurrentEvent}))
	return int64(wire.Get[wire.I64](reply, 1)), err
}

// Events returns at most limit of the events whose ids are above after, in the order of their ids.
func (c *Client) Events(ctx context.Context, after int64, limit int) ([]Event, error) {
	args := wire.Args(wire.Args(wire.I64(after), wire.I32(limit)))
	reply, err := result[wire.Struct](c.call(ctx, request{method: getNextEvents, args: args}))
	var events []Event
	for _, s := range wire.Get[wire.List](reply, 1).Structs() {
		events = append(events, Event(s))
	}
	return events, err
}

// Profile is what one server says about its events.
type Profile struct {
	URI string
	// DatabaseID tells one metastore's database from another's. It is empty on Hive 2.
	DatabaseID string
	// TransactionalListeners and PlainListeners are its settings: lists of Java classes.
	TransactionalListeners, PlainListeners string
	// Err is why the server would not say.
	Err error
}

// The settings in a [Profile].
const (
	TransactionalListeners = "hive.metastore.transactional.event.listeners"
	PlainListeners         = "hive.metastore.event.listeners"
)

// surveyPatience keeps a server that is down from holding up a survey of the others.
const surveyPatience = 5 * time.Second

// Survey asks every server for its profile. It leaves out those that cannot be reached, and fails if none can.
func (c *Client) Survey(ctx context.Context) ([]Profile, error) {
	patience := min(surveyPatience, c.timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, patience, timeoutError(patience))
	defer cancel()
	return c.Profiles(ctx)
}

// Profiles is [Client.Survey] for a caller that would rather wait, for as long as ctx lasts.
func (c *Client) Profiles(ctx context.Context) ([]Profile, error) {
	profiles, failures := make([]Profile, len(c.pool.servers)), make([]error, len(c.pool.servers))
	var wg sync.WaitGroup
	for i, s := range c.pool.servers {
		wg.Go(func() { profiles[i], failures[i] = c.profile(ctx, s) })
	}
	wg.Wait()

	var reached []Profile
	var reasons []string
	for i, failure := range failures {
		if failure == nil {
			reached = append(reached, profiles[i])
		} else {
			reasons = append(reasons, c.pool.servers[i].uri+": "+failure.Error())
		}
	}
	if len(reached) == 0 {
		return nil, unavailable(getConfigValue, errors.New(strings.Join(reasons, "; ")))
	}
	return reached, nil
}

func (c *Client) profile(ctx context.Context, s *server) (Profile, error) {
	conn, err := c.pool.connect(ctx, s, Caller{})
	if err != nil {
		return Profile{}, err
	}
	defer conn.close()
	p := Profile{URI: s.uri}
	ask := func(m *Method, args ...wire.Value) string {
		answer, err := result[wire.String](conn.call(ctx, request{method: m, args: wire.Args(args...)}))
		if p.Err == nil && (m != getDatabaseID || !errors.Is(err, ErrUnknownMethod)) {
			p.Err = err
		}
		return string(answer)
	}
	p.DatabaseID = ask(getDatabaseID)
	p.TransactionalListeners = ask(getConfigValue, wire.String(TransactionalListeners), wire.String(""))
	p.PlainListeners = ask(getConfigValue, wire.String(PlainListeners), wire.String(""))
	if conn.broken {
		return Profile{}, p.Err
	}
	return p, nil
}
