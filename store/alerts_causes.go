package store

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"crowdpick/internal/model"
)

var remarkCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([a-z]+\.[a-z][a-zA-Z_]*):`) })

var innerCode = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|failed with )((?:webhook|ftp|kafka|rabbitmq|smtp|policy|unsubscribe|push|file|ledger)\.[a-z]+):`)
})

// codeIn gives the failure code of a remark. The rest may name a person, so no alert repeats it.
func codeIn(remark string) string {
	if found := remarkCode().FindStringSubmatch(remark); found != nil {
		return found[1]
	}
	return "a reason without a code"
}

func alertName(name string, code model.PackageCode) string {
	return fmt.Sprintf("%s (%s)", model.Quote(model.MaskText(name)), code)
}

// alertOnPick raises the alert of a package that a step has left failed for good.
func (t *txn) alertOnPick(before, pkg *model.Package) {
	stuck := func(pkg *model.Package) bool { return pkg != nil && pkg.Faulty() && pkg.NextRetryAt.IsZero() }
	if stuck(pkg) && !stuck(before) {
		t.raise(pickNotice(pkg))
	}
}

func pickNotice(pkg *model.Package) model.Notice {
	code := codeIn(pkg.Remark)
	return model.Notice{
		Line: model.OwnLine, Kind: model.AlertPickFailed, Group: fmt.Sprintf("rule %d on %s: %s", pkg.RuleID, pkg.Queue, code),
		Title: fmt.Sprintf("A pick on %s failed for good", pkg.Queue),
		Text: fmt.Sprintf("Package %s failed at attempt %d with %s, and will not be tried again.\nSee: crowdpick package detail %s",
			alertName(pkg.PackageName, pkg.PackageCode), pkg.Attempt, code, pkg.PackageCode),
	}
}

// alertOnPush raises the alert of a push that a step has held, or left failed for good.
func (t *txn) alertOnPush(before, push *model.Push) {
	stuck := func(push *model.Push) bool {
		return push != nil && push.PushStatus == model.PushFailed && !push.Ignored && push.Hold == "" && push.NextRetryAt.IsZero()
	}
	if push.Hold != "" && (before == nil || before.Hold == "") {
		t.raise(pushNotice(push, model.AlertPushHeld, "is held", codeIn(push.Hold)))
	} else if stuck(push) && !stuck(before) {
		t.raise(pushNotice(push, model.AlertPushFailed, "failed for good", causeOf(push)))
	}
}

// causeOf adds the code of the commonest reason, so that a few people's failures do not silence a channel's outage.
func causeOf(push *model.Push) string {
	_, commonest, _ := strings.Cut(push.Remark, "most often for: ")
	if found := innerCode().FindStringSubmatch(commonest); found != nil {
		return codeIn(push.Remark) + " (" + found[1] + ")"
	}
	return codeIn(push.Remark)
}

func pushNotice(push *model.Push, kind model.AlertKind, state, code string) model.Notice {
	return model.Notice{
		Line: model.OwnLine, Kind: kind, Group: fmt.Sprintf("rule %d to %s: %s", push.RuleID, push.Channel, code),
		Title: fmt.Sprintf("A push to %s %s", push.Channel, state),
		Text: fmt.Sprintf("Push %d of package %s %s, with %s.\nSee: crowdpick push show %[1]d",
			push.PushID, alertName(push.PackageName, push.PackageCode), state, code),
	}
}

func overdueNotice(id model.ScheduleID, owed model.OverdueSchedule) model.Notice {
	state := "has not begun"
	if owed.NotQueued != "" {
		state = "could not be queued"
	} else if owed.WaitsFor != "" {
		state = "waits for package " + string(owed.WaitsFor)
	}
	return model.Notice{
		Line: model.OwnLine, Kind: model.AlertScheduleOverdue, Group: string(id), Title: fmt.Sprintf("Schedule %s is overdue", id),
		Text: fmt.Sprintf("The run that was due at %s %s.\nSee: crowdpick schedule detail %s", owed.Due.Format(time.DateTime), state, id),
	}
}

// RaiseOverdue raises one alert for each run that a schedule owes. It writes only if there is a new one.
func (s *Store) RaiseOverdue() error {
	if news, err := view(s, (*txn).newlyOverdue); err != nil || len(news) == 0 {
		return err
	}
	return s.write(model.BySystem, func(t *txn) error {
		news, err := t.newlyOverdue()
		for id, owed := range news {
			t.put(bucketOverdue, scheduleKey(id), timeKey(owed.Due))
			t.raise(overdueNotice(id, owed))
		}
		return err
	})
}

func (t *txn) newlyOverdue() (map[model.ScheduleID]model.OverdueSchedule, error) {
	news := map[model.ScheduleID]model.OverdueSchedule{}
	for record := range each[scheduleRecord](t, bucketSchedules, nil) {
		if owed, ok := t.owedRun(record); ok && !bytes.Equal(t.get(bucketOverdue, scheduleKey(record.ScheduleID)), timeKey(owed.Due)) {
			news[record.ScheduleID] = owed
		}
	}
	return news, nil
}
