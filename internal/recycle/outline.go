package recycle

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/lakegate/lakegate/internal/iceberg"
)

// An outline is what the recycler needs of a table and package iceberg does not tell.
type outline struct {
	UpdatedMS int64 `json:"last-updated-ms"`
	Log       []struct {
		TimestampMS int64 `json:"timestamp-ms"`
	} `json:"metadata-log"`
	Specs []struct {
		Fields []struct {
			Name string `json:"name"`
		} `json:"fields"`
	} `json:"partition-specs"`
}

func outlineOf(t *iceberg.Table) (o outline, err error) {
	err = json.Unmarshal(t.JSON(), &o, jsontext.AllowInvalidUTF8(true))
	return o, err
}

// horizon is as far back as the table's log tells which versions there were.
func (o outline) horizon() time.Time {
	if len(o.Log) > 0 {
		return time.UnixMilli(o.Log[0].TimestampMS)
	}
	return time.UnixMilli(o.UpdatedMS)
}
