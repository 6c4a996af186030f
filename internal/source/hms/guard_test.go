package hms

import (
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/commit/committest"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/hivetest"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/internal/queue"
)

const alterMethod, clientAddress = "alter_table_with_environment_context", "10.0.0.7"

// guarded is a guard on a scripted server whose one table stays at v1.
type guarded struct {
	*hivetest.Server
	guard *Guard
	table hive.Table
}

func newGuarded(t *testing.T, conditional bool, lockEnabled string) guarded {
	s := hivetest.New()
	table := hive.NewTable(hive.TableName{Database: "db", Table: "t"}, hive.ExternalTable, "", time.Time{}).
		WithParameters(map[string]string{paramType: typeTable, paramLocation: "v1", propLockEnabled: lockEnabled})
	s.On("get_table_req", hivetest.Returns(wire.Args(wire.Struct(table))))
	s.On("lock", hivetest.Returns(wire.Args(wire.I64(8), wire.I32(1))))
	s.On("unlock", hivetest.Succeeds)
	s.On(alterMethod, hivetest.Succeeds)
	source := &Source{client: hivetest.Connect(t, hive.Options{}, s), conditionalAlter: conditional, log: slog.New(slog.DiscardHandler)}
	opts := committest.Options(t, committest.State(t), source, "file://"+t.TempDir())
	return guarded{Server: s, guard: NewGuard(source, commit.New(opts), new(queue.Queue)), table: table}
}

// amend writes the table back as it is.
func (g guarded) amend(t *testing.T, conditionOn ...string) error {
	method, _ := hive.LookUp("alter_table")
	w, _ := hive.Call{Method: method, Args: wire.Args(wire.String("db"), wire.String("t"), wire.Struct(g.table))}.AsTableWrite()
	for _, key := range conditionOn {
		w, _ = w.Expecting(key, "x").AsTableWrite()
	}
	_, err := g.guard.Write(t.Context(), w, nil, clientAddress)
	return err
}

// lockFrom shows lock 7 as granted to a client at address.
func lockFrom(address string) hivetest.Handler {
	host := wire.Get[wire.Struct](hive.MarkLock(wire.Args(wire.Struct{}), address), 1).Text(4)
	return hivetest.Returns(wire.Args(wire.StructList(wire.Args(wire.I64(7)).With(5, wire.I32(1)).With(11, wire.String(host)))))
}

func TestAnAlterTakesTheLockUnlessItsClientHoldsIt(t *testing.T) {
	none := hivetest.Returns(wire.Args(wire.StructList()))
	for name, c := range map[string]struct {
		shown       hivetest.Handler
		lockEnabled string
		locks       int
	}{
		"no lock":                   {none, "true", 1},
		"the client's":              {lockFrom(clientAddress), "true", 0},
		"another host's":            {lockFrom("10.0.0.70"), "true", 1},
		"one that has just gone":    {hivetest.FirstThen(lockFrom(clientAddress), none), "true", 1},
		"a server without any lock": {nil, "false", 0},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGuarded(t, true, c.lockEnabled)
			g.On("show_locks", c.shown)
			if err := g.amend(t); err != nil {
				t.Fatal(err)
			}
			g.WantCalls(t, "lock", c.locks)
			g.WantCalls(t, "unlock", c.locks)
			environment := wire.Get[wire.Map](wire.Get[wire.Struct](g.Calls(alterMethod)[0].Args, 4), 1).Strings()
			if environment[hive.ExpectedValue] != "v1" {
				t.Errorf("the alter went with %v, and not the expected pointer", environment)
			}
		})
	}
}

func TestAClientsUnlockWaitsWhileItsAlterIsInDoubt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGuarded(t, false, "true")
		g.On("show_locks", lockFrom(clientAddress))
		g.On(alterMethod, hivetest.Fails(hivetest.ErrHangUp))
		began, result := time.Now(), make(chan error, 1)
		go func() { result <- g.amend(t) }()
		time.Sleep(time.Second)
		g.WantCalls(t, alterMethod, 1)

		done, err := g.guard.Unlocking(t.Context(), 7)
		if err != nil || time.Since(began) < 30*time.Second {
			t.Fatalf("the unlock was let through after %s, with %v", time.Since(began), err)
		}
		done()
		if err := <-result; !errs.Is(err, errs.OutcomeUnknown) {
			t.Errorf("the alter ended with %v, want a doubt", err)
		}
		g.WantCalls(t, alterMethod, 1)
	})
}

func TestAnAlterNeedsTheLockOrThePointersCondition(t *testing.T) {
	g := newGuarded(t, true, "false")
	if err := g.amend(t, "another_key"); !errs.Is(err, errs.Forbidden) {
		t.Errorf("got %v, want a refusal", err)
	}
	g.WantCalls(t, alterMethod, 0)
}

func TestAPlainAlterIsPlacedAndPassedOnAfterOneRead(t *testing.T) {
	g := newGuarded(t, false, "true")
	plain := wire.Struct(g.table.WithParameters(nil))
	g.On("get_table_req", hivetest.Returns(wire.Args(plain)))
	method, _ := hive.LookUp("alter_table")
	call := hive.Call{Method: method, Args: wire.Args(wire.String("db"), wire.String("t"), plain)}
	seen, done, err := g.guard.Place(t.Context(), call, false)
	if err != nil {
		t.Fatal(err)
	}
	defer done()
	w, _ := call.AsTableWrite()
	if taken, err := g.guard.Write(t.Context(), w, seen, clientAddress); taken || err != nil {
		t.Errorf("the guard took the write: %v, %v", taken, err)
	}
	g.WantCalls(t, "get_table_req", 1)
}
