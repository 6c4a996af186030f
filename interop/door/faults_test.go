//go:build interop

package door

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lakegate/lakegate/interop/faultproxy"
	"github.com/lakegate/lakegate/interop/rig"
)

// TestFaults has HiveCatalog write through lakegate while one message between lakegate and the metastore is lost or
// late, alone and beside a rival that goes straight to the metastore.
func TestFaults(t *testing.T) {
	t.Parallel()
	w := fixture{T: t}.startWriters()
	for _, version := range rig.OneOf(rig.Hive2, rig.Hive3) {
		t.Run(version, func(t *testing.T) {
			// With its listener, 2.3.10 fails some of the writes that it gets at once.
			testMatrix(fixture{t, startMetastore(t, version, "hive.metastore.transactional.event.listeners=")}, w)
		})
	}
}

// operation is a write to a table.
type operation struct {
	name       string
	creates    bool
	properties []string
}

// point is one case of the matrix.
type point struct {
	operation
	messages []string // of the operation, when it meets no fault
	at       int      // the one that the fault befalls
	action   faultproxy.Action
	rival    bool
}

var actions = map[faultproxy.Action]string{
	faultproxy.DropRequest: "request lost", faultproxy.DropReply: "reply lost", faultproxy.DeliverLate: "late",
}

func (p point) String() string {
	return fmt.Sprintf("%s,%d %s %s,rival=%t", p.name, p.at, p.messages[p.at], actions[p.action], p.rival)
}

// isDecisive reports whether the fault befalls the message that changes the table.
func (p point) isDecisive() bool {
	return strings.HasPrefix(p.messages[p.at], "alter_table") || strings.HasPrefix(p.messages[p.at], "create_table")
}

// match returns a test for the point's message.
func (p point) match() func(faultproxy.Call) bool {
	next := 0
	return func(call faultproxy.Call) bool {
		if next > p.at || call.Name != p.messages[next] {
			return false
		}
		next++
		return next > p.at
	}
}

// isUpkeep reports whether a method is for connections, locks or the cache, so that its turn depends on timing.
func isUpkeep(method string) bool {
	return slices.Contains([]string{
		"set_ugi", "getStatus", "heartbeat",
		"get_config_value", "get_current_notificationEventId", "get_next_notification", "get_metastore_db_uuid",
	}, method)
}

// points runs an operation with no fault, and lists every fault at each of its messages.
func (f fixture) points(w writers, op operation) (all []point) {
	tr := f.newTrial(w, point{operation: op})
	known := len(tr.gate.back.History())
	f.ok(tr.write(tr.gate.ThriftURI, ours))
	var messages []string
	for _, call := range tr.gate.back.History()[known:] {
		if !isUpkeep(call.Name) {
			messages = append(messages, call.Name)
		}
	}
	f.Logf("%s: %q", op.name, messages)
	for at := range messages {
		for _, action := range slices.Sorted(maps.Keys(actions)) {
			all = append(all, point{op, messages, at, action, false}, point{op, messages, at, action, true})
		}
	}
	if !slices.ContainsFunc(all, point.isDecisive) {
		f.Fatal("no message changed the table")
	}
	return all
}

// sample picks each fault once at the decisive message, and a few elsewhere.
func sample(all []point, random *rand.Rand) (some []point) {
	if rig.Full() {
		return all
	}
	random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	elsewhere, done := 4, map[faultproxy.Action]bool{}
	for _, p := range all {
		switch {
		case p.isDecisive() && !done[p.action]:
			done[p.action] = true
		case !p.isDecisive() && elsewhere > 0:
			elsewhere--
		default:
			continue
		}
		some = append(some, p)
	}
	return some
}

func testMatrix(f fixture, w writers) {
	operations := []operation{{name: "create", creates: true}, {name: "append"}}
	if f.metastore.isConditional() {
		operations = append(operations, operation{name: "lock-free append", properties: []string{lockFree}})
	}
	var points []point
	random := rand.New(rand.NewPCG(rig.Seed(), uint64(len(operations))))
	for _, op := range operations {
		points = append(points, sample(f.points(w, op), random)...)
	}

	// The cases mostly wait, and T.Parallel would admit only one for each core.
	const width = 10
	var (
		running sync.WaitGroup
		slots   = make(chan struct{}, width)
		mu      sync.Mutex
		endings = map[string]int{}
	)
	for _, p := range points {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			f.run(p.String(), func(f fixture) {
				ending := f.newTrial(w, p).play()
				mu.Lock()
				defer mu.Unlock()
				endings[ending]++
			})
		})
	}
	running.Wait()
	for _, ending := range slices.Sorted(maps.Keys(endings)) {
		f.Logf("%4d %s", endings[ending], ending)
	}
	f.Logf("%4d cases, seed %d", len(points), rig.Seed())
}
