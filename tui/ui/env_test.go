package ui

import (
	"testing"

	"crowdpick/internal/model"
)

func TestAStepThatAPushHasLeftIsNotShown(t *testing.T) {
	var env Env
	push := model.Push{PushID: 1, PushStatus: model.PushPushing, Counts: model.PushCounts{Total: 300, Pending: 300}}
	env.TrackPushes([]model.PushProgress{{PushID: 1, Counts: push.Counts, Waiting: "copying the package"}})
	if env.LivePush(push).Progress == nil {
		t.Error("the step is not shown while it lasts")
	}
	push.Counts = model.PushCounts{Total: 300, Delivered: 100, Pending: 200}
	if live := env.LivePush(push); live.Progress != nil || live.Counts != push.Counts {
		t.Errorf("an older event gave %+v and %+v", live.Progress, live.Counts)
	}
}
