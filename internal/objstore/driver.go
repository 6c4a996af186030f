package objstore

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
)

// Driver speaks to one bucket, container or file system. Each method makes
// exactly one request, and never repeats it: loops and policy belong to
// [Client]. Keys are bytes, counted from the top of the store.
//
// A failure is an [*Error], of kind NotFound only if the key is absent from a
// store that exists. Data is written at the pace of [Sending]. Methods are safe
// for concurrent use.
type Driver interface {
	// Traits describes the store. It makes no request.
	Traits() Traits

	// Get opens a span of an object. The Object describes the whole of it. A
	// span that starts at or past the end is Invalid; one that ends there is cut.
	Get(ctx context.Context, key string, span Span) (io.ReadCloser, Object, error)
	// Stat describes an object. The client checks with Get a 400, 403 or 404
	// that has no Code, whatever its kind.
	Stat(ctx context.Context, key string) (Object, error)
	// Put writes an object, in place of any other.
	Put(ctx context.Context, key string, data []byte) error
	// Create writes an object, or fails with AlreadyExists.
	Create(ctx context.Context, key string, data []byte) error
	// List returns one page of a listing.
	List(ctx context.Context, query ListQuery) (Page, error)
	// Delete removes an object or an empty folder. If there is none it may
	// succeed, or fail with NotFound.
	Delete(ctx context.Context, key string) error
	// DeleteBatch removes up to Traits.BatchSize keys, and returns the failure
	// of each key that may remain. After Unsupported, for the batch or for a
	// key, the client uses Delete.
	DeleteBatch(ctx context.Context, keys []string) (failed map[string]error, err error)

	// BeginUpload starts a multipart upload, and returns its id.
	BeginUpload(ctx context.Context, key string) (id string, err error)
	// UploadPart sends a part. Parts come in order, and one may be sent again.
	UploadPart(ctx context.Context, upload Upload, part Part) (tag string, err error)
	// CompleteUpload makes an object of the parts whose tags are given.
	CompleteUpload(ctx context.Context, upload Upload, tags []string) error
	// AbortUpload discards an upload. If it is gone, the failure is NotFound.
	AbortUpload(ctx context.Context, upload Upload) error
	// ListUploads returns a page of the unfinished uploads under prefix, and
	// the token of the next page, if there is one.
	ListUploads(ctx context.Context, prefix, token string) (uploads []Upload, next string, err error)

	// Lifecycle returns the rules by which the store deletes on its own.
	Lifecycle(ctx context.Context) ([]LifecycleRule, error)
	// Versioning reports whether the store keeps old versions.
	Versioning(ctx context.Context) (Versioning, error)

	// Close releases connections.
	Close() error
}

// FileSystem is a Driver whose folders are real, and may hold links.
type FileSystem interface {
	Driver
	// Under returns a driver of the same keys that follows no link out of the
	// folder prefix, which need not exist. The result needs no closing.
	Under(prefix string) FileSystem
	// MakeFolder durably makes a folder and its parents.
	MakeFolder(ctx context.Context, key string) error
}

// Op names a Driver method in policies, errors and metrics.
type Op string

// The operations.
const (
	OpGet            Op = "get"
	OpStat           Op = "stat"
	OpList           Op = "list"
	OpListUploads    Op = "list_uploads"
	OpLifecycle      Op = "get_lifecycle"
	OpVersioning     Op = "get_versioning"
	OpPut            Op = "put"
	OpCreate         Op = "create"
	OpDelete         Op = "delete"
	OpDeleteBatch    Op = "delete_batch"
	OpBeginUpload    Op = "begin_upload"
	OpUploadPart     Op = "upload_part"
	OpCompleteUpload Op = "complete_upload"
	OpAbortUpload    Op = "abort_upload"
	OpMakeFolder     Op = "make_folder"
	OpVend           Op = "vend"
)

// Writes reports whether op changes the store.
func (op Op) Writes() bool {
	switch op {
	case OpGet, OpStat, OpList, OpListUploads, OpLifecycle, OpVersioning, OpVend:
		return false
	default:
		return true
	}
}

