package azurejson

import (
	"bytes"
	"encoding/json"
)

// Encode returns indented JSON with sorted keys. Scale set names hash the result, so the format is frozen.
func (c Config) Encode() ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(c)
	return out.Bytes(), err
}
