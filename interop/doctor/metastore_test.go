//go:build interop

package doctor_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/doctor"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/hivetest"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/interop/rig"
)

// metastores are a sound Hive 2, and a Hive 3 with faults in its events.
type metastores struct{ sound, silent *rig.HMS }

func hiveConfig(location, keys string, uris ...string) string {
	return fmt.Sprintf("catalogs: {hive: {type: hms, uri: [\"%s\"], location: %q, timeout: 3m, %s}}", strings.Join(uris, `", "`), location, keys)
}

// examineHive also checks that the server is left as it was.
func examineHive(t *testing.T, hms *rig.HMS, keys string, others ...string) report {
	r := examineWith(t.Context(), t, hiveConfig(hms.Warehouse, keys, append(others, hms.URI)...))
	client, err := hive.New(hive.Options{URIs: []string{hms.URI}})
	must(t, err)
	defer client.Close()
	tables, err := client.TableNames(t.Context(), "default")
	must(t, err)
	locks, err := client.SilentLocks(t.Context(), time.Now().Add(24*time.Hour))
	must(t, err)
	// Hive 4 holds one of its own.
	locks = slices.DeleteFunc(locks, func(lock string) bool { return strings.Contains(lock, "__metastore_leader_election__") })
	files, _ := os.ReadDir(filepath.Join(hms.Dir, "warehouse")) // the server may not have made it
	if len(tables)+len(locks)+len(files) > 0 {
		t.Errorf("left behind: %v %v %v", tables, locks, files)
	}
	return r
}

func TestMetastores(t *testing.T) {
	t.Parallel()
	site := metastores{
		sound:  rig.Metastore(t, rig.Hive2),
		silent: rig.Metastore(t, rig.Hive3, hive.TransactionalListeners+"=", "hive.metastore.event.db.notification.api.auth=true"),
	}
	examineHive(t, site.sound, "conditional_alter: true").wantHealthy(t)
	examineHive(t, site.silent, "consistency: off").wantHealthy(t)
	metastoreTrials.run(t, site)
	if rig.Full() {
		plain := rig.Metastore(t, rig.Hive3, hive.TransactionalListeners+"=", hive.PlainListeners+"="+listener)
		if r := examineHive(t, plain, "", site.silent.URI); r.find(doctor.ListenerPlain).Fault == "" || r.find(doctor.MetastoresDiffer).Fault == "" {
			t.Errorf("want a plain listener, and two databases:\n%s", r.text)
		}
		examineHive(t, rig.Metastore(t, rig.Hive3), "").wantHealthy(t)
		hive4 := rig.Metastore(t, rig.Hive4)
		if r := examineHive(t, hive4, "conditional_alter: true"); r.Failures > 0 {
			t.Error(r.text)
		}
	}
}

var metastoreTrials = trials[metastores]{
	doctor.ConditionUnused: {"conditional_alter: true", func(t *testing.T, m metastores) report { return examineHive(t, m.sound, "") }},
	doctor.ConditionIgnored: {"conditional_alter: false", func(t *testing.T, m metastores) report {
		return examineHive(t, m.silent, "conditional_alter: true")
	}},
	doctor.ListenerMissing:  {hive.TransactionalListeners + "=", func(t *testing.T, m metastores) report { return examineHive(t, m.silent, "") }},
	doctor.EventsUnreadable: {"proxy user", func(t *testing.T, m metastores) report { return examineHive(t, m.silent, "user: guest") }},
	doctor.DatabasesOutside: {"allowed_locations", func(t *testing.T, m metastores) report {
		return examineWith(t.Context(), t, hiveConfig(t.TempDir(), "", m.sound.URI))
	}},
	doctor.MetastoreUnreachable: {"runs at uri", func(t *testing.T, m metastores) report {
		r := examineHive(t, m.sound, "", rig.FreeAddr(t))
		if r.find(doctor.ConditionUnused).Fault == "" {
			t.Errorf("the dead server hid the live one:\n%s", r.text)
		}
		return r
	}},
}

// scripted returns a server that holds one view, and ignores conditions.
func scripted() *hivetest.Server {
	s := hivetest.New()
	var view wire.Struct
	s.On("get_database", hivetest.Returns(wire.Struct(hive.NewDatabase("db"))))
	s.On("lock", hivetest.Returns(wire.Args(wire.I64(7), wire.I32(1))))
	s.On("unlock", hivetest.Succeeds)
	s.On("show_locks", hivetest.Returns(wire.Args(wire.StructList())))
	s.On("create_table", func(args wire.Struct) (wire.Struct, error) {
		view = wire.Get[wire.Struct](args, 1)
		return nil, nil
	})
	s.On("get_table", func(args wire.Struct) (wire.Struct, error) {
		if view == nil {
			return hivetest.Throws(2, "no such table")(args)
		}
		return hivetest.Returns(view)(args)
	})
	s.On(alter, hivetest.Succeeds)
	s.On("get_current_notificationEventId", hivetest.Returns(wire.Args(wire.I64(1))))
	s.On("get_config_value", listenerUnder(hive.TransactionalListeners))
	return s
}

const (
	alter    = "alter_table_with_environment_context"
	listener = "org.apache.hive.hcatalog.listener.DbNotificationListener"
)

