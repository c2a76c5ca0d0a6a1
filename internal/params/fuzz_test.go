package params

import (
	"net/url"
	"testing"

	"crowdpick/internal/model"
)

// What is accepted is the same after a trip from the client to the server.
func FuzzDecode(f *testing.F) {
	for _, seed := range []string{"q=a%20b&limit=3&faults=true&pullStatus=4", "limit=1&limit=2", "ruleId=9999999999999999999", "colour=x", "tag="} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, query string) {
		var first, second model.PackageFilter
		values, _ := url.ParseQuery(query)
		if err := Decode(values, &first); err != nil {
			if model.CodeOf(err) != model.CodeInvalid {
				t.Fatalf("%v is no refusal", err)
			}
			return
		}
		if err := Decode(Encode(first), &second); err != nil || first != second || first.Search != values.Get("q") {
			t.Fatalf("%+v came back as %+v, %v", first, second, err)
		}
	})
}
