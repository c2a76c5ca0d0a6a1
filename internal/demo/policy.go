package demo

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"crowdpick/internal/model"
)

const gentlePolicy model.PolicyName = "gentle"

const (
	newsName = "News for members"
	// newsEvery shares no factor with calledEvery, so that only some of the news goes to those who were called.
	newsEvery = 12
)

// newsLists gives the messages for members, and those who want no more promotions. Some have two messages, and some no phone.
func newsLists(now time.Time) (messages, complaints string) {
	d := newDice(6)
	var news, left strings.Builder
	news.WriteString("message_id,mobile,kind,last_login\n")
	left.WriteString("mobile\n")
	for n := 1; n*newsEvery <= peopleCount; n++ {
		mobile, login := d.mobile(n*newsEvery), now.Add(-time.Duration(n%240)*time.Hour).Format(time.RFC3339)
		if n%9 == 0 {
			left.WriteString(mobile + "\n")
		} else if n%50 == 0 {
			mobile = ""
		}
		fmt.Fprintf(&news, "m%d,%s,promo,%s\n", 2*n, mobile, login)
		if n%7 == 0 {
			fmt.Fprintf(&news, "m%d,%s,chat,%s\n", 2*n+1, mobile, login)
		}
	}
	return news.String(), left.String()
}

// showPolicy pushes news through a policy that stops people at several stages, unless an earlier run has.
func (d *Demo) showPolicy(ctx context.Context) error {
	if _, found, err := d.named(ctx, newsName); found || err != nil {
		return err
	}
	spec := model.PolicySpec{
		Name: gentlePolicy, Identity: "mobile", Remark: "One message a day, and promotions only to those who stay away", QuietPeriod: "1d",
		Types: map[model.MessageType]model.TypeRules{"chat": {Rank: new(0)}, "promo": {Rank: new(1), MinAway: "2d"}},
		Caps:  []model.Cap{{Max: 2, Per: "30d", Type: "promo"}},
	}
	if !d.options.Headless {
		spec.Speeds = []model.SpeedLimit{{Max: 100, Per: "5s"}}
	}
	if _, err := d.api.SavePolicy(ctx, model.Policy{PolicySpec: spec}); err != nil {
		return err
	}
	messages, complaints := newsLists(time.Now())
	_, err := d.api.UploadUnsubscribes(ctx, model.UnsubscribeUpload{Name: "complaints", Type: "promo"}, strings.NewReader(complaints))
	if err != nil && model.CodeOf(err) != model.CodeConflict {
		return err
	}
	if _, err := d.api.Unsubscribe(ctx, model.UnsubscribeRequest{Value: "member24@example.com", Type: "promo"}); err != nil {
		return err
	}
	upload, err := d.api.Upload(ctx, "news.csv", strings.NewReader(messages), model.UploadOptions{KeyField: "message_id"})
	if err != nil {
		return err
	}
	pkg, err := d.api.SaveUpload(ctx, model.SaveUpload{UploadID: upload.UploadID, PackageName: newsName, Operator: teams[1]})
	if err != nil {
		return err
	}
	_, err = d.api.SetCrowd(ctx, model.SetCrowd{
		PackageCode: pkg.PackageCode, Channel: smsChannel, Again: true, Operator: teams[1], Messaging: model.Messaging{Policy: gentlePolicy, TypeColumn: "kind"},
	})
	return err
}

func (d *Demo) awaitFunnel(ctx context.Context) error {
	return until(ctx, func() (bool, error) {
		pushes, err := d.api.Pushes(ctx, model.PushFilter{Policy: gentlePolicy})
		return slices.ContainsFunc(pushes.Items, func(push model.Push) bool { return push.Funnel != nil && push.Counts.Delivered > 0 }), err
	})
}
