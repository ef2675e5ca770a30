// Package manypools has only tests. They run hundreds of pools in one subscription, through
// one driver and under Azure's rate limits.
package manypools
