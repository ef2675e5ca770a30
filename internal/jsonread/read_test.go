package jsonread_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/azuremachinepool/azure-machinepool/internal/jsonread"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
)

func TestFaultsHaveAPlace(t *testing.T) {
	for document, want := range map[string]string{
		"{\n  \"ä\": 1,\n}":     "line 2, column 9: a comma",
		`{"a" 1}`:               "column 6: expected ':'",
		"{\"a\": \"b\n\"}":      "column 9: a line break",
		`{"a": "C:\dir"}`:       "column 10: invalid escape",
		`{'a': 1}`:              "double quotes",
		"{ // note\n}":          "no comments",
		`{"a": 01}`:             "expected ','",
		`[1.]`:                  "expected a digit",
		`[1, ]`:                 "column 3: a comma before ']'",
		`[1, none]`:             "column 5: expected an object",
		`[1 2]`:                 "column 4: expected ',' or ']'",
		`{1: 2}`:                "column 2: expected a key",
		"{\x00}\x00":            "save it as UTF-8",
		`{} {}`:                 "after the end",
		`{"a": [`:               "ends too early",
		strings.Repeat("[", 65): "column 65: nested more than 64",
	} {
		fixture.WantError(t, document, jsonread.Check([]byte(document)), want)
	}
}

func TestNoErrorQuotesAValue(t *testing.T) {
	for _, document := range []string{`{"N":"7777"}`, `{"N":7777}`, `{"S":7777}`, `{"S":"\u7777\u777"}`, `{"S":x7777}`} {
		var out struct {
			N int8
			S string
		}
		if err := jsonread.Unmarshal([]byte(document), &out); err == nil || strings.Contains(err.Error(), "77") {
			t.Errorf("%s: %v", document, err)
		}
	}
}

func TestOnlyBracketsOutsideStringsAreLevels(t *testing.T) {
	nested := func(levels int, inner string) []byte {
		return []byte(strings.Repeat("[", levels) + inner + strings.Repeat("]", levels))
	}
	fixture.Check(t, jsonread.Check(nested(64, `"\"[{","\\","[["`)))
	fixture.WantError(t, "65 levels", jsonread.Check(nested(64, `"\"]]","\\",[]`)), "more than 64 levels")
}

// decode builds what encoding/json would, through the cursor's own methods.
func decode(s *jsonread.Cursor) any {
	switch s.Kind() {
	case jsonread.Object:
		object := map[string]any{}
		for key := range s.Fields {
			object[key] = decode(s)
		}
		return object
	case jsonread.Array:
		list := []any{}
		for range s.Items {
			list = append(list, decode(s))
		}
		return list
	case jsonread.String:
		return s.Text()
	case jsonread.Bool:
		return string(s.Raw()) == "true"
	case jsonread.Number:
		return json.Number(s.Raw())
	default:
		return nil
	}
}

func FuzzCursor(f *testing.F) {
	f.Add([]byte(`{"a":[1,-0.5e+3,true,false,null,"\u00e9\ud83d\n"],"\u0061":{}}`))
	f.Add([]byte("[\"\xff\", \x00]"))
	f.Fuzz(func(t *testing.T, document []byte) {
		got, err := decode(jsonread.NewCursor(document)), jsonread.Check(document)
		if err != nil && strings.Contains(err.Error(), "nested") {
			return
		}
		if valid := json.Valid(document); (err == nil) != valid {
			t.Fatalf("got %v, and encoding/json says valid: %t", err, valid)
		}
		var want any
		decoder := json.NewDecoder(bytes.NewReader(document))
		if decoder.UseNumber(); err == nil && (decoder.Decode(&want) != nil || !cmp.Equal(want, got)) {
			t.Fatal(cmp.Diff(want, got))
		}
	})
}

func FuzzUTF8(f *testing.F) {
	f.Add([]byte("\xff\xfe{\x00=\xd8\x00\xde}\x00"))
	f.Add([]byte("\xfe\xff\xd8"))
	f.Fuzz(func(t *testing.T, file []byte) {
		if text, err := jsonread.UTF8(file); err == nil && !utf8.Valid(text) {
			t.Fatalf("%q is not UTF-8", text)
		}
	})
}
