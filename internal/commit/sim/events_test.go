package sim

import "slices"

// An event is a fault or an outcome that some history must show, or the run has proved too little.
type event string

const (
	requestDropped event = "request dropped"
	replyDropped   event = "reply dropped"
	requestDelayed event = "request delayed"
	sourceDown     event = "source down"
	fileFailed     event = "file write failed"
	fileUnanswered event = "file write unanswered"
	storageDown    event = "storage down"
	stateFailed    event = "state write failed"
	stateDoubtKept event = "state write in doubt, and kept"
	stateDoubtLost event = "state write in doubt, and lost"
	stateDown      event = "state database out of reach"
	killed         event = "gateway killed"
	paused         event = "gateway paused"
	leaseLost      event = "live gateway lost its lease"
	hungUp         event = "client hung up"
	retried        event = "client retried"
	duplicated     event = "client sent a duplicate"

	lateRefused      event = "late write refused"
	lateLanded       event = "late write landed"
	lateAfterRestart event = "late write outlived its sender"
	lateAfterFence   event = "late write met a fence"
	resent           event = "write resent"
	fenced           event = "fence landed"
	transacted       event = "transaction landed"
	lockSwept        event = "lock swept"
	outsiderWrote    event = "outsider committed"
	logTrimmed       event = "outsider trimmed the log"
	lateOverwrite    event = "late alter overwrote"
	lateDrop         event = "late drop took what it had not seen"
	lateErased       event = "late write overwritten"
	mistaken         event = "rename or drop credited with another's work"

	toldUnknown     event = "client told unknown"
	keyResolved     event = "retry turned unknown into an answer"
	ledgerOpen      event = "ledger: open"
	ledgerApplied   event = "ledger: applied"
	ledgerRefused   event = "ledger: refused"
	ledgerAbandoned event = "ledger: abandoned"
)

func (f flavour) expectedEvents() []event {
	everywhere := []event{
		requestDropped, replyDropped, requestDelayed, sourceDown, fileFailed, fileUnanswered, storageDown,
		stateFailed, stateDoubtKept, stateDoubtLost, stateDown, killed, paused, leaseLost, hungUp, retried, duplicated,
		lateRefused, lateLanded, lateAfterRestart, toldUnknown, keyResolved, ledgerOpen, ledgerApplied,
	}
	onMetastores := []event{lockSwept, outsiderWrote, logTrimmed, lateDrop, ledgerAbandoned}
	return slices.Concat(everywhere, map[flavour][]event{
		recording:     {transacted, ledgerRefused},
		conditional:   append(onMetastores, resent, fenced, lateAfterFence, ledgerRefused),
		unconditional: append(onMetastores, lateOverwrite),
	}[f])
}
