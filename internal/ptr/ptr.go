// Package ptr bridges plain values and the pointer fields of the Azure SDK.
package ptr

// Or returns *p, or fallback if p is nil.
func Or[T any](p *T, fallback T) T {
	if p == nil {
		return fallback
	}
	return *p
}

// Value returns *p, or the zero value if p is nil.
func Value[T any](p *T) T {
	var zero T
	return Or(p, zero)
}

// Values returns the values of the non-nil pointers in ps.
func Values[T any](ps []*T) []T {
	var vs []T
	for _, p := range ps {
		if p != nil {
			vs = append(vs, *p)
		}
	}
	return vs
}

// Slice returns pointers to copies of vs. It is nil if vs is empty.
func Slice[T any](vs []T) []*T {
	var ps []*T
	for _, v := range vs {
		ps = append(ps, &v)
	}
	return ps
}

// Map returns m with pointers to copies of its values. It is never nil.
func Map[T any](m map[string]T) map[string]*T {
	ps := make(map[string]*T, len(m))
	for k, v := range m {
		ps[k] = &v
	}
	return ps
}
