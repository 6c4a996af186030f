//go:build interop

package faults

import (
	"maps"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lakegate/lakegate/interop/faultproxy"
)

// script is the messages of an operation that meets no fault.
type script struct {
	messages []string
	decisive int // the message that changes the catalog
}

// label names a call within a script. It is empty for the upkeep of connections and locks, which depends on timing.
func label(call faultproxy.Call) string {
	switch verb, _, _ := strings.Cut(call.Name, " "); verb {
	case "getStatus", "heartbeat", "show_locks", "SET", "show":
		return ""
	case "COMMIT":
		return call.Name + " after " + call.After
	}
	return call.Name
}

// studio records operations, one at a time, on a gateway that sends nothing else.
type studio struct {
	site  *site
	gate  gateway
	proxy *faultproxy.Proxy
	busy  sync.Mutex
}

func newStudio(t *testing.T, on *site) *studio {
	s := &studio{site: on}
	s.gate, s.proxy = newTrial(t, on).proxied(dormant)
	// Background work has one round at the start.
	for seen, began := -1, time.Now(); seen < len(s.proxy.History()); time.Sleep(2 * time.Second) {
		if time.Since(began) > patience {
			t.Fatalf("the gateway does not come to rest: it keeps sending %q", s.proxy.History()[seen].Name)
		}
		seen = len(s.proxy.History())
	}
	return s
}

// record runs an operation, and looks at the catalog after each of its messages.
func (s *studio) record(t *testing.T, op operation, key string) script {
	s.busy.Lock()
	defer s.busy.Unlock()
	defer s.proxy.Heal()
	tr := newTrial(t, s.site)
	tr.do(op.setup...)
	req, before := op.ours.request(tr), tr.observe(op.kind)
	req.key = key

	var mu sync.Mutex
	sc := script{decisive: -1}
	s.proxy.Inject(faultproxy.Rule{
		Match: func(call faultproxy.Call) bool { return label(call) != "" }, Times: -1, Action: faultproxy.Relay,
		Meanwhile: func(call faultproxy.Call) {
			mu.Lock()
			defer mu.Unlock()
			if sc.decisive < 0 && !maps.Equal(tr.observe(op.kind), before) {
				sc.decisive = len(sc.messages)
			}
			sc.messages = append(sc.messages, label(call))
		},
	})
	tr.must(s.gate, req)
	mu.Lock()
	defer mu.Unlock()
	if after := tr.observe(op.kind); sc.decisive < 0 || !replay(before, []claim{{write: op.ours, applied: true}}, after) {
		t.Fatalf("with no fault, %q led from %v to %v", sc.messages, before, after)
	}
	t.Logf("message %d decides: %.50q", sc.decisive, sc.messages)
	return sc
}
