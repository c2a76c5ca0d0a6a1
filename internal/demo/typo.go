package demo

import (
	"context"
	"fmt"

	"crowdpick/internal/model"
)

const (
	meantScore, typedScore = 950, 590
	// usualRuns is how many the guard on a push's size wants to have seen.
	usualRuns = 3
)

func tastingRule(score int) model.RuleSpec {
	return model.RuleSpec{
		RuleName: "Invited to the tasting", QuotaCode: "user_info", ConditionType: "normal", SelectFields: []string{"user_id", "mobile"},
		RuleCondition: fmt.Appendf(nil, `[{"type": "UNION", "conditionMap": {"GreaterThan": {"score": %d}, "NotNull": {"mobile": true}}}]`, score),
	}
}

func (d *Demo) setTastingScore(ctx context.Context, score int) (err error) {
	d.tasting.RuleSpec = tastingRule(score)
	d.tasting, err = d.api.UpdateRule(ctx, d.tasting)
	return err
}

func (d *Demo) pickTasting(ctx context.Context) (model.PackageCode, error) {
	pkg, err := d.queue(ctx, d.tasting, model.Generate{Operator: teams[1]})
	if err != nil {
		return "", err
	}
	return pkg.PackageCode, d.awaitPick(ctx, pkg.PackageCode)
}

// addTasting also mends the typo of an earlier run.
func (d *Demo) addTasting(ctx context.Context) (err error) {
	if d.tasting, err = d.keepRule(ctx, model.AddRule{Rule: model.Rule{RuleSpec: tastingRule(meantScore)}}); err != nil || d.tasting.Version == 1 {
		return err
	}
	return d.setTastingScore(ctx, meantScore)
}

// mistype gives the rule its usual runs and then one with a typo, whose push it books.
func (d *Demo) mistype(ctx context.Context) error {
	for range usualRuns {
		if _, err := d.pickTasting(ctx); err != nil {
			return err
		}
	}
	if err := d.setTastingScore(ctx, typedScore); err != nil {
		return err
	}
	code, err := d.pickTasting(ctx)
	if err != nil {
		return err
	}
	push, err := d.api.SetCrowd(ctx, model.SetCrowd{PackageCode: code, Channel: smsChannel, DelayedPushTime: "+1s", Operator: teams[1]})
	if err != nil {
		return err
	}
	_, err = d.api.WaitPush(ctx, push.PushID, func(model.Push) {})
	return err
}
