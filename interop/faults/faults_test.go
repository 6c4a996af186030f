//go:build interop

// Package faults loses and delays the messages of real lakegate processes, kills them, and checks that no write is
// lost or doubled.
package faults

import (
	"testing"
	"time"

	"github.com/lakegate/lakegate/interop/rig"
)

func TestConditionalMetastore(t *testing.T) {
	t.Parallel()
	s := onMetastore(t, rig.Hive2)
	t.Run("Matrix", func(t *testing.T) { testMatrix(t, s) })
	runAll(t, s, map[string]func(*trial){
		"CallsOfACommit":           testCallsOfACommit,
		"LostReplyResendRejected":  testLostReplyResendRejected,
		"LostReplyRivalOnTop":      testLostReplyRivalOnTop,
		"LostReplyLogTrimmed":      testLostReplyLogTrimmed,
		"LostReplySourceGone":      testLostReplySourceGone,
		"OverdueAlterIsRejected":   testOverdueAlterIsRejected,
		"DoubtIsFencedAfterOutage": testDoubtIsFencedAfterOutage,
	})
}

func TestUnconditionalMetastore(t *testing.T) {
	t.Parallel()
	s := onMetastore(t, rig.Hive3)
	t.Run("Matrix", func(t *testing.T) { testMatrix(t, s) })
	runAll(t, s, map[string]func(*trial){
		"CallsOfACommit":             testCallsOfACommit,
		"LostReplySourceGone":        testLostReplySourceGone,
		"OverdueAlterIsAbandoned":    testOverdueAlterIsAbandoned,
		"AbandonedDropGuardsItsName": testAbandonedDropGuardsItsName,
		"RestartFreesLock":           testRestartFreesLock,
		"ReplicaFreesLock":           testReplicaFreesLock,
	})
}

func TestPostgres(t *testing.T) {
	t.Parallel()
	s := onPostgres(t, rig.Postgres(t))
	t.Run("Matrix", func(t *testing.T) { testMatrix(t, s) })
	runAll(t, s, map[string]func(*trial){
		"LostReplyToCommit":   testLostReplyToCommit,
		"LostReplySourceGone": testLostReplySourceGone,
	})
}

// patience bounds every wait that has no promised limit.
const patience = 90 * time.Second

// await polls until done reports true, and returns whether it did.
func await(done func() bool) bool {
	for deadline := time.Now().Add(patience); !done(); time.Sleep(400 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
