package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"crowdpick/internal/model"
)

const (
	callListName = "Called at the tea fair"
	mergeName    = "Offered or called"
	// calledTag is what the weekly sample keeps away from.
	calledTag = "called"

	smsChannel     model.ChannelName = "sms"
	partnerChannel model.ChannelName = "partner"
)

// named finds the package of this name, which an earlier run may have made.
func (d *Demo) named(ctx context.Context, name string) (pkg model.Package, found bool, err error) {
	list, err := d.api.Packages(ctx, model.PackageFilter{PackageName: name})
	if err != nil || len(list.Items) == 0 {
		return model.Package{}, false, err
	}
	return list.Items[0], true, nil
}

// uploadCalls hands in a list of people who were called, unless it is there.
func (d *Demo) uploadCalls(ctx context.Context) (model.Package, error) {
	if pkg, found, err := d.named(ctx, callListName); found || err != nil {
		return pkg, err
	}
	upload, err := d.api.Upload(ctx, "tea fair.csv", strings.NewReader(callList()), model.UploadOptions{})
	if err != nil {
		return model.Package{}, fmt.Errorf("cannot upload the sample list: %w", err)
	}
	return d.api.SaveUpload(ctx, model.SaveUpload{UploadID: upload.UploadID, PackageName: callListName, Tags: []string{calledTag}, Operator: teams[0]})
}

// pushCalls sends the calls to the gateway now and to the partner later, unless an earlier run has.
func (d *Demo) pushCalls(ctx context.Context, calls model.PackageCode) error {
	if earlier, err := d.api.Pushes(ctx, model.PushFilter{PackageCode: calls}); err != nil || len(earlier.Items) > 0 {
		return err
	}
	if err := d.addStrategies(ctx); err != nil {
		return err
	}
	for _, request := range []model.SetCrowd{
		{PackageCode: calls, Channel: partnerChannel, DelayedPushTime: "+5m", Operator: teams[1]},
		{PackageCode: calls, Channel: smsChannel, Operator: teams[0]},
	} {
		if _, err := d.api.SetCrowd(ctx, request); err != nil {
			return fmt.Errorf("cannot push the sample list: %w", err)
		}
	}
	return nil
}

// textCalls uploads the calls and pushes them.
func (d *Demo) textCalls(ctx context.Context) error {
	calls, err := d.uploadCalls(ctx)
	if err != nil {
		return err
	}
	d.calls = calls.PackageCode
	return d.pushCalls(ctx, d.calls)
}

func (d *Demo) awaitCalls(ctx context.Context) error {
	return until(ctx, func() (bool, error) {
		pushes, err := d.api.Pushes(ctx, model.PushFilter{PackageCode: d.calls})
		return slices.ContainsFunc(pushes.Items, model.Push.Over), err
	})
}

// scheduleOffer gives the weekly sample a schedule, unless it has one.
func (d *Demo) scheduleOffer(ctx context.Context) (model.Schedule, error) {
	at := slices.IndexFunc(d.rules, func(rule model.Rule) bool { return rule.PushType == model.PushWeekly })
	if at < 0 {
		return model.Schedule{}, errors.New("no sample rule is weekly any more")
	}
	saved, err := d.api.Schedules(ctx, model.ScheduleFilter{RuleID: d.rules[at].RuleID})
	if err != nil {
		return model.Schedule{}, err
	}
	if len(saved.Items) > 0 {
		return saved.Items[0], nil
	}
	return d.api.AddSchedule(ctx, model.ScheduleSpec{
		RuleID: d.rules[at].RuleID, Time: "09:30", Weekday: 1, NamePattern: "Weekly offer {date}",
		// The second part is the holdout.
		Pushes:   []model.FollowingPush{{Part: "1", Channel: smsChannel, OnlyNewDays: 6}},
		Queueing: model.Queueing{Priority: new(model.MaxPriority), Operator: teams[0]},
	})
}

// showOffer runs the schedule once, and merges its package with the calls, unless an earlier run has.
func (d *Demo) showOffer(ctx context.Context, calls model.PackageCode) error {
	schedule, err := d.scheduleOffer(ctx)
	if err != nil {
		return err
	}
	if _, found, err := d.named(ctx, mergeName); found || err != nil {
		return err
	}
	offer, err := d.api.RunSchedule(ctx, schedule.ScheduleID)
	if err != nil {
		return err
	}
	if _, err := d.api.Wait(ctx, offer.PackageCode, func(model.Package) {}); err != nil {
		return err
	}
	_, err = d.api.Merge(ctx, model.MergeRequest{PackageName: mergeName, DistinctRequest: model.DistinctRequest{
		PackageCodes: []model.PackageCode{offer.PackageCode, calls}, Fields: []string{"mobile"},
	}})
	return err
}

// addStrategies tries a quicker retry on half of those whose line is busy, and gives the two channels something to compare.
// The route's strategies know all that the gateway answers, so that the only unknown reasons are the story's.
func (d *Demo) addStrategies(ctx context.Context) error {
	route, soon := cartReminder.Output.Scope(), json.RawMessage(`{"backoff": "1s"}`)
	_, err := d.api.BatchStrategies(ctx, model.StrategyBatch{Put: []model.StrategySpec{
		{
			Scope: smsChannel.Scope(), Pattern: "%busy%", Action: model.ActionRetry, Params: json.RawMessage(`{"limit": 5, "backoff": "2s"}`),
			Gray: &model.Gray{Percent: new(50.0)}, Remark: "A busy line is soon free",
		},
		{Scope: smsChannel.Scope(), Pattern: "%unsubscribed%", Action: model.ActionCancel, Remark: "Never try them again"},
		{Scope: partnerChannel.Scope(), Pattern: "ftp.full: %", Action: model.ActionPause, Params: json.RawMessage(`{"duration": "10m"}`), Remark: "They clear their disk often"},
		{Scope: route, Pattern: "route.failed: line busy", Action: model.ActionRetry, Params: soon, Remark: "A busy line is soon free"},
		{Scope: route, Pattern: "webhook.error: %", Action: model.ActionRetry, Params: soon, Remark: "The gateway breaks down now and then"},
		{Scope: route, Pattern: "route.rejected: %", Action: model.ActionIgnore, Remark: "A dead number needs no reminder"},
	}})
	return err
}
