package demo

import (
	"context"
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
