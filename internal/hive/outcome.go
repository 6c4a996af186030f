package hive

import (
	"errors"

	"github.com/lakegate/lakegate/internal/telemetry"
)

// Label returns the method's name for metrics and traces, unless a client made it up.
func (m *Method) Label() string {
	if methods[m.name] == nil {
		return telemetry.Other
	}
	return m.name
}

// OutcomeOf classifies the error of a call for metrics and traces, where an exception is an answer and no outage.
func OutcomeOf(err error) telemetry.Outcome {
	if fault, ok := errors.AsType[*Fault](err); ok && fault.Type == UnknownMethod || errors.Is(err, ErrUnknownMethod) {
		return telemetry.Invalid
	}
	thrown, ok := errors.AsType[*Exception](err)
	if !ok || thrown.Denied {
		return telemetry.OutcomeOf(err)
	}
	switch thrown.Type {
	case NoSuchObject, NoSuchLock, NoSuchTxn, UnknownDB, UnknownTable, UnknownPartition:
		return telemetry.NotFound
	case AlreadyExists, TxnAborted, TxnOpen:
		return telemetry.Conflict
	case Meta:
		return telemetry.Failed
	default:
		return telemetry.Invalid
	}
}
