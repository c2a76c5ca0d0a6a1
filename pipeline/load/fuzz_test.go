package load

import (
	"bytes"
	"encoding/json"
	"testing"

	"crowdpick/pipeline/rows"
)

// Each line that holds anything is a row of valid JSON values, or a fault.
func FuzzJSONLines(f *testing.F) {
	for _, seed := range []string{`{"userId":1,"a":{"b":[null]}}` + "\r\n\n{", `{"a.b":"\ud800"}`, "null\n[]\n{\"a\":1,\"a\":2}", `{"a": { "b" : "x\n" } }`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		text = append([]byte("\n"), text...) // No byte order mark.
		var filled, handed int
		for line := range bytes.Lines(text) {
			filled += min(len(bytes.TrimSpace(line)), 1)
		}
		err := newExtractor(map[string]string{"x": "a.b"}).each(bytes.NewReader(text), lines{
			bad: func(int64, string) error { handed++; return nil },
			row: func(_ int64, row rows.Row) error {
				for _, value := range row {
					if value != nil && (!json.Valid(value) || len(bytes.TrimSpace(value)) != len(value)) {
						t.Errorf("picked %q", value)
					}
				}
				asText(row)
				handed++
				return nil
			},
		})
		if err != nil || handed != filled {
			t.Errorf("%d of %d lines were handed on: %v", handed, filled, err)
		}
	})
}
