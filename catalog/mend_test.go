package catalog

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"qz/internal/fault"
)

type sampleItem struct {
	Name string `json:"name"`
}

type sampleArgs struct {
	Mode     string          `json:"mode,omitempty" enum:"click,doubleClick"`
	Text     string          `json:"text,omitempty"`
	Value    *string         `json:"value,omitempty"`
	Limit    int             `json:"limit,omitempty" min:"2" max:"10"`
	FullPage bool            `json:"fullPage,omitempty"`
	Files    []string        `json:"files,omitempty"`
	Items    []sampleItem    `json:"items,omitempty"`
	Free     json.RawMessage `json:"free,omitempty"`
	TabRef
}

var sampleType = reflect.TypeFor[sampleArgs]()

func TestMend(t *testing.T) {
	for given, want := range map[string]string{
		``:                                    `{}`,
		`null`:                                `{}`,
		`"{\"limit\": 3}"`:                    `{"limit":3}`,
		`{"limit": "3", "timeout": "1.5"}`:    `{"limit":3,"timeout":1.5}`,
		`{"limit": 3.0}`:                      `{"limit":3}`,
		`{"limit": 0}`:                        `{"limit":0}`,
		`{"text": 7, "value": true}`:          `{"text":"7","value":"true"}`,
		`{"value": 12345678901234567890.10}`:  `{"value":"12345678901234567890.10"}`,
		`{"value": "", "text": ""}`:           `{"value":""}`,
		`{"value": null, "limit": ""}`:        `{}`,
		`{"value": ["a", "b"]}`:               `{"value":"[\"a\", \"b\"]"}`,
		`{"text": "[1]"}`:                     `{"text":"[1]"}`,
		`{"full_page": "True"}`:               `{"fullPage":true}`,
		`{"mode": "DOUBLE_CLICK"}`:            `{"mode":"doubleClick"}`,
		`{"files": "a.txt"}`:                  `{"files":["a.txt"]}`,
		`{"files": "[\"a\", 2]"}`:             `{"files":["a","2"]}`,
		`{"files": []}`:                       `{}`,
		`{"items": "[{\"Name\": 1}]"}`:        `{"items":[{"name":"1"}]}`,
		`{"items": {"name": "a"}}`:            `{"items":[{"name":"a"}]}`,
		`{"free": "{\"z\":1.10,\"a\":null}"}`: `{"free":{"z":1.10,"a":null}}`,
		`{"text": "z", "mode": "click"}`:      `{"text":"z","mode":"click"}`,
	} {
		if got, err := mend(json.RawMessage(given), sampleType); string(got) != want {
			t.Errorf("mend(%s) = %s, %v; want %s", given, got, err, want)
		}
	}
}

func TestMendRefusesWithTheCause(t *testing.T) {
	for given, want := range map[string]string{
		`{`:                                     "not JSON",
		`[1]`:                                   "the arguments must be an object",
		`{"txet": "a"}`:                         `no argument "txet".` + "\nThe arguments are: mode, text, value",
		`{"mode": "tap"}`:                       "one of: click, doubleClick",
		`{"limit": "many"}`:                     `limit must be a number, not "many"`,
		`{"limit": 2.5}`:                        "whole number",
		`{"limit": 1}`:                          "at least 2",
		`{"limit": 11}`:                         "at most 10",
		`{"timeout": -1}`:                       "at least 0",
		`{"timeout": "NaN"}`:                    "must be a number",
		`{"fullPage": "maybe"}`:                 "true or false",
		`{"text": {}}`:                          "text must be a string",
		`{"fullPage": true, "full_page": true}`: "fullPage is given twice",
		`{"items": [{"name": "a"}, {}]}`:        "items[1].name is required",
		`{"items": [null]}`:                     "items[0] must be an object",
	} {
		_, err := mend(json.RawMessage(given), sampleType)
		if !fault.Is(err, fault.InvalidArguments) || !strings.Contains(err.Error(), want) {
			t.Errorf("mend(%s) gave %v, want %q", given, err, want)
		}
	}
}

func TestWhatMendAcceptsFitsTheSchema(t *testing.T) {
	schema, err := schemaOf(sampleType).Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	keys := rapid.SampledFrom([]string{"mode", "text", "value", "limit", "full_page", "files", "items", "timeout", "name"})
	scalars := rapid.SampledFrom([]any{
		nil, "", "3", "Click", "true", "[]", `{"name":1}`, " ", "null", 0, 3, 2.5, -1, 1e300, true,
	})
	values := rapid.OneOf(scalars, rapid.SliceOfN(scalars, 0, 2).AsAny(), rapid.MapOfN(keys, scalars, 0, 2).AsAny())
	objects := rapid.MapOfN(keys, values, 0, 2)
	accepted := 0
	for seed := range 3000 {
		given, _ := json.Marshal(objects.Example(seed))
		mended, err := mend(given, sampleType)
		if fault.Is(err, fault.InvalidArguments) {
			continue
		}
		accepted++
		var plain any
		isValid := json.Unmarshal(mended, &plain) == nil && schema.Validate(plain) == nil
		if !isValid || json.Unmarshal(mended, new(sampleArgs)) != nil {
			t.Fatalf("mend(%s) = %s, %v", given, mended, err)
		}
		if again, _ := mend(mended, sampleType); string(again) != string(mended) {
			t.Fatalf("mending %s again gives %s", mended, again)
		}
	}
	if accepted < 500 {
		t.Fatalf("only %d samples were accepted", accepted)
	}
}
