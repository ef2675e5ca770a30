package observe

import "slices"

// chain is a list that grows at its end in constant time, and that a copy can
// grow without changing the original. Nil is the empty chain.
type chain[T any] struct {
	before *chain[T]
	items  []T
}

func (c *chain[T]) with(items ...T) *chain[T] {
	if len(items) == 0 {
		return c
	}
	return &chain[T]{c, items}
}

// all returns the items in the order in which they were added.
func (c *chain[T]) all() []T {
	var parts [][]T
	for ; c != nil; c = c.before {
		parts = append(parts, c.items)
	}
	slices.Reverse(parts)
	return slices.Concat(parts...)
}
