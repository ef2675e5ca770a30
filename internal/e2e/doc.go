// Package e2e tests the library from end to end. It runs pool/driver against a
// simulated Azure in random histories, scenarios and transcripts, and an auditor
// checks the invariants against the true state at every call. It has only tests.
package e2e
