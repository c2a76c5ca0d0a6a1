package display

import (
	"testing"

	"crowdpick/internal/model"
)

func TestOriginsReadAsWords(t *testing.T) {
	holdout := model.Cut{By: model.CutByPercent, Percents: []float64{97.5, 2.5}, Salt: "spring"}
	for _, c := range []struct{ got, want string }{
		{Origin(model.Package{}), "picked by a rule"},
		{Origin(model.Package{Origin: model.OriginSchedule, ScheduleID: "S7"}), "picked by schedule S7"},
		{Origin(model.Package{Origin: model.OriginRequest, RequestID: "a\x1b"}), `picked on request a\x1b`},
		{Origin(model.Package{Origin: model.OriginMerge, Operation: &model.Operation{Fields: []string{"name", "mobile"}}}), "merged, compared by name and mobile"},
		{Origin(model.Package{Origin: model.OriginCut, Part: "2", Operation: &model.Operation{Cut: &holdout}}), `part 2 of a cut 97.5% / 2.5%, salt "spring"`},
		{Origin(model.Package{Origin: model.OriginPush}), "taken from a push"},
		{Cut(model.Cut{By: model.CutBySize, Size: 50000}), "into parts of 50,000"},
		{TagExclusion(model.TagExclusion{Tags: []string{"sms", "call"}, WithinDays: 7}), "those in packages tagged sms or call of the last 7 days"},
		{Drop(model.DropTagged), "in tagged packages"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
