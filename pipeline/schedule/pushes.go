package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"crowdpick/internal/model"
)

const maxPushes = 100

// CheckPush checks a push that is to follow packages like a draft, and gives its channel.
type CheckPush func(following model.FollowingPush, source model.QuotaCode, draft model.Package) (model.ChannelName, error)

// checkPushes gives a schedule's pushes with their defaults written in.
func (s *Schedules) checkPushes(asked []model.FollowingPush, rule model.Rule, draft model.Package) (pushes []model.FollowingPush, _ error) {
	if len(asked) > maxPushes {
		return nil, model.Invalid("pushes", "has over %d, which is the limit; give fewer", maxPushes)
	}
	for i, push := range asked {
		push, err := s.checkOne(push, rule, draft)
		if err == nil && slices.ContainsFunc(pushes, func(other model.FollowingPush) bool { return other.Channel == push.Channel && other.Part == push.Part }) {
			err = model.Invalid("channel", "%s would get the same people twice; list it once", push.Channel)
		}
		if refusal, ok := errors.AsType[*model.Error](err); ok {
			return nil, &model.Error{Code: refusal.Code, Field: fmt.Sprintf("pushes[%d].%s", i, refusal.Field), Message: fmt.Sprintf("pushes[%d].%s", i, refusal.Message)}
		} else if err != nil {
			return nil, err
		}
		pushes = append(pushes, push)
	}
	return pushes, nil
}

func (s *Schedules) checkOne(push model.FollowingPush, rule model.Rule, draft model.Package) (_ model.FollowingPush, err error) {
	if push.Part, push.Time = strings.TrimSpace(push.Part), strings.TrimSpace(push.Time); push.Time != "" {
		clock, err := parseClock(push.Time)
		if err != nil {
			return push, err
		}
		push.Time = clock.Format(clockLayout)
	}
	if push.Part, err = checkPart(push.Part, rule.Cut); err != nil {
		return push, err
	}
	push.Of = describeCut(rule.Cut)
	push.Channel, err = s.checkPush(push, rule.QuotaCode, draft)
	return push, err
}

func checkPart(part string, cut *model.Cut) (string, error) {
	switch {
	case cut == nil && part != "":
		return part, model.Invalid("part", "is for a rule that cuts, and this one does not; leave it out, or give the rule a cut")
	case cut != nil && part == "":
		return part, model.Invalid("part", "is missing; the rule cuts, so name the part to push, and the others stay unpushed")
	case cut == nil || cut.By == model.CutByField:
		return part, nil
	}
	parts := map[model.CutBy]int{model.CutBySize: model.MaxParts, model.CutByParts: cut.Parts, model.CutByPercent: len(cut.Percents)}[cut.By]
	number, err := strconv.Atoi(part)
	if err != nil || number < 1 || number > parts {
		return part, model.Invalid("part", "%s is not a part of the rule's cut; give a number from 1 to %d", model.Quote(part), parts)
	}
	return strconv.Itoa(number), nil
}

// describeCut differs for any two cuts whose parts may differ.
func describeCut(cut *model.Cut) string {
	if cut == nil {
		return ""
	}
	amount := map[model.CutBy]string{model.CutBySize: fmt.Sprint(cut.Size), model.CutByParts: fmt.Sprint(cut.Parts), model.CutByPercent: fmt.Sprint(cut.Percents)}[cut.By]
	return strings.Join(strings.Fields(fmt.Sprintf("by %s %s %s %s", cut.By, amount, cut.Field, cut.Salt)), " ")
}

// pendingPushes gives the pushes of the run that is due at a time.
func (t timetable) pendingPushes(pushes []model.FollowingPush, cut *model.Cut, due time.Time) (pending []model.PendingPush) {
	for _, push := range pushes {
		next := model.PendingPush{FollowingPush: push, Due: due}
		if clock, err := parseClock(push.Time); err == nil {
			next.Due = t.following(due, clock)
		}
		switch {
		case cut != nil && push.Part == "":
			next.Hold = "push.whole: the rule now cuts, and the schedule names no part; cancel this and name the parts, or release it to push the whole"
		case cut == nil && push.Part != "":
			next.Hold = fmt.Sprintf("push.whole: the rule no longer cuts, so there is no part %s; cancel this, or release it to push the whole", model.Quote(push.Part))
		case push.Of != describeCut(cut):
			next.Hold = fmt.Sprintf("push.cut: part %s was named in a cut %s, and the rule now cuts %s, so it may hold a holdout; cancel or release this, and save the schedule again",
				model.Quote(push.Part), push.Of, describeCut(cut))
		}
		pending = append(pending, next)
	}
	return pending
}
