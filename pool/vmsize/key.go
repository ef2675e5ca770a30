package vmsize

import "fmt"

// maxName is the most bytes in the name of a size, a region or a quota row. The
// longest real ones have about 50.
const maxName = 128

var errNoName = fmt.Errorf("its name is missing, or has more than %d bytes", maxName)

// key returns the form under which a name is stored.
func key(name string) string { return string(appendKey(nil, name)) }

// appendKey drops letter case and spaces, so that "West Europe" is "westeurope".
func appendKey[Name string | []byte](out []byte, name Name) []byte {
	for i := range len(name) {
		switch c := name[i]; {
		case 'A' <= c && c <= 'Z':
			out = append(out, c-'A'+'a')
		case c != ' ':
			out = append(out, c)
		}
	}
	return out
}

// find looks a name up with its key on the stack, so that it allocates nothing.
func find[V any, Name string | []byte](m map[string]V, name Name) (value V, found bool) {
	if len(name) <= maxName {
		var buffer [maxName]byte
		value, found = m[string(appendKey(buffer[:0], name))]
	}
	return value, found
}

func isName(name string) bool { return len(name) <= maxName && key(name) != "" }