func listenerUnder(setting string) hivetest.Handler {
	return func(args wire.Struct) (wire.Struct, error) {
		return hivetest.Returns(wire.String(map[string]string{setting: listener}[args.Text(1)]))(args)
	}
}

// throwingOn applies every alter but those that expect one of the values.
func throwingOn(message string, values ...string) hivetest.Handler {
	return func(args wire.Struct) (wire.Struct, error) {
		if !slices.Contains(values, wire.Get[wire.Map](wire.Get[wire.Struct](args, 4), 1).Strings()[hive.ExpectedValue]) {
			return nil, nil
		}
		return hivetest.Throws(2, message)(args)
	}
}

func examineScripted(ctx context.Context, t *testing.T, s *hivetest.Server, keys string) report {
	return examineWith(ctx, t, hiveConfig(t.TempDir(), keys, s.Listen(t)))
}

// answering returns a trial's run on a server that has another answer to one method.
func answering(method string, h hivetest.Handler) func(*testing.T, none) report {
	return func(t *testing.T, _ none) report {
		s := scripted()
		s.On(method, h)
		return examineScripted(t.Context(), t, s, "")
	}
}

func TestScriptedMetastore(t *testing.T) {
	examineScripted(t.Context(), t, scripted(), "").wantHealthy(t)
	scriptedTrials.run(t, none{})
}

var scriptedTrials = trials[none]{
	doctor.LocksBroken:     {"schematool", answering("lock", nil)},
	doctor.MetastoreDenied: {"read_only: true", answering("create_table", hivetest.Throws(3, "Permission denied"))},
	doctor.ProbeLeft:       {"Remove it", answering("drop_table", hivetest.Throws(2, "Permission denied"))},
	doctor.LocksAbandoned: {"release the lock", answering("show_locks", hivetest.Returns(wire.Args(wire.StructList(
		wire.Args(wire.I64(3), wire.String("db"), wire.String("t")).With(5, wire.I32(1)).With(8, wire.I64(time.Now().Add(-time.Hour).UnixMilli())),
	))))},
	doctor.ConditionBroken: {"send_expected_pointer: false", answering(alter,
		throwingOn("Comparisons between 'CLOB' and 'CLOB' are not supported", "current", "stale"))},
	doctor.ListenerPlain: {"Move DbNotificationListener", answering("get_config_value", listenerUnder(hive.PlainListeners))},
	doctor.MetastoresDiffer: {"share one database", func(t *testing.T, _ none) report {
		var uris []string
		for _, id := range []wire.String{"one", "another"} {
			s := scripted()
			s.On("get_metastore_db_uuid", hivetest.Returns(id))
			uris = append(uris, s.Listen(t))
		}
		return examineWith(t.Context(), t, hiveConfig(t.TempDir(), "", uris...))
	}},
}

func TestSilenceIsBlamedOnNoSetting(t *testing.T) {
	for method, lockLeft := range map[string]bool{
		"get_current_notificationEventId": false, "get_config_value": false, "show_locks": false, "lock": true,
	} {
		r := answering(method, hivetest.Fails(hivetest.ErrHangUp))(t, none{})
		if r.find(doctor.MetastoreUnreachable).Fault == "" || r.Warnings > 0 || r.find(doctor.LocksBroken).Fault != "" ||
			lockLeft != (r.find(doctor.ProbeLeft).Fault != "") {
			t.Errorf("with no answer to %s:\n%s", method, r.text)
		}
	}
}

func TestOnlyAFailedConditionShowsThatItIsHonoured(t *testing.T) {
	for message, honoured := range map[string]bool{"The table has been modified.": true, "Deadlock found": false} {
		if r := answering(alter, throwingOn(message, "stale"))(t, none{}); honoured != (r.find(doctor.ConditionUnused).Fault != "") {
			t.Errorf("after %q:\n%s", message, r.text)
		}
	}
}

func TestReadOnlySendsNoWrite(t *testing.T) {
	s := scripted()
	examineScripted(t.Context(), t, s, "read_only: true").wantHealthy(t)
	s.WantCalls(t, "get_all_databases", 1)
	for _, method := range []string{"lock", "create_table", alter, "drop_table"} {
		s.WantCalls(t, method, 0)
	}
}

func TestTheViewIsDroppedWhateverCutsTheProbeShort(t *testing.T) {
	for _, method := range []string{"create_table", "get_table", alter} {
		t.Run("lost reply to "+method, func(t *testing.T) {
			s := scripted()
			s.On(method, hivetest.Fails(hivetest.ErrHangUp))
			if r := examineScripted(t.Context(), t, s, ""); r.Failures != 1 {
				t.Errorf("want one failure:\n%s", r.text)
			}
			s.WantCalls(t, "drop_table", 1)
		})
		t.Run("interrupt at "+method, func(t *testing.T) {
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			s := scripted()
			usual := s.Handlers[method]
			s.On(method, func(args wire.Struct) (wire.Struct, error) {
				interrupt()
				return usual(args)
			})
			if r := examineScripted(ctx, t, s, ""); !r.Interrupted || r.Failures > 0 {
				t.Errorf("want only an interrupt:\n%s", r.text)
			}
			s.WantCalls(t, "drop_table", 1)
			s.WantCalls(t, "unlock", 1)
		})
	}
}
