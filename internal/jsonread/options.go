package jsonread

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// defaults accept what encoding/json accepts and the library would refuse. They
// also keep its rules for a repeated key, for a list that is longer than a Go array,
// and for keys in any letter case.
var defaults = json.JoinOptions(
	jsontext.AllowDuplicateNames(true),
	jsontext.AllowInvalidUTF8(true),
	jsonv1.MatchCaseSensitiveDelimiter(true),
	jsonv1.MergeWithLegacySemantics(true),
	jsonv1.UnmarshalArrayFromAnyLength(true),
)

// AnyCase is an option that matches keys in any letter case. "a_b" still differs from "aB".
var AnyCase = json.JoinOptions(json.MatchCaseInsensitiveNames(true), jsonv1.MatchCaseSensitiveDelimiter(true))
