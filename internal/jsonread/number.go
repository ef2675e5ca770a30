package jsonread

import (
	"math/big"
	"regexp"
)

// decimal bounds the digits and the exponent, so no number is costly to expand.
var decimal = regexp.MustCompile(`^[-+]?\d{1,100}(\.\d{1,100})?([eE][-+]?\d{1,2})?$`)

// PlainNumber writes a number exactly, as Terraform does: 2e3 is "2000" and 1.50
// is "1.5". It reports false for other text, and for a number of absurd size.
func PlainNumber(text string) (string, bool) {
	if !decimal.MatchString(text) {
		return "", false
	}
	n, _ := new(big.Rat).SetString(text)
	digits, _ := n.FloatPrec()
	return n.FloatString(digits), true
}

// ParseBool converts the strings that Terraform accepts as booleans: "true", "false", "1" and "0".
func ParseBool(text string) (value, ok bool) {
	value = text == "true" || text == "1"
	return value, value || text == "false" || text == "0"
}
