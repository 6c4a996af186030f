package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/hive"
)

const (
	// databasesTried allows for a user who may write in only some of them.
	databasesTried = 3
	// probeKey stands for a table's pointer. Under the real key, a running server would take the probe for Iceberg's.
	probeKey = "lakegate.doctor"
)

// checkWrites creates, alters and drops a view. Unlike a table or a database, a view leaves no folder behind.
func (m metastore) checkWrites(ctx context.Context, databases []string) {
	ctx, cancel := m.toTheEnd(ctx)
	defer cancel()
	var err error
	for _, database := range databases[:min(len(databases), databasesTried)] {
		if m.interrupted() != nil {
			return
		}
		name := hive.TableName{Database: database, Table: probeName()}
		before := time.Now()
		if err = m.Client.CreateTable(ctx, nil, probeView(name, m.Client.Owner(ctx))); err == nil {
			m.tryAlters(ctx, name, before)
		}
		m.dropProbe(ctx, name, err)
		if !answered(err) {
			break
		}
	}
	if err != nil {
		m.fault("write", ifAnswered(err, MetastoreDenied), err)
	}
}

func probeView(name hive.TableName, owner string) hive.Table {
	storage := hive.NewStorage(hive.Format{}).WithColumns([]hive.Column{{Name: "probe", Type: "int"}})
	return hive.NewTable(name, hive.VirtualView, owner, time.Now()).
		WithStorage(storage).WithViewText("SELECT 1 AS probe").WithParameters(map[string]string{probeKey: "current"})
}

func (m metastore) tryAlters(ctx context.Context, name hive.TableName, created time.Time) {
	view, err := m.Client.Table(ctx, name)
	if err == nil && view == nil {
		err = fmt.Errorf("%s was created, and is not there", name)
	}
	if err == nil {
		m.clock(reading{created, time.Unix(int64(view.CreateTime()), 0), time.Now()}) // which the server sets
		err = m.Client.AlterTable(ctx, nil, name, view, nil)
	}
	if err != nil {
		m.fault("write", ifAnswered(err, MetastoreDenied), err)
		return
	}
	m.ok("write", "created and altered a view in "+name.Database)

	expecting := func(value string) error {
		return m.Client.AlterTable(ctx, nil, name, view, map[string]string{hive.ExpectedKey: probeKey, hive.ExpectedValue: value})
	}
	m.judgeCondition(expecting("current"), expecting("stale"))
}

// judgeCondition takes the results of an alter whose condition holds, and of one whose condition does not.
func (m metastore) judgeCondition(current, stale error) {
	const check = "conditional alter"
	for _, err := range []error{current, stale} {
		if err != nil && !answered(err) {
			m.fault(check, MetastoreUnreachable, err)
			return
		}
	}
	switch {
	case current != nil && (m.SendExpectedPointer || m.ConditionalAlter):
		m.fault(check, ConditionBroken, fmt.Errorf("it fails though its condition holds: %w", current))
	case current != nil:
		m.ok(check, "it fails on this server, and lakegate sends none")
	case stale == nil && m.ConditionalAlter:
		m.fault(check, ConditionIgnored, "conditional_alter is true, but the server applied an alter whose condition was false")
	case stale == nil:
		m.ok(check, "the server ignores the condition, and lakegate relies on locks alone")
	case !strings.Contains(stale.Error(), "has been modified"):
		m.skip(check, "an alter failed, but not on its condition, which shows nothing: "+stale.Error())
	case m.ConditionalAlter:
		m.ok(check, "the server honours it, as conditional_alter says")
	default:
		m.fault(check, ConditionUnused, "the server honours it, but conditional_alter is false")
	}
}

// dropProbe follows a create that failed too, since a server can apply one and then throw.
func (m metastore) dropProbe(ctx context.Context, name hive.TableName, createErr error) {
	if _, unsent := errors.AsType[*hive.NotSentError](createErr); unsent {
		return
	}
	ctx, cancel := m.toTheEnd(ctx)
	defer cancel()
	err := m.Client.DropTable(ctx, nil, name)
	if err == nil {
		return
	}
	if view, readErr := m.Client.Table(ctx, name); view != nil || readErr != nil || mayYetLand(createErr) {
		m.fault("clean up", ProbeLeft, fmt.Errorf("the view %s may be left: %w", name, err))
	}
}
