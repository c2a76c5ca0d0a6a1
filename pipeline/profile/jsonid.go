package profile

import "encoding/json"

// JSONID reads a userId or did from one valid JSON value, as ParseLine does. It is nil for none and for null.
func JSONID(name string, value json.RawMessage) ([]byte, error) { return readID(name, value) }
