package iceberg

import (
	"reflect"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/lakegate/lakegate/internal/jsondec"
)

// Each requirement and update of the REST protocol, by its name there.
var (
	tableRequirements = map[string]tableChecker{
		"assert-create":                     (*assertCreate)(nil),
		"assert-table-uuid":                 (*assertUUID)(nil),
		"assert-ref-snapshot-id":            (*assertRef)(nil),
		"assert-last-assigned-field-id":     (*assertLastFieldID)(nil),
		"assert-current-schema-id":          (*assertSchemaID)(nil),
		"assert-last-assigned-partition-id": (*assertLastPartitionID)(nil),
		"assert-default-spec-id":            (*assertSpecID)(nil),
		"assert-default-sort-order-id":      (*assertSortOrderID)(nil),
	}
	tableUpdates = map[string]tableUpdater{
		"assign-uuid":                 (*assignUUID)(nil),
		"upgrade-format-version":      (*upgradeFormatVersion)(nil),
		"add-schema":                  (*addSchema)(nil),
		"set-current-schema":          (*setCurrentSchema)(nil),
		"remove-schemas":              (*removeSchemas)(nil),
		"add-spec":                    (*addSpec)(nil),
		"set-default-spec":            (*setDefaultSpec)(nil),
		"remove-partition-specs":      (*removeSpecs)(nil),
		"add-sort-order":              (*addSortOrder)(nil),
		"set-default-sort-order":      (*setDefaultSortOrder)(nil),
		"add-snapshot":                (*addSnapshot)(nil),
		"remove-snapshots":            (*removeSnapshots)(nil),
		"set-snapshot-ref":            (*setSnapshotRef)(nil),
		"remove-snapshot-ref":         (*removeSnapshotRef)(nil),
		"set-location":                (*setLocation)(nil),
		"set-properties":              (*setProperties)(nil),
		"remove-properties":           (*removeProperties)(nil),
		"set-statistics":              (*setStatistics)(nil),
		"remove-statistics":           (*removeStatistics)(nil),
		"set-partition-statistics":    (*setPartitionStatistics)(nil),
		"remove-partition-statistics": (*removePartitionStatistics)(nil),
		"add-encryption-key":          (*addEncryptionKey)(nil),
		"remove-encryption-key":       (*removeEncryptionKey)(nil),
	}
	viewRequirements = map[string]viewChecker{
		"assert-view-uuid": (*assertUUID)(nil),
	}
	viewUpdates = map[string]viewUpdater{
		"assign-uuid":              (*assignUUID)(nil),
		"upgrade-format-version":   (*upgradeFormatVersion)(nil),
		"add-schema":               (*addSchema)(nil),
		"set-location":             (*setLocation)(nil),
		"set-properties":           (*setProperties)(nil),
		"remove-properties":        (*removeProperties)(nil),
		"add-view-version":         (*addViewVersion)(nil),
		"set-current-view-version": (*setCurrentViewVersion)(nil),
	}
)

type (
	tableChecker interface{ checkTable(*Table) error }
	tableUpdater interface{ applyToTable(*tableBuilder) error }
	viewChecker  interface{ checkView(*View) error }
	viewUpdater  interface{ applyToView(*viewBuilder) error }

	tableRequirement struct {
		tableChecker
		verbatim
	}
	tableUpdate struct {
		tableUpdater
		verbatim
	}
	viewRequirement struct {
		viewChecker
		verbatim
	}
	viewUpdate struct {
		viewUpdater
		verbatim
	}
)

// verbatim is a requirement or an update as it was decoded, so that it can be sent on whole.
type verbatim jsontext.Value

func (v verbatim) MarshalJSON() ([]byte, error) { return v, nil }

func (r *tableRequirement) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return decodeVariant(dec, "type", "table requirement", tableRequirements, &r.tableChecker, &r.verbatim)
}

func (u *tableUpdate) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return decodeVariant(dec, "action", "table update", tableUpdates, &u.tableUpdater, &u.verbatim)
}

func (r *viewRequirement) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return decodeVariant(dec, "type", "view requirement", viewRequirements, &r.viewChecker, &r.verbatim)
}

func (u *viewUpdate) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return decodeVariant(dec, "action", "view update", viewUpdates, &u.viewUpdater, &u.verbatim)
}

// decodeVariant decodes an object into a new value of the type that its member
// tag names. The tag may come last, so the object is read twice.
func decodeVariant[T any](dec *jsontext.Decoder, tag, what string, variants map[string]T, into *T, kept *verbatim) error {
	raw, err := dec.ReadValue()
	if err != nil {
		return err
	}
	var tags struct {
		Action string `json:"action"`
		Type   string `json:"type"`
	}
	if err := jsondec.Decode(raw, &tags); err != nil {
		return err
	}
	name := tags.Type
	if tag == "action" {
		name = tags.Action
	}
	variant, known := variants[strings.ToLower(name)]
	switch {
	case name == "":
		return jsondec.Missing(tag)
	case !known:
		return jsondec.At(tag, invalid("unknown %s %.64q", what, name))
	}
	*kept = verbatim(raw.Clone())
	*into = reflect.New(reflect.TypeOf(variant).Elem()).Interface().(T)
	return jsondec.Decode(raw, *into)
}
