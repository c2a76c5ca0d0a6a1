package demo

import (
	"testing"

	"crowdpick/internal/model"
)

func TestTheSamplePolicyStopsPeopleAtSeveralStages(t *testing.T) {
	d := start(t, Options{Headless: true})
	for range 2 {
		if err := d.showPolicy(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	feed := must(d.api.Changes(t.Context(), 0))(t)
	defer feed.Close()
	for {
		pushes := must(d.api.Pushes(t.Context(), model.PushFilter{Policy: gentlePolicy}))(t).Items
		if len(pushes) != 1 {
			t.Fatalf("there are %d pushes under the policy, not 1", len(pushes))
		} else if pushes[0].PushStatus == model.PushPushing {
			must(feed.Next())(t)
			continue
		}
		for _, stage := range []model.PolicyStage{model.StageMalformed, model.StageUnsubscribed, model.StageAway} {
			if funnel := pushes[0].Funnel; funnel == nil || funnel.Stopped(stage) == 0 || funnel.Passed == 0 {
				t.Errorf("%s stops nobody, or nobody passes: %+v", stage, funnel)
			}
		}
		return
	}
}
