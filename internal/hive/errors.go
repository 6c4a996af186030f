package hive

import (
	"errors"
	"fmt"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive/wire"
)

// NotSentError proves that a write never reached a method of the server.
type NotSentError struct{ Cause error }

func (e *NotSentError) Error() string { return e.Cause.Error() }
func (e *NotSentError) Unwrap() error { return e.Cause }

// UnansweredError proves nothing: the write may have been applied, or may yet be.
type UnansweredError struct{ Cause error }

func (e *UnansweredError) Error() string { return e.Cause.Error() }
func (e *UnansweredError) Unwrap() error { return e.Cause }

// ExceptionType names an exception of the metastore's API.
type ExceptionType string

// The exceptions of the methods in the table.
const (
	AlreadyExists     ExceptionType = "AlreadyExistsException"
	ConfigValSecurity ExceptionType = "ConfigValSecurityException"
	InvalidInput      ExceptionType = "InvalidInputException"
	InvalidObject     ExceptionType = "InvalidObjectException"
	InvalidOperation  ExceptionType = "InvalidOperationException"
	InvalidPartition  ExceptionType = "InvalidPartitionException"
	Meta              ExceptionType = "MetaException"
	NoSuchLock        ExceptionType = "NoSuchLockException"
	NoSuchObject      ExceptionType = "NoSuchObjectException"
	NoSuchTxn         ExceptionType = "NoSuchTxnException"
	TxnAborted        ExceptionType = "TxnAbortedException"
	TxnOpen           ExceptionType = "TxnOpenException"
	UnknownDB         ExceptionType = "UnknownDBException"
	UnknownPartition  ExceptionType = "UnknownPartitionException"
	UnknownTable      ExceptionType = "UnknownTableException"
)

// Exception is an answer that the method declares. It proves that the server
// has finished with the call, but not that a write took no effect: a listener
// can fail after the change is committed.
type Exception struct {
	URI, Method string
	Type        ExceptionType
	Message     string
	Denied      bool // an impersonated user lacks the right
}

func (e *Exception) Error() string {
	return fmt.Sprintf("Hive Metastore %s answered %s with %s: %s", e.URI, e.Method, e.Type, e.Message)
}

// ErrorKind implements errs.Classified. Whether an exception means that
// something is absent depends on the call, so none does here.
func (e *Exception) ErrorKind() errs.Kind {
	if e.Denied {
		return errs.Forbidden
	}
	if e.Type == InvalidObject || e.Type == InvalidOperation {
		return errs.Invalid
	}
	return errs.Unavailable
}

// Threw reports whether err is an [*Exception] of type t.
func Threw(err error, t ExceptionType) bool {
	e, ok := errors.AsType[*Exception](err)
	return ok && e.Type == t
}

// ErrUnknownMethod says that the server has neither the method nor one that could stand in for it.
var ErrUnknownMethod = errors.New("the server does not have the method")

// Fault is Thrift's TApplicationException: a failure that the method does not declare.
type Fault struct {
	Type    FaultType
	Message string
}

// FaultType tells clients whether to try another method.
type FaultType int32

// The types that lakegate tells apart or sends.
const (
	UnknownMethod FaultType = 1
	InternalError FaultType = 6
	ProtocolError FaultType = 7
)

func (f *Fault) Error() string { return "the server failed: " + f.Message }

// Body returns the fault as it is sent.
func (f *Fault) Body() wire.Struct { return wire.Args(wire.String(f.Message), wire.I32(f.Type)) }

// timeoutError is the cause when our own limit, not the caller's, ends a call.
type timeoutError time.Duration

func (e timeoutError) Error() string { return "no answer within " + time.Duration(e).String() }
