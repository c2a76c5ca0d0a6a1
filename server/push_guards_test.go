package server

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/client"
	"crowdpick/internal/model"
)

func doNotCall(t *testing.T, phones string) (path, section string) {
	path = filepath.Join(t.TempDir(), "dnc.csv")
	putFile(t, path, "mobile\n"+phones)
	return path, fmt.Sprintf("[excludes.dnc]\nfile = %q\nfield = 'mobile'\nalways = true", path)
}

func TestExclusionListsAreAppliedAtTheMomentOfSending(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	list, section := doNotCall(t, "+86 130-0000-0002\n")
	r := start(t, onSQLite(t, madeUpPeople), section, g.channel(50), "rate = 2")
	id := r.push(r.numbered("six", 1, 6), "")
	r.pushWhen(id, func(push model.Push) bool { return push.Counts.Delivered == 2 })
	putFile(t, list, "mobile\n13000000002\n13000000005\n")
	r.clock.Advance(time.Minute)
	equal(t, "counts", r.ended(id).Counts, model.PushCounts{Total: 6, Delivered: 4, Skipped: 2})
	equal(t, "skipped", r.having(id, model.OutcomeSkipped), "2 5")

	check(t, os.Remove(list))
	r.clock.Advance(time.Minute)
	contains(t, r.pushAt(r.push(r.numbered("more", 7, 8), ""), model.PushFailed, 1).Remark, "exclude.read")
	equal(t, "contacts", g.contacts(), "1 3 4 6")
}

func TestAListOfPhonesStopsAPackageOfKeysAndOneOfHashes(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	list, section := doNotCall(t, "13900000000\n")
	r := start(t, onSQLite(t, madeUpPeople), section, g.channel(50))
	const where = `{"In": {"user_id": [1, 2]}}`
	keys := r.picked(r.generate(r.addRule(ruleWhere(where)), "keys"))
	hashes := r.picked(r.generate(r.addRule(ruleWhere(where, `"selectFields": ["md5(mobile)"]`)), "hashes"))
	putFile(t, list, "mobile\n13800002222\n")
	for _, pkg := range []model.Package{keys, hashes} {
		equal(t, pkg.PackageName, r.ended(r.push(pkg.PackageCode, "")).Counts, model.PushCounts{Total: 2, Delivered: 1, Skipped: 1})
	}
	equal(t, "the key that was skipped", r.having(1, model.OutcomeSkipped), "2")
}

// dailyRuns is a daily rule at 18:00 on a table whose people can be replaced.
type dailyRuns struct {
	*rig
	*gateway
	db       *sql.DB
	schedule model.ScheduleID
	runs     int
}

func startDailyRuns(t *testing.T, ruleKeys string, pushes ...model.FollowingPush) *dailyRuns {
	d := &dailyRuns{gateway: newGateway(t)}
	d.rig = start(t, onSQLite(t, madeUpPeople), "channel = 'sms'", d.channel(50))
	d.db = must(sql.Open("sqlite", string(d.config.Databases["crm"].DSN)+"?_pragma=busy_timeout(60000)"))(t)
	t.Cleanup(func() { _ = d.db.Close() })
	rule := d.addRule(everyoneWith(`"pushType": "daily"` + ruleKeys))
	d.schedule = must(d.AddSchedule(d.ctx, model.ScheduleSpec{RuleID: rule.RuleID, Time: "18:00", Pushes: pushes}))(t).ScheduleID
	return d
}

// run lets the next day's run pick the people from one number to another, and gives its push.
func (d *dailyRuns) run(from, to int) model.PushID {
	must(d.db.Exec("DELETE FROM people"))(d.rig.t)
	var values []string
	for id := from; id <= to; id++ {
		values = append(values, fmt.Sprintf("(%d, %d)", id, 13000000000+int64(id)))
	}
	must(d.db.Exec("INSERT INTO people (user_id, mobile) VALUES " + strings.Join(values, ",")))(d.rig.t)
	d.runs++
	d.setClock(fmt.Sprintf("2030-03-%02dT18:00:00+08:00", d.runs))
	return model.PushID(d.runs)
}

