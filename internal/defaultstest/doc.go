// Package defaultstest has only tests. They run pools that set no safety variable through ordinary operation and
// common faults, and judge them by the simulator's true state. A quick run samples each table, and "-tags long" runs it all.
package defaultstest
