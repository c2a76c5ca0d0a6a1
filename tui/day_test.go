package tui

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/model"
)

// Numbers 5 to 44 are in Paris, but for number 7, so 39 people are.
const parisSQL = `
WITH RECURSIVE n(i) AS (SELECT 5 UNION ALL SELECT i+1 FROM n WHERE i < 44)
INSERT INTO people SELECT i, 'p' || i, iif(i = 7, 'Lyon', 'Paris'), '139000000' || printf('%02d', i) FROM n`

// The default channel needs a mobile, and the other takes any column.
const dayChannels = `channel = "sms"
[channels.partner]
kind = "webhook"
url = "%[1]s/partner"
[channels.sms]
kind = "webhook"
url = "%[1]s/sms"
fields = { mobile = "mobile" }
`

type workday struct {
	*site
	*console
	t       *testing.T
	gateway *receiver
}

// A day's work, by the keys that the screens offer. Each story goes on from the one before.
func TestADaysWork(t *testing.T) {
	for _, size := range [][2]int{{80, 24}, {160, 48}} {
		t.Run(fmt.Sprintf("%dx%d", size[0], size[1]), func(t *testing.T) {
			t.Parallel()
			day := workday{t: t, gateway: &receiver{}}
			gateway := httptest.NewServer(day.gateway)
			t.Cleanup(gateway.Close)
			day.site = newSite(t, fmt.Sprintf(dayChannels, gateway.URL))
			day.exec(parisSQL)
			day.console = day.site.console()
			day.resize(size[0], size[1])
			day.writeARule()
			day.generateAPackage()
			day.jumpTheQueue()
			day.mendAFailure()
			day.cutNinetyTen()
			day.scheduleAPush()
			day.findWhySomebodyWasLeftOut()
		})
	}
}

// follow waits until the screen offers each hint, such as "n new", and presses its key.
func (d workday) follow(hints ...string) {
	d.t.Helper()
	for _, hint := range hints {
		d.see(hint)
		d.press(strings.Fields(hint)[0])
	}
}

func (d workday) writeARule() {
	d.follow("4 Rules", "n new")
	d.see("▸ + condition", "The default channel, sms, needs mobile")
	d.choose("", "city", "is", "Paris")
	d.see("▸ city is Paris", "39 people")
	d.follow("s save")
	d.choose("paris")
	d.see(`Saved "paris" as version 1`, "▸ 1 paris")
	sameJSON(d.t, d.saved(1).RuleCondition, `[{"type":"UNION","conditionMap":{"Equal":{"city":"Paris"}}}]`)
}

func (d workday) generateAPackage() {
	d.follow("m generate")
	d.choose("morning")
	d.see("Rules › morning", "3 picked", "39")
	if got := d.named("morning"); got.PullStatus != model.PullSuccess || got.PeopleNumber != 39 {
		d.t.Fatalf("the package is at %d, with %d people", got.PullStatus, got.PeopleNumber)
	}
}

func (d workday) jumpTheQueue() {
	d.follow("2 Queues")
	d.see("▸ people")
	d.follow("z pause")
	d.see("‖ paused")
	early, urgent := d.generate(d.saved(1), "early"), d.generate(d.saved(1), "urgent")
	d.see("urgent ○ 1 queued, 1 ahead")
	d.press("G")
	d.follow("P priority")
	d.choose("9")
	d.see("urgent ○ 1 queued, next", "early ○ 1 queued, 1 ahead")
	if got := d.read(urgent); got.Priority != 9 || *got.Ahead != 0 || *d.read(early).Ahead != 1 {
		d.t.Errorf("urgent has priority %d, and %d ahead", got.Priority, *got.Ahead)
	}
	d.follow("z resume")
	d.miss("‖ paused", "early", "urgent")
	d.wantPeople("early", 39)
}

func (d workday) mendAFailure() {
	d.pause()
	unlucky := d.generate(d.saved(1), "unlucky")
	d.exec(`ALTER TABLE people RENAME COLUMN city TO town`)
	must(d.api.ResumeQueue(d.t.Context(), "people"))
	d.follow("1 Overview")
	d.see("Needs attention", "▸ unlucky")
	cause := strings.Fields(d.read(unlucky).Remark)
	d.see(cause[0], cause[len(cause)-1])
	d.exec(`ALTER TABLE people RENAME COLUMN town TO city`)
	d.follow("r retry")
	d.see(`Queued again: "unlucky"`, "✓ No package has failed")
	d.wantPeople("unlucky", 39)
}

func (d workday) cutNinetyTen() {
	d.follow("3 Packages")
	d.choose("/morning")
	d.see("▸ morning", "Packages 1 ")
	d.follow("A operations")
	d.see("▸ cut")
	d.press("enter", "right", "right", "tab")
	d.see("such as 90, 10")
	d.choose("90, 10")
	d.see("Queued 2 packages", "morning-1 ✓ 3 picked", "morning-2 ✓ 3 picked")
	most, rest := d.named("morning-1"), d.named("morning-2")
	overlap := must(d.api.Overlap(d.t.Context(), model.OverlapRequest{PackageCodes: []model.PackageCode{most.PackageCode, rest.PackageCode}}))
	if overlap.Union != 39 || most.PeopleNumber+rest.PeopleNumber != 39 || most.PeopleNumber <= rest.PeopleNumber {
		d.t.Errorf("parts of %d and %d hold %d people", most.PeopleNumber, rest.PeopleNumber, overlap.Union)
	}
	d.see("▸ morning-1")
}

func (d workday) scheduleAPush() {
	d.follow("p push")
	d.see("✗ sms: needs mobile", `‹ sms › ✗ needs mobile, which "morning-1" lacks`)
	d.press("right", "tab", "18:00", "enter")
	d.see("to partner on Sun 2026-03-01", "[ Cancel ]")
	d.press("right", "enter")
	d.see("Scheduled push 1", "◷ 4 partner at 18:00")
	pushes := d.pushes()
	if len(pushes) != 1 || pushes[0].PackageName != "morning-1" || pushes[0].PushStatus != model.PushScheduled ||
		!pushes[0].DelayedPushTime.Equal(time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)) {
		d.t.Errorf("the pushes are %+v", pushes)
	}
	d.gateway.took(d.t)
	d.press("d")
	d.see("d (delete) does not apply: push 1 to partner still needs")
}

func (d workday) findWhySomebodyWasLeftOut() {
	d.follow("enter open", "I why")
	d.choose("7")
	d.see(`Not in package "morning-1"`, "Made from morning", "city Lyon", "today's data only")
	if asked := d.questions(); len(asked) != 1 || asked[0].Target != "7" {
		d.t.Errorf("the audit log has %+v", asked)
	}
}

func (s *site) wantPeople(name string, want int64) {
	s.t.Helper()
	if got := must(s.api.Wait(s.t.Context(), s.named(name).PackageCode, func(model.Package) {})); !got.PullStatus.Ready() || got.PeopleNumber != want {
		s.t.Errorf("%s is at %d with %d people, want %d", name, got.PullStatus, got.PeopleNumber, want)
	}
}

func (s *site) questions() []model.AuditEntry {
	return must(s.api.Audit(s.t.Context(), model.AuditFilter{Action: "person.explained"})).Items
}
