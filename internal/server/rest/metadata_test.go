package rest_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

func gzipped(text string) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.Bytes()
}

// glueV1 is format 1 as Glue writes it: with the lists alone, and -1 for no snapshot.
func (c *client) glueV1() string {
	return `{"format-version": 1, "table-uuid": "11111111-2222-4333-8444-555555555555", "location": "file://` + c.dir + `/t",
		"last-updated-ms": 1700000000000, "last-column-id": 1, "current-schema-id": 0, "default-spec-id": 0, "current-snapshot-id": -1,
		"schemas": [{"schema-id": 0, ` + schema[1:] + `], "partition-specs": [{"spec-id": 0, "fields": []}]}`
}

func TestAFirstCommitKeepsEveryDigitOfItsID(t *testing.T) {
	c := newClient(t, setup{})
	for name, noSnapshot := range map[string]string{"null": `, "snapshot-id": null`, "omitted": ""} {
		c.register(name, name+".metadata.json", []byte(c.glueV1()))
		c.want(200, "POST "+tables+"/"+name, fmt.Sprintf(`{
			"requirements": [{"type": "assert-ref-snapshot-id", "ref": "main"%s}],
			"updates": [
				{"action": "add-snapshot", "snapshot": {"snapshot-id": 9007199254740993, "timestamp-ms": %d,
					"manifest-list": "$DIR/list.avro", "summary": {"operation": "append"}}},
				{"action": "set-snapshot-ref", "ref-name": "main", "type": "branch", "snapshot-id": 9007199254740993}]}`,
			noSnapshot, time.Now().UnixMilli()))
		wantContains(t, c.do("GET "+tables+"/"+name, ""), `"current-snapshot-id":9007199254740993`)
	}
}

func TestFilesOfOtherWritersLoad(t *testing.T) {
	c := newClient(t, setup{})
	for file, content := range map[string][]byte{
		"a.gz.metadata.json": gzipped(c.glueV1()),
		"b.metadata.json.gz": gzipped(c.glueV1()),
		"c.metadata.json":    []byte(c.glueV1()),
	} {
		c.register(file[:1], file, content)
		wantContains(t, c.want(200, "GET "+tables+"/"+file[:1], ""), `"schema":{`, `"partition-spec":[]`)
	}
}

func TestEachFormatHasItsRequiredFields(t *testing.T) {
	c := newClient(t, setup{})
	for version, field := range map[string]string{"1": `"partition-spec":[]`, "2": `"last-sequence-number":0`, "3": `"next-row-id":0`} {
		wantContains(t, c.do("POST "+tables, `{"name": "v`+version+`", "schema": `+schema+`, "properties": {"format-version": "`+version+`"}}`), field)
	}
}

func TestMetadataGoesWhereAndHowThePropertiesSay(t *testing.T) {
	c := newClient(t, setup{})
	c.want(200, "POST "+tables, `{"name": "t", "schema": `+schema+`,
		"properties": {"write.metadata.path": "$DIR/elsewhere/", "write.metadata.compression-codec": "gzip"}}`)
	file := c.files()[0]
	content, err := os.ReadFile(file)
	must(t, err)
	if !strings.HasPrefix(file, c.dir+"/elsewhere/00000-") || !strings.HasSuffix(file, ".gz.metadata.json") || !bytes.HasPrefix(content, []byte{0x1f, 0x8b}) {
		t.Errorf("%s starts with %q", file, content[:2])
	}
	wantContains(t, c.do("GET "+tables+"/t", ""), `"format-version":2`)
}
