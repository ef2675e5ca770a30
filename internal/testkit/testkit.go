// Package testkit says how thorough a test run is. The folders below it hold the tests' shared helpers.
package testkit

import "testing"

// Long reports whether to run the longer searches, which "go test -tags long" asks for and .ci/run does.
// The switch is a build tag because "go test ./..." fails on a flag that one package does not define.
func Long() bool { return long }

// Quick reports whether to run only the smallest searches: always without the tag "long", and with it under -short.
func Quick() bool { return !long || testing.Short() }

// SkipUnlessLong skips a slow test in a quick run.
func SkipUnlessLong(t *testing.T) {
	t.Helper()
	if !long {
		t.Skip("it runs with -tags long")
	}
}

// Includes reports whether to run case n of many similar ones. A long run has them all, and a quick run the multiples of stride.
func Includes(n, stride int) bool { return long || n%stride == 0 }
