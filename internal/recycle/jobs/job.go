package jobs

import (
	"context"
	"time"

	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/recycle"
)

// Operation is what a job does to each of its tables.
type Operation string

// The operations.
const (
	Orphans Operation = "orphans"
	Expire  Operation = "expire"
	Check   Operation = "check"
	Purge   Operation = "purge"
)

// State is where a job or a task stands.
type State string

// The states.
const (
	Waiting    State = "waiting" // a task, for a worker or for its job to be resumed
	Running    State = "running"
	Paused     State = "paused"     // a job
	Cancelling State = "cancelling" // a job, until its running tasks have stopped
	Cancelled  State = "cancelled"
	Done       State = "done"
	Skipped    State = "skipped" // a task whose table is to be left alone
	Stopped    State = "stopped" // a task that could not be sure, and so went no further
	Failed     State = "failed"  // for a job: one of its tasks stopped or failed

	unseen State = "unseen" // a job that is still being stored, or is being pruned
)

func (s State) troubled() bool { return s == Stopped || s == Failed }

// Request is what a job was asked to do.
type Request struct {
	Operation Operation `json:"operation"`
	Name      string    `json:"name"`         // of a catalog, a namespace or a table, in full
	By        string    `json:"by,omitempty"` // the caller; empty if nobody asked
	Apply     bool      `json:"apply"`
	// Before is fixed when the job is asked for, so that resuming it takes nothing newer.
	Before time.Time `json:"before,omitzero"`
	Keep   int       `json:"keep,omitzero"`
}

// Job is a request, and how far it has got.
type Job struct {
	ID string `json:"id"`
	Request
	State    State     `json:"state"`
	Tasks    int64     `json:"table_count"`
	Ended    int64     `json:"ended_count"`
	Troubled int64     `json:"troubled_count"` // stopped or failed
	Files    int64     `json:"file_count"`
	Bytes    int64     `json:"bytes"`
	Created  time.Time `json:"created_at"`
	Finished time.Time `json:"finished_at,omitzero"`
}

// Target is the table of a task.
type Target struct {
	Catalog string   `json:"catalog"`
	ID      names.ID `json:"id"` // local
	// For a purge: the id of the drop, and the name that the table had in the source.
	Drop   string   `json:"drop,omitempty"`
	Source names.ID `json:"source,omitzero"`
	// Key is short, and the same for every spelling of the table.
	Key string `json:"-"`
}

func (t Target) name() string {
	return names.Format(append([]string{t.Catalog}, t.ID.Namespace.Child(t.ID.Name)...)...)
}

// Task is a job's work on one table.
type Task struct {
	Number int64  `json:"number"` // from 1
	Name   string `json:"name"`
	Result
	Progress  Progress `json:"progress,omitzero"` // while it runs
	Attempts  int64    `json:"attempts"`
	Worker    string   `json:"worker,omitempty"` // the lease of the process that had it last
	Files     int64    `json:"file_count"`
	Bytes     int64    `json:"bytes"`
	HasRecord bool     `json:"has_record"` // of files, which need not be among those counted
}

// Result is how a task ended.
type Result struct {
	State  State  `json:"state"`
	Reason string `json:"reason,omitempty"`

	// What an expiry removes.
	Snapshots []int64  `json:"expired_snapshots,omitempty"`
	Refs      []string `json:"expired_refs,omitempty"`

	// What a check found.
	Checked       int64  `json:"checked_files,omitzero"`
	WholeSnapshot *int64 `json:"newest_whole_snapshot,omitempty"`
}

// Progress is what a running task is at. A Total of 0 is unknown.
type Progress struct {
	Step  string `json:"step,omitempty"`
	Done  int64  `json:"done,omitzero"`
	Total int64  `json:"total,omitzero"`
}

// File is one that a task reported or deleted.
type File struct {
	Location string          `json:"location"`
	Size     int64           `json:"size"` // -1 if unknown
	Reason   string          `json:"reason"`
	Outcome  recycle.Outcome `json:"outcome"`
}

// Work does a request to one table. After an interruption it is called again, and must
// then finish what was begun. It must return soon after ctx ends, or the record refuses it.
type Work func(ctx context.Context, req Request, target Target, record *Record) Result
