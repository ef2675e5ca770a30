package azuresim

import (
	"bytes"
	"encoding/json"
	"slices"
)

// decode reads a request's body. Custom data is most of a usual one, and
// encoding/json is slow on long strings. So plain custom data is cut out, a
// placeholder is decoded in its place, and then it is put back.
func decode(text []byte) (Object, error) {
	const start, placeholder = `"customData":"`, "(cut out)"
	before, rest, _ := bytes.Cut(text, []byte(start))
	if end := bytes.IndexByte(rest, '"'); end > len(placeholder) {
		var o Object
		data, short := string(rest[:end]), slices.Concat(before, []byte(start+placeholder), rest[end:])
		if isPlain(data) && json.Unmarshal(short, &o) == nil && At[string](o, customDataPath) == placeholder {
			put(o, customDataPath, data)
			return o, nil
		}
	}
	var o Object
	err := json.Unmarshal(text, &o)
	return o, err
}
