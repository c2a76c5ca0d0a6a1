package channel

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"testing"
)

// Those whom an answer fails are in the batch, each once, and none whom it lists passes for delivered.
func FuzzWebhookAnswer(f *testing.F) {
	for _, seed := range []string{"", "OK", `{"failed":[{"index":3,"reason":"busy"},{"index":3,"retryable":false},{"index":0}]}`, `{"failed":[{"index":5}]}`, `{"failed":[{"ind`, `{"failed":2}`} {
		f.Add([]byte(seed))
	}
	const people = 5
	f.Fuzz(func(t *testing.T, answer []byte) {
		problems, err := readFailed(answer, people)
		if err != nil {
			return
		}
		last := -1
		for _, problem := range problems {
			if problem.Index <= last || problem.Index >= people {
				t.Fatalf("got %+v", problems)
			}
			last = problem.Index
		}
		var plain map[string][]map[string]any
		_ = json.Unmarshal(answer, &plain) // What does not fit is left out.
		for _, entry := range plain["failed"] {
			if !slices.ContainsFunc(problems, func(problem Problem) bool { return entry["index"] == nil || entry["index"] == float64(problem.Index) }) {
				t.Fatalf("%v is not among %+v", entry, problems)
			}
		}
		if len(problems) > 0 {
			if got, err := readFailed(answer[:bytes.LastIndexByte(answer, '}')], people); err == nil {
				t.Fatalf("cut off, it gave %+v", got)
			}
		}
	})
}

func FuzzRetryAfter(f *testing.F) {
	f.Add("18446744073709551615", "")
	f.Add("Wed, 21 Oct 2015 07:28:00 GMT", "Wed, 21 Oct 2015 07:29:00 GMT")
	f.Fuzz(func(t *testing.T, value, date string) {
		if wait, told := retryAfter(http.Header{"Retry-After": {value}, "Date": {date}}); wait < 0 || !told && wait != 0 {
			t.Fatal(wait, told)
		}
	})
}
