//go:build interop

package faults

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/uuid"

	"github.com/lakegate/lakegate/interop/faultproxy"
	"github.com/lakegate/lakegate/interop/rig"
)

// point is one case of the matrix.
type point struct {
	script
	at                   int // the message that the fault befalls
	action               faultproxy.Action
	rival, keyed, killed bool
}

var actions = map[faultproxy.Action]string{
	faultproxy.DropRequest: "request lost", faultproxy.DropReply: "reply lost", faultproxy.DeliverLate: "late",
}

func (p point) String() string {
	verb, _, _ := strings.Cut(p.messages[p.at], " ")
	name := fmt.Sprintf("%d %s %s", p.at, verb, actions[p.action])
	for _, with := range []struct {
		is   bool
		word string
	}{{p.keyed, "key"}, {p.killed, "kill"}, {p.rival, "rival"}} {
		if with.is {
			name += "," + with.word
		}
	}
	return name
}

// match returns a test for the point's message, which follows the script and so passes over background work.
func (p point) match() func(faultproxy.Call) bool {
	next := 0
	return func(call faultproxy.Call) bool {
		if next > p.at || label(call) != p.messages[next] {
			return false
		}
		next++
		return next > p.at
	}
}

// points lists every fault at every message: without a key, alone and with a rival; and under a key with a kill.
// The decisive message gets the other mixtures too, as do an append's messages about its key, which any write would send.
func points(op operation, plain, keyed script) (all []point) {
	for _, action := range slices.Sorted(maps.Keys(actions)) {
		for at := range plain.messages {
			all = append(all, point{script: plain, at: at, action: action}, point{script: plain, at: at, action: action, rival: true})
		}
		for at, message := range keyed.messages {
			p := point{script: keyed, at: at, action: action, keyed: true}
			if at == keyed.decisive || op.name == "append" && !slices.Contains(plain.messages, message) {
				all = append(all, p)
			}
			p.killed = true
			all = append(all, p)
			if p.rival = true; at == keyed.decisive {
				all = append(all, p)
			}
		}
	}
	return all
}

// sample picks some points of each sort: at the decisive message or another, with a kill or without.
func sample(all []point, op string) (some []point) {
	if rig.Full() {
		return all
	}
	name := fnv.New64()
	name.Write([]byte(op))
	rand.New(rand.NewPCG(rig.Seed(), name.Sum64())).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	type sort struct{ decisive, killed bool }
	quota := map[sort]int{{decisive: true}: 2, {decisive: true, killed: true}: 1, {}: 1, {killed: true}: 1}
	for _, p := range all {
		if s := (sort{p.at == p.decisive, p.killed}); quota[s] > 0 {
			quota[s]--
			some = append(some, p)
		}
	}
	return some
}

// width is how many cases run at once on a site.
const width = 16

func testMatrix(t *testing.T, s *site) {
	var (
		running  sync.WaitGroup
		slots    = make(chan struct{}, width)
		mu       sync.Mutex
		outcomes = map[string]int{}
	)
	for _, op := range operations(s) {
		running.Go(func() {
			t.Run(op.name, func(t *testing.T) {
				var cases sync.WaitGroup
				for _, p := range sample(points(op, s.studio.record(t, op, ""), s.studio.record(t, op, uuid.NewString())), op.name) {
					slots <- struct{}{}
					cases.Go(func() {
						defer func() { <-slots }()
						t.Run(p.String(), func(t *testing.T) {
							outcome := ""
							defer func() {
								mu.Lock()
								defer mu.Unlock()
								outcomes[cmp.Or(outcome, "failed")]++
							}()
							outcome = newTrial(t, s).run(op, p)
						})
					})
				}
				cases.Wait()
			})
		})
	}
	running.Wait()

	total := 0
	for _, outcome := range slices.Sorted(maps.Keys(outcomes)) {
		total += outcomes[outcome]
		t.Logf("%5d %s", outcomes[outcome], outcome)
	}
	t.Logf("%5d cases, seed %d", total, rig.Seed())
}
