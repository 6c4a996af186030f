package sim

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
	"github.com/lakegate/lakegate/internal/jsondec"
)

type verb string

const (
	load   verb = "load"
	create verb = "create"
	// stamp sets properties and has no requirements, so nothing but the protocol keeps it from being applied twice.
	stamp    verb = "stamp"
	appendTo verb = "append to" // a snapshot, if the head is still its parent
	transact verb = "transact"  // appends to one table and stamps the other
	rename   verb = "rename"    // to the other name
	drop     verb = "drop"
)

// An op is what a client wants done once, in however many attempts.
type op struct {
	verb   verb
	slot   slot
	mark   int // a write's number, which it leaves in the metadata
	parent int
	keyed  bool

	began    time.Duration
	answers  []answer // one for each attempt, as they came
	mistaken bool     // see [world.mistakable]
}

func (o *op) String() string {
	switch {
	case o.verb == load:
		return fmt.Sprintf("load %s", o.slot)
	case o.keyed:
		return fmt.Sprintf("#%d %s %s, keyed", o.mark, o.verb, o.slot)
	default:
		return fmt.Sprintf("#%d %s %s", o.mark, o.verb, o.slot)
	}
}

func (w *world) newOp(o op) *op {
	if o.verb != load {
		w.writes++
		o.mark = w.writes
	}
	o.began = w.now()
	w.ops = append(w.ops, &o)
	return &o
}

// An answer is what one attempt told the client.
type answer struct {
	result
	at time.Duration
}

type result struct {
	ok      bool
	failure errs.Kind
	object  object // as the op left it or found it
}

var unknown = result{failure: errs.OutcomeUnknown}

func (r result) String() string {
	if r.ok {
		return fmt.Sprint("ok ", r.object)
	}
	return r.failure.String()
}

// final reports whether r speaks for the op, rather than for one attempt.
func (r result) final() bool {
	return r.ok || r.failure != errs.OutcomeUnknown && r.failure != errs.Unavailable
}

// outcome returns the first final answer or, failing that, the least certain.
func (o *op) outcome() answer {
	outcome := o.answers[len(o.answers)-1]
	for _, a := range o.answers {
		if a.final() {
			return a
		}
		if a.result == unknown {
			outcome = a
		}
	}
	return outcome
}

// run makes one attempt.
func (o *op) run(ctx context.Context, c catalog.Catalog, kind catalog.Kind) result {
	if o.keyed {
		ctx = catalog.WithKey(ctx, catalog.Key{ID: strconv.Itoa(o.mark), Digest: o.String()})
	}
	loaded, err := o.call(ctx, c, kind)
	if err != nil {
		return result{failure: errs.KindOf(err)}
	}
	return result{ok: true, object: objectIn(loaded.Metadata)}
}

func (o *op) call(ctx context.Context, c catalog.Catalog, kind catalog.Kind) (catalog.Loaded, error) {
	id, isView := o.slot.id(), kind == catalog.View
	switch {
	case o.verb == rename:
		return catalog.Loaded{}, c.Rename(ctx, kind, id, o.slot.other().id())
	case o.verb == drop:
		return catalog.Loaded{}, c.Drop(ctx, kind, id)
	case o.verb == load && isView:
		return c.LoadView(ctx, id)
	case o.verb == load:
		return c.LoadTable(ctx, id, catalog.AllSnapshots)
	case o.verb == create && isView:
		return c.CreateView(ctx, id, decode[iceberg.ViewDefinition](fmt.Sprintf(viewJSON, o.properties(uncompressed))))
	case o.verb == create:
		def := icebergtest.Definition(1)
		def.Properties = decode[map[string]string](o.properties())
		return c.CreateTable(ctx, id, def)
	case isView:
		return c.CommitView(ctx, id, decode[iceberg.ViewChange](setProperties(o.properties())))
	}

	stamping := decode[iceberg.TableChange](setProperties(o.properties()))
	commits := []catalog.TableCommit{{ID: id, Change: stamping}}
	if o.verb != stamp {
		commits[0].Change = decode[iceberg.TableChange](o.appendJSON())
	}
	if o.verb == transact {
		commits = append(commits, catalog.TableCommit{ID: o.slot.other().id(), Change: stamping})
	}
	loaded, err := c.CommitTables(ctx, commits)
	if err != nil {
		return catalog.Loaded{}, err
	}
	return loaded[0], nil
}

const viewJSON = `{"name": "v", "properties": %s,
	"schema": {"type": "struct", "fields": [{"id": 1, "name": "n", "type": "long", "required": false}]},
	"view-version": {"version-id": 1, "schema-id": 0, "timestamp-ms": 1, "summary": {}, "default-namespace": ["ns"],
		"representations": [{"type": "sql", "sql": "select 1 n", "dialect": "spark"}]}}`

func (o *op) appendJSON() string {
	parent := "null"
	if o.parent != 0 {
		parent = strconv.Itoa(o.parent)
	}
	return fmt.Sprintf(`{"requirements": [{"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": %[1]s}], "updates": [
		{"action": "add-snapshot", "snapshot": {"snapshot-id": %[2]d, "sequence-number": %[2]d, "parent-snapshot-id": %[1]s,
			"timestamp-ms": %[3]d, "manifest-list": "s3://bucket/%[2]d.avro", "summary": {"operation": "append"}}},
		{"action": "set-snapshot-ref", "ref-name": "main", "type": "branch", "snapshot-id": %[2]d}]}`,
		parent, o.mark, time.Now().UnixMilli())
}

const uncompressed = `"write.metadata.compression-codec": "none"`

// properties returns a JSON object of o's mark and any other members.
func (o *op) properties(others ...string) string {
	return "{" + strings.Join(append(others, fmt.Sprintf(`"mark-%[1]d": "", "last": "%[1]d"`, o.mark)), ", ") + "}"
}

func setProperties(object string) string {
	return `{"requirements": [], "updates": [{"action": "set-properties", "updates": ` + object + `}]}`
}

func decode[T any](text string) (v T) {
	err := jsondec.Decode([]byte(text), &v)
	return must(v, err)
}

// objectIn reads the marks that writes have left in metadata, which may be nil.
func objectIn(metadata []byte) (o object) {
	if metadata == nil {
		return o
	}
	var m struct {
		Properties map[string]string `json:"properties"`
		Head       int               `json:"current-snapshot-id"`
		Snapshots  []struct {
			ID int `json:"snapshot-id"`
		} `json:"snapshots"`
	}
	if err := json.Unmarshal(metadata, &m); err != nil {
		panic(err)
	}
	for key := range m.Properties {
		if mark, ok := strings.CutPrefix(key, "mark-"); ok {
			o.marks |= 1 << must(strconv.Atoi(mark))
		}
	}
	for _, s := range m.Snapshots {
		o.marks |= 1 << s.ID
	}
	o.head, o.last = max(m.Head, 0), must(strconv.Atoi(m.Properties["last"]))
	return o
}
