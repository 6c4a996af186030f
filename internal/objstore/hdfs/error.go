package hdfs

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

// errAbsent is the only failure of kind NotFound.
var errAbsent = &objstore.Error{Kind: errs.NotFound, Err: fs.ErrNotExist}

// exception is a name node's refusal.
type exception struct {
	class   string // without its package
	message string // without its stack trace
}

func newException(class, message string) *exception {
	message, _, _ = strings.Cut(message, "\n")
	return &exception{class: class[strings.LastIndexByte(class, '.')+1:], message: message}
}

func (e *exception) Error() string { return e.message }

// exceptionOf returns the refusal in err, on our connection or the library's, or nil.
func exceptionOf(err error) *exception {
	if remote := gohdfs.Error(nil); errors.As(err, &remote) {
		return newException(remote.Exception(), remote.Message())
	}
	e, _ := errors.AsType[*exception](err)
	return e
}

func threw(err error, class string) bool {
	e := exceptionOf(err)
	return e != nil && e.class == class
}

// standby reports whether err tells the client to try another name node.
func standby(err error) bool {
	return threw(err, "StandbyException") || threw(err, "ObserverRetryOnActiveException")
}

// underFile reports whether a path leads through a file, which HDFS may report as a lack of permission.
func (e *exception) underFile() bool {
	return e.class == "ParentNotDirectoryException" || e.class == "AccessControlException" &&
		strings.HasPrefix(e.message, "/") && strings.HasSuffix(e.message, " (is not a directory)")
}

// orAbsent reads the failure of a call for which a missing file is an answer.
func orAbsent(err error) error {
	if e := exceptionOf(err); e != nil && (e.class == "FileNotFoundException" || e.underFile()) {
		return errAbsent
	}
	return err
}

// classify makes an [objstore.Error]. As with any store, a lack of permission
// is Unavailable: the fault is not our caller's.
func classify(address string, err error) error {
	if _, ok := errors.AsType[errs.Classified](err); ok || err == nil {
		return err
	}
	e := exceptionOf(err)
	if e == nil {
		failure := objstore.TransportError(fmt.Errorf("through name node %s: %w", address, err))
		failure.Temporary = !errors.Is(err, fs.ErrPermission)
		return failure
	}
	failure := &objstore.Error{Kind: errs.Unavailable, Code: e.class, Err: fmt.Errorf("name node %s: %w", address, e)}
	switch e.class {
	case "PathIsNotEmptyDirectoryException":
		failure.Kind = errs.NotEmpty
	case "InvalidPathException", "FSLimitException$PathComponentTooLongException",
		"FileAlreadyExistsException", "ParentNotDirectoryException":
		failure.Kind = errs.Invalid
	case "StandbyException", "ObserverRetryOnActiveException", "RetriableException", "SafeModeException",
		"NotReplicatedYetException", "IOException": // the last is all that is said of a lack of data nodes
		failure.Temporary = true
	}
	return failure
}
