package params

import (
	"net/url"
	"strings"
	"testing"

	"crowdpick/internal/model"
)

func TestRoundTrip(t *testing.T) {
	want := model.PackageFilter{Page: model.Page{Limit: 5}, Search: "a&b=京", PullStatus: model.PullFail, Faults: true}
	values := Encode(want)
	if got := values.Encode(); got != "faults=true&limit=5&pullStatus=4&q=a%26b%3D%E4%BA%AC" {
		t.Errorf("encoded as %s", got)
	}
	var got model.PackageFilter
	if err := Decode(values, &got); err != nil || got != want {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestRefusals(t *testing.T) {
	for says, values := range map[string]url.Values{
		`"ruleID"; did you mean "ruleId"`:         {"ruleID": {"1"}},
		"ruleId: is given 2 times":                {"ruleId": {"1", "2"}},
		`limit: "1.5" is not a whole number`:      {"limit": {"1.5"}},
		`faults: "yes" is neither true nor false`: {"faults": {"yes"}},
	} {
		if err := Decode(values, new(model.PackageFilter)); model.CodeOf(err) != model.CodeInvalid || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %s", err, says)
		}
	}
}