func TestARunUnlikeItsRulesOthersIsHeld(t *testing.T) {
	t.Parallel()
	d := startDailyRuns(t, "", model.FollowingPush{})
	for day := range 3 {
		d.ended(d.run(1+day, 10+day))
	}
	large := d.held(d.run(4, 23))
	contains(t, large.Hold, "push.size: this run has 20 people", "median of the last 3 is 10", "read by the condition")
	d.act(client.PushCancel, large.PushID)
	strangers := d.held(d.run(101, 110))
	contains(t, strangers.Hold, "push.newShare: 100%")
	equal(t, "posts", d.postCount(), 3)
	d.act(client.PushRelease, strangers.PushID)
	equal(t, "delivered", d.ended(strangers.PushID).Counts.Delivered, 10)
}

func TestOnlyNewPeopleAreThoseNotReachedWithinTheDays(t *testing.T) {
	t.Parallel()
	d := startDailyRuns(t, "", model.FollowingPush{OnlyNewDays: 1})
	d.always(reaction{failed: map[string]bool{"3": true}})
	d.act(client.PushEnd, d.pushAt(d.run(1, 3), model.PushFailed, 1).PushID)
	d.always(reaction{})
	equal(t, "known on the second day", d.having(d.ended(d.run(1, 4)).PushID, model.OutcomeSkipped), "1 2")
	equal(t, "known on the third", d.having(d.ended(d.run(1, 4)).PushID, model.OutcomeSkipped), "3 4")
	equal(t, "contacts", d.contacts(), "1 1 2 2 3 4")
}

func TestAScheduleOfARuleThatCutsPushesOnlyTheNamedPart(t *testing.T) {
	t.Parallel()
	d := startDailyRuns(t, `, "cut": {"by": "percent", "percents": [70, 30]}`, model.FollowingPush{Part: "1", Time: "20:00"})
	id := d.run(1, 20)
	part := d.picked(d.pushAt(id, model.PushScheduled, 1).PackageCode)
	d.clock.Advance(2 * time.Hour)
	d.ended(id)
	if people := d.firstColumn(part); len(people) == 20 || !slices.Equal(strings.Fields(d.contacts()), people) {
		t.Errorf("reached %s, and the part holds %s", d.contacts(), people)
	}
	equal(t, "pushes", len(must(d.Pushes(d.ctx, model.PushFilter{}))(t).Items), 1)
	_, err := d.AddSchedule(d.ctx, model.ScheduleSpec{RuleID: part.RuleID, Time: "7:00", Pushes: []model.FollowingPush{{}}})
	refusedWith(t, err, model.CodeInvalid, "pushes[0].part", "the rule cuts")
}

func TestAPushIsHeldIfTheCutHasChangedOrItsTimeIsBooked(t *testing.T) {
	t.Parallel()
	d := startDailyRuns(t, `, "cut": {"by": "percent", "percents": [90, 10]}`, model.FollowingPush{Part: "1", Time: "20:00"})
	first := d.pushAt(d.run(1, 20), model.PushScheduled, 1)
	equal(t, "the first run's hold", first.Hold, "")
	d.clock.Advance(time.Minute)
	must(d.RunSchedule(d.ctx, d.schedule))(t)
	contains(t, d.held(2).Hold, "push.again: push 1")

	d.act(client.PushCancel, 1)
	d.act(client.PushCancel, 2)
	rule := must(d.Rule(d.ctx, first.RuleID, 0))(t)
	rule.Cut = &model.Cut{By: model.CutBySize, Size: 1000}
	must(d.UpdateRule(d.ctx, rule))(t)
	d.run(1, 20)
	contains(t, d.held(3).Hold, "push.cut:", "by percent [90 10]", "by size 1000")
}

func TestAPaddedKeyIsStillOnTheListAndThePlanSaysHowListsApply(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, onSQLite(t, madeUpPeople), "[excludes.buyers]\nsource = 'orders'\nalways = true", g.channel(50))
	code := r.savedAtOnce("packageName", "padded", "file", "user_id,city\n002,Rome\n0020,Oslo\n").PackageCode
	equal(t, "notes", must(r.PlanPush(r.ctx, model.SetCrowd{PackageCode: code, Channel: "sms"}))(t).Notes, []string{"those on the list buyers are skipped, by user_id"})
	r.ended(r.push(code, ""))
	equal(t, "contacts", g.contacts(), "0020")
}
