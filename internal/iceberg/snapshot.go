package iceberg

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/lakegate/lakegate/internal/jsondec"
)

const (
	noSnapshot = -1
	mainBranch = "main"
)

// Snapshot describes one state of a table's rows.
type Snapshot struct {
	ID, TimestampMS int64
	Summary         map[string]string // without "operation"
	ParentID        *int64            // which may have expired

	ManifestList string
	Manifests    []string // in format 1, perhaps in place of the list
	KeyID        string   // of the key that encrypts the list
}

func decodeSnapshot(e snapshotEntry) Snapshot {
	s := unmarshal[struct {
		ID           int64             `json:"snapshot-id"`
		TimestampMS  int64             `json:"timestamp-ms"`
		Summary      map[string]string `json:"summary"`
		ParentID     *int64            `json:"parent-snapshot-id"`
		ManifestList string            `json:"manifest-list"`
		Manifests    []string          `json:"manifests"`
		KeyID        string            `json:"key-id"`
	}](e.json)
	delete(s.Summary, "operation")
	return Snapshot(*s)
}

type snapshot struct {
	SequenceNumber int64          `json:"sequence-number,omitzero"`
	ID             int64          `json:"snapshot-id" jsondec:"required"`
	ParentID       *int64         `json:"parent-snapshot-id,omitzero"`
	TimestampMS    int64          `json:"timestamp-ms" jsondec:"required"`
	Summary        summary        `json:"summary,omitzero"`
	ManifestList   *string        `json:"manifest-list,omitzero"`
	Manifests      []string       `json:"manifests,omitzero"`
	SchemaID       *int32         `json:"schema-id,omitzero"`
	FirstRowID     *int64         `json:"first-row-id,omitzero"`
	AddedRows      *int64         `json:"added-rows,omitzero"`
	KeyID          *string        `json:"key-id,omitzero"`
	Unknown        jsontext.Value `json:",embed"`
}

func (s *snapshot) Finish() error {
	switch {
	case s.ID == noSnapshot:
		return jsondec.At("snapshot-id", invalid("-1 stands for no snapshot"))
	case s.FirstRowID != nil && *s.FirstRowID < 0:
		return jsondec.At("first-row-id", invalid("cannot be negative"))
	case s.AddedRows != nil && *s.AddedRows < 0:
		return jsondec.At("added-rows", invalid("cannot be negative"))
	}
	return cmp.Or(
		need("manifest-list", s.ManifestList != nil || s.Manifests != nil),
		need("added-rows", s.AddedRows != nil || s.FirstRowID == nil),
	)
}

// A summary is an encoded object of strings. It is most of a snapshot, and
// seldom read, so it is not made a map. An empty one is nil.
type summary []byte

func (s summary) MarshalJSON() ([]byte, error) { return s, nil }

func (s *summary) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	text, hasOperation := make([]byte, 0, 512), false
	err := jsondec.Strings(dec, func(name, value jsontext.Value) {
		text = append(append(append(append(text, ','), name...), ':'), value...)
		hasOperation = hasOperation || isOperation(name)
	})
	if err != nil || len(text) == 0 {
		return err
	}
	if !hasOperation {
		text = append(text, `,"operation":"overwrite"`...) // as Java assumes; other clients fail
	}
	text[0] = '{'
	text = append(text, '}')
	*s = text
	return nil
}

func isOperation(name jsontext.Value) bool {
	text, _ := jsontext.AppendUnquote(make([]byte, 0, 64), name)
	return string(text) == "operation"
}

// A snapshotRef is a branch or a tag.
type snapshotRef struct {
	SnapshotID         int64          `json:"snapshot-id" jsondec:"required"`
	Type               string         `json:"type" jsondec:"required"`
	MinSnapshotsToKeep *int32         `json:"min-snapshots-to-keep,omitzero"`
	MaxSnapshotAgeMS   *int64         `json:"max-snapshot-age-ms,omitzero"`
	MaxRefAgeMS        *int64         `json:"max-ref-age-ms,omitzero"`
	Unknown            jsontext.Value `json:",embed"`
}

func (r *snapshotRef) Finish() error {
	if err := oneOf("type", &r.Type, "branch", "tag"); err != nil {
		return err
	}
	if r.Type == "tag" && (r.MinSnapshotsToKeep != nil || r.MaxSnapshotAgeMS != nil) {
		return invalid("a tag cannot have min-snapshots-to-keep or max-snapshot-age-ms")
	}
	return cmp.Or(
		positive("min-snapshots-to-keep", r.MinSnapshotsToKeep),
		positive("max-snapshot-age-ms", r.MaxSnapshotAgeMS),
		positive("max-ref-age-ms", r.MaxRefAgeMS),
	)
}

func positive[N int32 | int64](member string, n *N) error {
	if n != nil && *n <= 0 {
		return jsondec.At(member, invalid("must be greater than 0"))
	}
	return nil
}

type snapshotLogEntry struct {
	TimestampMS int64          `json:"timestamp-ms" jsondec:"required"`
	SnapshotID  int64          `json:"snapshot-id" jsondec:"required"`
	Unknown     jsontext.Value `json:",embed"`
}

type metadataLogEntry struct {
	TimestampMS int64          `json:"timestamp-ms" jsondec:"required"`
	File        string         `json:"metadata-file" jsondec:"required"`
	Unknown     jsontext.Value `json:",embed"`
}
