// Package audit keeps the log of writes and denials: a file with one JSON object on each line.
package audit

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/errs"
)

// Outcome is how an operation ended.
type Outcome string

// The outcomes. Only Applied and InDoubt can have changed anything.
const (
	Applied Outcome = "applied"
	Denied  Outcome = "denied"  // the caller is unknown, or may not do this
	Refused Outcome = "refused" // the request is at fault, as in a conflict
	Failed  Outcome = "failed"  // lakegate or a server behind it is at fault
	InDoubt Outcome = "in_doubt"
)

func outcomeOf(err error) Outcome {
	switch kind := errs.KindOf(err); {
	case err == nil:
		return Applied
	case kind == errs.Forbidden, kind == errs.Unauthenticated:
		return Denied
	case kind == errs.OutcomeUnknown:
		return InDoubt
	case kind.Final():
		return Refused
	default:
		return Failed
	}
}

// Line is one line of the log.
type Line struct {
	Time      time.Time `json:"time"`
	RequestID string    `json:"request_id"`
	Caller    string    `json:"caller"`
	Address   string    `json:"address"`
	Operation string    `json:"operation"`
	Object    string    `json:"object"`
	Also      []string  `json:"also,omitempty"` // a rename's target, or the rest of a transaction's tables
	Outcome   Outcome   `json:"outcome"`
	Error     string    `json:"error,omitempty"`
}

// maxError bounds the text of an error, which can quote a request.
const maxError = 2048

// Log is an open audit log. A nil Log records nothing.
type Log struct {
	path string
	log  *slog.Logger

	mu   sync.Mutex
	file *os.File
	torn bool // the file ends in part of a line
}

// Open appends to the file at path, which only its owner can read if it is new.
// Lines that cannot be written go to log.
func Open(path string, log *slog.Logger) (*Log, error) {
	file, err := openFile(path)
	if err != nil {
		return nil, err
	}
	return &Log{path: path, log: log, file: file}, nil
}

func openFile(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, fmt.Errorf("audit.path: %w", err)
	}
	return file, nil
}

// Reopen moves on to whatever file now has the log's path. If it fails, the old file stays in use.
func (l *Log) Reopen() error {
	if l == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	file, err := openFile(l.path)
	if err != nil {
		return err
	}
	old := l.file
	l.file = file
	return old.Close()
}

// Close closes the file.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.file.Close()
}

// Record adds a line for the request of ctx, which ended in err. It cannot
// fail: the write has happened by now, and its reply must tell the truth.
func (l *Log) Record(ctx context.Context, operation string, err error, object string, also ...string) {
	if l == nil {
		return
	}
	r := auth.RequestOf(ctx)
	line := Line{
		Time: time.Now().UTC(), RequestID: r.ID, Caller: r.Caller.Name, Address: r.Address,
		Operation: operation, Object: object, Also: also, Outcome: outcomeOf(err),
	}
	if err != nil {
		line.Error = fmt.Sprintf("%.*s", maxError, err)
	}
	text, err := json.Marshal(line, jsontext.AllowInvalidUTF8(true), jsontext.EscapeForJS(true))
	if err == nil {
		err = l.append(text)
	}
	if err != nil {
		l.log.ErrorContext(ctx, "cannot write to the audit log", "error", err, "line", string(text))
	}
}

// append makes one write, so that processes can share the file.
func (l *Log) append(text []byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.torn { // by a full disk; that must not spoil this line too
		text = append([]byte{'\n'}, text...)
	}
	n, err := l.file.Write(append(text, '\n'))
	if n > 0 {
		l.torn = err != nil
	}
	return err
}
