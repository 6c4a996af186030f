package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/names"
)

const (
	// abandonedAfter is twice the time after which a metastore's own housekeeping would end a silent lock.
	abandonedAfter = 10 * time.Minute
	// databasesSampled bounds the calls that look for databases outside the catalog's locations.
	databasesSampled = 20
)

// MetastoreOptions are one server of a catalog, and what the configuration says of it.
type MetastoreOptions struct {
	Client *hive.Client // of that server alone
	Rule   *names.Rule
	// Allows reports whether the catalog may touch a location.
	Allows func(location string) bool

	ReadOnly, Uncached, ConditionalAlter, SendExpectedPointer bool
}

type metastore struct {
	MetastoreOptions
	*visit
}

// Metastore examines one server.
func Metastore(subject string, opts MetastoreOptions) Exam {
	return Exam{subject, func(ctx context.Context, v *visit) {
		m := metastore{opts, v}
		databases, err := m.Client.Databases(ctx)
		if !v.judge("connect", err, MetastoreUnreachable, "it lists its databases") {
			return
		}
		databases = slices.DeleteFunc(databases, func(name string) bool {
			_, visible := m.Rule.LocalDatabase(name)
			return !visible
		})
		m.checkEvents(ctx)
		m.checkLocations(ctx, databases)
		switch {
		case m.ReadOnly:
			v.skip("write", "the catalog is read_only, so locks and the conditional alter are not tried either")
		case len(databases) == 0:
			v.skip("write", "the catalog shows no database in which to try writes, locks and the conditional alter")
		default:
			m.checkLocks(ctx, databases[0])
			m.checkWrites(ctx, databases)
		}
	}}
}

// Failover examines whether the servers of client can stand in for each other.
func Failover(subject string, client *hive.Client) Exam {
	return Exam{subject, func(ctx context.Context, v *visit) {
		profiles, _ := client.Profiles(ctx) // each server's own exam says why it does not answer
		profiles = slices.DeleteFunc(profiles, func(p hive.Profile) bool { return p.DatabaseID == "" })
		other := slices.IndexFunc(profiles, func(p hive.Profile) bool { return p.DatabaseID != profiles[0].DatabaseID })
		switch {
		case len(profiles) < 2:
			v.skip("database", "fewer than two servers name their database, which Hive 2 cannot do")
		case other >= 0:
			v.fault("database", MetastoresDiffer, fmt.Sprintf("%s and %s have different databases", profiles[0].URI, profiles[other].URI))
		default:
			v.ok("database", fmt.Sprintf("%d servers share one", len(profiles)))
		}
	}}
}

// answered reports whether err is the server's own word, and not a timeout or a lost connection.
func answered(err error) bool {
	_, threw := errors.AsType[*hive.Exception](err)
	_, failed := errors.AsType[*hive.Fault](err)
	return threw || failed || errors.Is(err, hive.ErrUnknownMethod)
}

// ifAnswered returns f only if the server itself refused, since silence says nothing of its settings.
func ifAnswered(err error, f Fault) Fault {
	if answered(err) {
		return f
	}
	return MetastoreUnreachable
}

func (m metastore) checkEvents(ctx context.Context) {
	if m.Uncached {
		m.skip("events", "consistency is off, so lakegate needs none")
		return
	}
	current, readErr := m.Client.CurrentEvent(ctx)
	m.judge("events", readErr, ifAnswered(readErr, EventsUnreadable), fmt.Sprintf("the newest has id %d", current))

	profiles, err := m.Client.Profiles(ctx)
	if err != nil {
		m.fault("listener", MetastoreUnreachable, err)
		return
	}
	if err := profiles[0].Err; err != nil {
		m.fault("listener", ListenerMissing, fmt.Errorf("the server would not say whether it has one: %w", err))
		return
	}
	switch evidence := profiles[0].Listener(); {
	case evidence == hive.TransactionalListener, evidence == hive.UnknownListener && current > 0:
		m.ok("listener", "events are written in each change's transaction")
	case evidence == hive.PlainListener:
		m.fault("listener", ListenerPlain, "an event is written only after its change, and may be lost")
	default:
		m.fault("listener", ListenerMissing, "the server shows no sign of writing events")
	}
}

func (m metastore) checkLocations(ctx context.Context, databases []string) {
	var outside []string
	sample := databases[:min(len(databases), databasesSampled)]
	for _, name := range sample {
		db, err := m.Client.Database(ctx, name)
		if err != nil {
			m.skip("locations", err.Error())
			return
		}
		if db.Location() != "" && !m.Allows(db.Location()) {
			outside = append(outside, name+" at "+db.Location())
		}
	}
	if len(outside) > 0 {
		m.fault("locations", DatabasesOutside, "databases lie outside the catalog's locations: "+firstFew(outside))
	} else {
		m.ok("locations", fmt.Sprintf("no database lies outside the catalog's (%d of %d looked at)", len(sample), len(databases)))
	}
}

// checkLocks locks a name that no table has, and so holds up no writer.
func (m metastore) checkLocks(ctx context.Context, database string) {
	if m.interrupted() != nil {
		return
	}
	ctx, cancel := m.toTheEnd(ctx)
	defer cancel()
	name := hive.TableName{Database: database, Table: probeName()}
	lock, err := m.Client.Lock(ctx, "doctor", name)
	m.judge("locks", err, ifAnswered(err, LocksBroken), "a table lock is granted")
	if err == nil && !m.release(ctx, lock) || mayYetLand(err) {
		m.fault("clean up", ProbeLeft, fmt.Sprintf("a lock on %s may be left", name))
	}
	if err != nil {
		return
	}
	if silent, err := m.Client.SilentLocks(ctx, time.Now().Add(-abandonedAfter)); err != nil {
		m.fault("locks", ifAnswered(err, LocksBroken), err)
	} else if len(silent) > 0 {
		m.fault("locks", LocksAbandoned, fmt.Sprintf("no heartbeat for over %.0f minutes: %s", abandonedAfter.Minutes(), firstFew(silent)))
	}
}

// release reports whether the lock is known to be gone.
func (m metastore) release(ctx context.Context, lock *hive.Lock) bool {
	lock.Release(ctx)
	m.Client.AwaitUnlocks(ctx)
	held, err := lock.Held(ctx)
	return !held && (err == nil || answered(err))
}

// mayYetLand reports whether the server could still be at work on a write that failed.
func mayYetLand(err error) bool {
	_, sent := errors.AsType[*hive.UnansweredError](err)
	return sent && !answered(err)
}