// Traits are the facts about a store that shape the client's loops.
type Traits struct {
	// BatchSize is the most keys that DeleteBatch takes.
	BatchSize int
	// Lacks lists the operations for which the store has no request, and which
	// the client therefore never calls. It deletes singly without
	// OpDeleteBatch, makes up a random id of fixed length without
	// OpBeginUpload, and skips OpCompleteUpload and OpAbortUpload. For any
	// other it answers Unsupported.
	Lacks []Op
}

func (t Traits) has(op Op) bool { return !slices.Contains(t.Lacks, op) }

// Span is a range of bytes. The zero Span is a whole object.
type Span struct {
	Offset int64
	Length int64 // 0 reaches to the end
}

// Object describes what is stored at a key.
type Object struct {
	Key      string
	Size     int64 // -1 if the store did not say
	Modified time.Time
	// Version changes whenever the content does. Get and Stat set it.
	Version string
	// Folder marks a real folder, or a common prefix in a shallow listing.
	Folder bool
	// Link marks a symbolic link in a listing, which never follows one.
	Link bool
}

// ListQuery asks for one page of the keys that start with Prefix.
type ListQuery struct {
	Prefix string // empty, or ending in "/"
	// Shallow stops at the next "/", and gives each subfolder as one Object
	// whose key ends in it.
	Shallow bool
	Token   string // the last page's Next
	Limit   int    // the most objects wanted; 0 is the store's own page size
	// NamesOnly lets a driver leave out sizes and times, if they cost extra.
	NamesOnly bool
}

// Page is part of a listing. It may be short or empty and still have a Next.
// A deep listing includes real folders, under the keys that Delete takes.
type Page struct {
	Objects []Object
	Next    string // empty on the last page
}

// Upload is a multipart upload.
type Upload struct {
	Key, ID string
	Started time.Time // set by ListUploads, if the store says
}

// Part is a piece of an upload. It is never empty, and all but the last are a
// multiple of 8 MiB long.
type Part struct {
	Number int // from 1
	Offset int64
	Data   []byte
	Last   bool
}

// LifecycleRule is a rule by which a store deletes on its own. Zero means never.
type LifecycleRule struct {
	ID      string `json:"id,omitempty"`
	Prefix  string `json:"prefix"`
	Enabled bool   `json:"enabled"`
	// Conditional marks a rule that also selects by tag, size or the like.
	Conditional           bool      `json:"conditional,omitempty"`
	ExpireDays            int       `json:"expire_days,omitempty"`
	ExpireOn              time.Time `json:"expire_on,omitzero"`
	ExpireOldVersionsDays int       `json:"expire_old_versions_days,omitempty"`
	AbortUploadsDays      int       `json:"abort_uploads_days,omitempty"`
}

// Versioning is whether a store keeps what is replaced or deleted.
type Versioning string

// The states of versioning.
const (
	VersioningOff       Versioning = "off"
	VersioningOn        Versioning = "on"
	VersioningSuspended Versioning = "suspended"
)

// Lacking is embedded by a driver, to stand for the methods in [Traits.Lacks].
type Lacking struct{}

var errLacking = errs.Unsupported.Errorf("not supported by this store")

// DeleteBatch is not supported.
func (Lacking) DeleteBatch(context.Context, []string) (map[string]error, error) {
	return nil, errLacking
}

// BeginUpload is not supported.
func (Lacking) BeginUpload(context.Context, string) (string, error) { return "", errLacking }

// CompleteUpload is not supported.
func (Lacking) CompleteUpload(context.Context, Upload, []string) error { return errLacking }

// AbortUpload is not supported.
func (Lacking) AbortUpload(context.Context, Upload) error { return errLacking }

// ListUploads is not supported.
func (Lacking) ListUploads(context.Context, string, string) ([]Upload, string, error) {
	return nil, "", errLacking
}

// Lifecycle is not supported.
func (Lacking) Lifecycle(context.Context) ([]LifecycleRule, error) { return nil, errLacking }

// Versioning is not supported.
func (Lacking) Versioning(context.Context) (Versioning, error) { return "", errLacking }
