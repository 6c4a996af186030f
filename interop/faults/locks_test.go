//go:build interop

package faults

import (
	"time"

	"github.com/lakegate/lakegate/interop/faultproxy"
	"github.com/lakegate/lakegate/interop/rig"
)

// lockLimit is how soon a dead process's lock must be freed, under the default lease.
const lockLimit = 10 * time.Second

// killHoldingLock starts a gateway, and kills it when it has been granted Hive's lock.
func (tr *trial) killHoldingLock(settings string) gateway {
	tr.do(appending.setup...)
	gate, proxy := tr.proxied(settings)
	fault := proxy.Inject(faultproxy.Rule{Method: "lock", Action: faultproxy.DropReply, Meanwhile: func(faultproxy.Call) { gate.Kill() }})
	equal(tr.T, "status", gate.send(appending.ours.request(tr)).status, 0)
	fault.Deliver() // waits for the kill
	equal(tr.T, "faults and locks", []int{fault.Fired(), tr.locks()}, []int{1, 1})
	return gate
}

func (tr *trial) expectUnlockedSoonAfter(start time.Time) {
	took := tr.awaitUnlocked().Sub(start)
	tr.Logf("the lock was freed after %v", took.Round(100*time.Millisecond))
	if took > lockLimit {
		tr.Errorf("want at most %v", lockLimit)
	}
	tr.do(appendTo("t", "next"))
	tr.expectWriters("setup next")
}

func testRestartFreesLock(tr *trial) {
	tr.killHoldingLock("").Start()
	tr.expectUnlockedSoonAfter(time.Now())
}

func testReplicaFreesLock(tr *trial) {
	shared := "state: " + rig.Postgres(tr.T).NewDatabase(tr.T)
	tr.serve(tr.T, tr.addr, shared)
	tr.killHoldingLock(shared)
	tr.expectUnlockedSoonAfter(time.Now())
}
