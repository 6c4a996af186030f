package recycle

import "time"

// Run says how to do one piece of work.
type Run struct {
	// Apply deletes. Without it nothing is changed or claimed, and what would go is reported.
	Apply bool
	// Unasked says that a policy started the work, which a table can switch off with [PropMaintenance].
	Unasked bool
	// Since is when the work was asked for. Runs share a survey of the catalogs
	// that began no earlier. If it is zero, the run makes its own.
	Since time.Time
	// Report, if set, is told of files a batch at a time: as [Deleting] before the
	// batch is sent, and again with the outcomes, even if the context has ended.
	// An error from it ends the run. Calls do not overlap.
	Report func([]File) error
	// Progress, if set, is told of each phase, and often within one.
	Progress func(Progress)
}

// PropMaintenance is the table property that, set to false, keeps policies away.
const PropMaintenance = "lakegate.maintenance.enabled"

// File is a file, or an unfinished upload, that a run has judged.
type File struct {
	Location string
	Size     int64 // -1 if it is not known
	Reason   string
	Outcome  Outcome
}

// Outcome is what became of a [File].
type Outcome string

// The outcomes.
const (
	WouldDelete Outcome = "would delete"
	Deleting    Outcome = "deleting"
	Deleted     Outcome = "deleted"
	Failed      Outcome = "failed"  // it may remain
	Kept        Outcome = "kept"    // the table does not need it, but it is not ours to delete
	Missing     Outcome = "missing" // a manifest that was to go is gone already, so what only it named is left for orphans
)

// Progress is how far a run has come.
type Progress struct {
	Phase       Phase
	Done, Total int64 // files; Total is 0 if it is not known
}

// Phase is a part of a run.
type Phase string

// The phases.
const (
	Listing  Phase = "listing"
	Marking  Phase = "marking"
	Sweeping Phase = "deleting"
)

// Result is how a run ended. One that ends with an error instead may be run
// again, and its Result still counts what it did.
type Result struct {
	State  State
	Reason string // why it was skipped or stopped
	// Files and Bytes count what was deleted, or would be.
	Files, Bytes int64
	// Snapshots and Refs are those that an expiry removed, or would.
	Snapshots []int64
	Refs      []string
}

// State is how a run ended.
type State string

// The states.
const (
	Done    State = "done"
	Skipped State = "skipped" // the table is not for the recycler, which is nobody's fault
	Stopped State = "stopped" // something is in doubt, and a person should look
)
