package model

import (
	"bytes"
	"encoding/json"
)

// PlainJSON encodes a value that is known to be valid, and leaves <, > and & as they are.
func PlainJSON(value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return text.Bytes()[:text.Len()-1]
}
