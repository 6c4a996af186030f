//go:build interop

package agreement

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lakegate/lakegate/interop/rig"
)

const stepsPerHistory = 25

// protocol lists every requirement and update of the REST specification.
var protocol = map[kind][]string{
	tables: {
		"assert-create", "assert-table-uuid", "assert-ref-snapshot-id", "assert-last-assigned-field-id",
		"assert-current-schema-id", "assert-last-assigned-partition-id", "assert-default-spec-id",
		"assert-default-sort-order-id",
		"assign-uuid", "upgrade-format-version", "add-schema", "set-current-schema", "remove-schemas", "add-spec",
		"set-default-spec", "remove-partition-specs", "add-sort-order", "set-default-sort-order", "add-snapshot",
		"remove-snapshots", "set-snapshot-ref", "remove-snapshot-ref", "set-location", "set-properties",
		"remove-properties", "set-statistics", "remove-statistics", "set-partition-statistics",
		"remove-partition-statistics", "add-encryption-key", "remove-encryption-key",
	},
	views: {
		"assert-view-uuid",
		"assign-uuid", "upgrade-format-version", "add-schema", "set-location", "set-properties", "remove-properties",
		"add-view-version", "set-current-view-version",
	},
}

// A tally counts verdicts, known differences and, as "kind/name", the
// requirements and updates that both servers accepted.
type tally map[string]int

func (p *pair) playHistories(t *testing.T) {
	histories := 40
	if rig.Full() {
		histories = 300
	}
	seen, played := tally{}, 0
	for i := range histories {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			played++
			h := &history{pair: p, seen: seen, kind: tables, name: p.newName(), began: time.Now()}
			if i%4 == 3 {
				h.kind = views
			}
			h.play(t, &generator{
				Rand: rand.New(rand.NewPCG(rig.Seed(), uint64(i))), format: i%4 + 1,
				location: p.location(h.name), clock: h.began.Add(-5 * time.Second).UnixMilli(),
			})
		})
	}
	t.Logf("LAKEGATE_SEED=%d: %s", rig.Seed(), encode(seen))
	if played < histories {
		return // -run chose some, to replay them
	}
	wanted := []string{accepted, conflict, refused}
	for k, names := range protocol {
		for _, name := range names {
			wanted = append(wanted, string(k)+"/"+name)
		}
	}
	for _, name := range wanted {
		if seen[name] == 0 {
			t.Errorf("no step agreed on %s", name)
		}
	}
}

// A history is one table or view, in the same state on both servers.
type history struct {
	*pair
	seen  tally
	kind  kind
	name  string
	began time.Time

	ourUUID, javaUUID string
	agreed            []byte // Java's metadata after the last step that both accepted
}

func (h *history) play(t *testing.T, g *generator) {
	for range stepsPerHistory {
		switch {
		case h.agreed != nil:
			g.state = decode[state](t, h.agreed)
			h.step(t, string(h.kind)+"/"+h.name, g.commit(h.kind))
		case h.kind == tables && g.chance(50):
			h.step(t, "tables/"+h.name, g.stagedCreate())
		default:
			h.step(t, string(h.kind), g.definition(h.kind, h.name))
		}
	}
	if h.kind == tables && h.agreed != nil {
		h.compareReferenced(t)
	}
}

func (h *history) step(t *testing.T, path string, request object) {
	t.Helper()
	body := encode(request)
	ourReply := h.ours.call(t, http.MethodPost, path, strings.ReplaceAll(body, "$UUID", h.ourUUID))
	patience := callTimeout
	if strings.Contains(ourReply.Error.Message, ", in partition spec") {
		// Java commits a schema that an old spec cannot bind to, and then tries for minutes to load the table.
		patience = 2 * time.Second
	}
	javaReply := h.java.callWithin(t, patience, http.MethodPost, path, strings.ReplaceAll(body, "$UUID", h.javaUUID))
	ours, java := h.outcomeOf(t, h.ours, h.kind, ourReply), h.outcomeOf(t, h.java, h.kind, javaReply)

	problem := ""
	if ours.verdict != java.verdict {
		problem = fmt.Sprintf("lakegate: %s\nJava: %s", ours, java)
	} else if ours.verdict == accepted {
		if path == string(views) {
			ours.metadata = withSummaryOf(t, ours.metadata, java.metadata)
		}
		problem = difference(t, ours.metadata, java.metadata, h.began)
	}
	if problem != "" {
		s := disagreement{body, ours, java}
		i := slices.IndexFunc(knownDifferences, func(d knownDifference) bool { return d.explains(s) })
		if i < 0 || ours.verdict == failed || ours.verdict == unreadable {
			t.Fatalf("LAKEGATE_SEED=%d: %s\nrequest: %s\nbase: %s", rig.Seed(), problem, body, h.agreed)
		}
		h.seen[knownDifferences[i].why]++
		h.restart(t)
		return
	}

	h.seen[ours.verdict]++
	switch {
	case ours.verdict == accepted:
		h.count(request)
		h.agreed = java.metadata
		h.ourUUID, h.javaUUID = decode[state](t, ours.metadata).uuid(), decode[state](t, java.metadata).uuid()
		if path == string(views) {
			h.restart(t)
		}
	case javaReply.status >= http.StatusInternalServerError, patience != callTimeout:
		h.restart(t) // Java can commit a change and only then find it bad
	}
}

// withSummaryOf is for a new view. The reference replaces the summary that the
// client sent with its own; lakegate keeps it.
func withSummaryOf(t *testing.T, ours, java []byte) []byte {
	t.Helper()
	version := func(view object) object { return view["versions"].([]any)[0].(object) }
	view := decode[object](t, ours)
	version(view)["summary"] = version(decode[object](t, java))["summary"]
	return []byte(encode(view))
}

func (h *history) count(request object) {
	for member, tag := range map[string]string{"requirements": "type", "updates": "action"} {
		list, _ := request[member].([]object)
		for _, item := range list {
			h.seen[fmt.Sprintf("%s/%s", h.kind, item[tag])]++
		}
	}
}

// restart puts both servers back in the last agreed state, under a new name.
func (h *history) restart(t *testing.T) {
	t.Helper()
	h.name, h.ourUUID = h.newName(), h.javaUUID
	if h.agreed == nil {
		return
	}
	file := h.store(t, h.name, h.agreed)
	for _, s := range []server{h.ours, h.java} {
		if r := s.register(t, h.kind, h.name, file); r.status != http.StatusOK {
			t.Fatalf("%s cannot register %s: %s", s, h.agreed, r.Error.Message)
		}
	}
}

func (h *history) compareReferenced(t *testing.T) {
	t.Helper()
	path := "tables/" + h.name + "?snapshots=refs"
	ours, java := h.ours.call(t, http.MethodGet, path, ""), h.java.call(t, http.MethodGet, path, "")
	if ours.status != http.StatusOK {
		t.Fatalf("snapshots=refs: %d %s", ours.status, ours.Error.Message)
	}
	name := h.newName()
	read := h.java.register(t, tables, name, h.store(t, name, ours.Metadata))
	if read.status != http.StatusOK {
		t.Fatalf("snapshots=refs: Java cannot read %s: %s", ours.Metadata, read.Error.Message)
	}
	if strings.Contains(java.Error.Message, "Cannot set metadata location with changes") {
		h.seen["the reference cannot serve snapshots=refs if a hidden snapshot has statistics"]++
	} else if d := difference(t, read.Metadata, java.Metadata, h.began); d != "" {
		t.Errorf("snapshots=refs: %s", d)
	}
}
