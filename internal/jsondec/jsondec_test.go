package jsondec_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/jsondec"
)

type request struct {
	Name       string            `json:"name"`
	Levels     []string          `json:"levels"`
	Properties map[string]string `json:"properties"`
	Items      []item            `json:"items"`
	Nested     *nested           `json:"nested"`
	Huge       *huge             `json:"huge"`
}

type item struct {
	ID      int64          `json:"id" jsondec:"required"`
	Size    int32          `json:"size"`
	Unknown jsontext.Value `json:",embed"`
}

func (i *item) Finish() error {
	if i.Size < 0 {
		return jsondec.At("size", errors.New("is negative"))
	}
	return nil
}

type nested struct{ item item }

func (n *nested) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	raw, err := dec.ReadValue()
	if err != nil {
		return err
	}
	return jsondec.Decode(raw, &n.item)
}

type huge struct{}

func (*huge) UnmarshalJSONFrom(*jsontext.Decoder) error { return errs.TooLarge.Errorf("too big") }

func TestDecode(t *testing.T) {
	var got request
	err := jsondec.Decode([]byte(`{"name":null,"other":[null],"properties":{"a\n":"\u00e9"},
		"items":[{"\u0069d":9007199254740993,"size":null,"x":[1],"y":null},{"id":0}]}`), &got)
	if err != nil {
		t.Fatal(err)
	}
	want := request{
		Properties: map[string]string{"a\n": "é"},
		Items:      []item{{ID: 9007199254740993, Unknown: jsontext.Value(`{"x":[1],"y":null}`)}, {}},
	}
	if d := cmp.Diff(want, got); d != "" {
		t.Error(d)
	}
}

func TestErrorsNameTheField(t *testing.T) {
	for input, want := range map[string]string{
		` `:                                    "want JSON, got nothing",
		`null`:                                 "want an object, got null",
		`[]`:                                   "want an object, got an array",
		`{} x`:                                 "malformed JSON at byte 3: invalid character 'x' after top-level value",
		`{"name":"a`:                           "name: the JSON ends too soon",
		"{\"name\":\"\xff\"}":                  "name: malformed JSON at byte 9: invalid UTF-8",
		`{"name":"a","name":"b"}`:              "name: is given twice",
		`{"name":1}`:                           "name: want a string, got a number",
		`{"levels":["a",null]}`:                "levels[1]: want a string, got null",
		`{"properties":{"a":null}}`:            "properties.a: want a string, got null",
		`{"properties":{"a":"","a":""}}`:       "properties.a: is given twice",
		`{"properties":[]}`:                    "properties: want an object, got an array",
		`{"items":[null]}`:                     "items[0]: want an object, got null",
		`{"items":[{"id":1},7]}`:               "items[1]: want an object, got a number",
		`{"items":[{"id":1},{}]}`:              "items[1].id: is required",
		`{"items":[{"id":null}]}`:              "items[0].id: is required",
		`{"items":[{"id":1,"id":1}]}`:          "items[0].id: is given twice",
		`{"items":[{"id":"1"}]}`:               "items[0].id: want a 64-bit integer, got a string",
		`{"items":[{"id":1.5}]}`:               "items[0].id: want a 64-bit integer, got 1.5",
		`{"items":[{"id":1,"size":-1}]}`:       "items[0].size: is negative",
		`{"items":[{"size":3000000000}]}`:      "items[0].size: want a 32-bit integer, got 3000000000",
		`{"nested":{"id":true}}`:               "nested.id: want a 64-bit integer, got a boolean",
		`{"x":` + strings.Repeat("[", 100_000): "the JSON nests past the limit of 256 levels at byte 260",
	} {
		err := jsondec.Decode([]byte(input), new(request))
		if !errs.Is(err, errs.Invalid) || err.Error() != want {
			t.Errorf("%.40s: got %s error %q, want %q", input, errs.KindOf(err), err, want)
		}
	}
}

func TestNestingUpToTheLimitIsAccepted(t *testing.T) {
	input := `{"name":"\"[[","x":` + strings.Repeat("[", 255) + strings.Repeat("]", 255) + "}"
	if err := jsondec.Decode([]byte(input), new(request)); err != nil {
		t.Error(err)
	}
}

func TestAMethodsErrorKeepsItsKind(t *testing.T) {
	err := jsondec.Decode([]byte(`{"huge":1}`), new(request))
	if !errs.Is(err, errs.TooLarge) || err.Error() != "huge: too big" {
		t.Errorf("got %s error %q", errs.KindOf(err), err)
	}
}
