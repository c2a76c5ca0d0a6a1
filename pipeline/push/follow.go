package push

import (
	"cmp"
	"context"

	"crowdpick/internal/failpoint"
	"crowdpick/internal/model"
	"crowdpick/store"
)

// CheckFollowing checks a push that is to follow packages like a draft, and gives its channel.
func (p *Pushes) CheckFollowing(following model.FollowingPush, source model.QuotaCode, draft model.Package) (model.ChannelName, error) {
	name, err := p.channelFor(following.Channel, source)
	if err != nil {
		return name, err
	}
	push := newDraft(draft, name, following.OnlyNewDays)
	// A query's columns are known only once it has run.
	if push.Messaging = following.Messaging; len(draft.Columns) == 0 {
		return name, p.Policies.Check(p.requestOf(push))
	}
	return name, cmp.Or(p.mapFields(&push), checkOnlyNew(push))
}

// FollowDue handles a store.TimerFollow. A push that cannot go is made all the same, and held, so that it is seen.
func (p *Pushes) FollowDue(_ context.Context, timer store.Timer) error {
	pkg, err := p.Store.Package(timer.PackageCode)
	if err != nil {
		return err
	}
	var drafts []model.Push
	for _, pending := range pkg.PendingPushes {
		draft := newDraft(pkg, pending.Channel, pending.OnlyNewDays)
		draft.ScheduleID, draft.DelayedPushTime, draft.Hold, draft.Messaging = pending.ScheduleID, pending.Due, pending.Hold, pending.Messaging
		if err := cmp.Or(p.mapFields(&draft), checkOnlyNew(draft)); err != nil && draft.Hold == "" {
			draft.Hold = "push.unfit: " + err.Error()
		}
		drafts = append(drafts, draft)
	}
	failpoint.At(failpoint.FollowPlanned)
	return p.Store.FollowDue(pkg.PackageCode, drafts)
}
