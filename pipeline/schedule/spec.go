package schedule

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"crowdpick/internal/model"
)

// ruleNameRoom leaves room in a package's name for the date after a long rule name.
const ruleNameRoom = 120

var (
	placeholders = []string{"{rule}", "{date}", "{time}"}
	braces       = regexp.MustCompile(`\{[^{}]*\}|[{}]`)
)

// check refuses a spec that could not run, and writes the defaults in, so that they are seen and cannot shift.
// oldLastDate is the lastDate that it has had so far: a schedule that has ended by that may still be edited.
func (s *Schedules) check(caller model.Caller, spec model.ScheduleSpec, oldLastDate string) (model.ScheduleSpec, error) {
	rule, err := s.store.Rule(spec.RuleID, 0)
	if err != nil {
		return spec, err
	}
	for _, text := range []*string{&spec.Time, &spec.Timezone, &spec.FirstDate, &spec.LastDate, &spec.NamePattern} {
		*text = strings.TrimSpace(*text)
	}
	now := s.store.Now()
	spec.Cron, spec.Timezone = strings.Join(strings.Fields(spec.Cron), " "), cmp.Or(spec.Timezone, now.Location().String())
	if err := cmp.Or(rule.CheckSchedulable(), checkForm(spec, rule.PushType)); err != nil {
		return spec, err
	}
	times, err := newTimetable(spec)
	if err != nil {
		return spec, err
	}
	if times.Next(now).IsZero() && (spec.LastDate == "" || spec.LastDate != oldLastDate) {
		return spec, model.Invalid("lastDate", "no due time lies between now and %s; give a later lastDate, or none", cmp.Or(spec.LastDate, "the end of the calendar"))
	}
	pattern := "{rule}-{date}-{time}"
	if clock, err := parseClock(spec.Time); err == nil {
		spec.Time, pattern = clock.Format(clockLayout), "{rule}-{date}"
	}
	if spec.NamePattern, err = checkPattern(cmp.Or(spec.NamePattern, pattern)); err != nil {
		return spec, err
	}
	var queued model.Package
	if err := spec.Apply(&queued, caller); err != nil {
		return spec, err
	}
	spec.Queueing = model.Queueing{Priority: &queued.Priority, Operator: queued.Operator}
	draft, err := s.planner.Draft(spec, rule, now)
	if err == nil {
		spec.Pushes, err = s.checkPushes(spec.Pushes, rule, draft)
	}
	return spec, err
}

// checkForm holds a spec to the keys that its rule's pushType calls for.
func checkForm(spec model.ScheduleSpec, pushType model.PushType) error {
	weekly, monthly := pushType == model.PushWeekly, pushType == model.PushMonthly
	switch {
	case spec.Cron != "" && (spec.Time != "" || spec.Weekday != 0 || spec.DayOfMonth != 0):
		return model.Invalid("cron", "stands in for time, weekday and dayOfMonth; give either it or them")
	case spec.Cron != "":
		return nil
	case spec.Weekday != 0 && !weekly:
		return model.Invalid("weekday", "is for a rule whose pushType is week, and this one's is %s; remove it, or change the rule", pushType)
	case spec.DayOfMonth != 0 && !monthly:
		return model.Invalid("dayOfMonth", "is for a rule whose pushType is month, and this one's is %s; remove it, or change the rule", pushType)
	case spec.Weekday == 0 && weekly:
		return model.Invalid("weekday", "is missing, and the rule's pushType is week; give 1 (Monday) to 7 (Sunday)")
	case spec.DayOfMonth == 0 && monthly:
		return model.Invalid("dayOfMonth", "is missing, and the rule's pushType is month; give 1 to 31, which is always the last day")
	}
	return nil
}

func checkPattern(pattern string) (string, error) {
	pattern, err := model.CleanName("namePattern", pattern)
	for _, found := range braces.FindAllString(pattern, -1) {
		err = cmp.Or(err, model.OneOf("namePattern", "placeholder", found, placeholders))
	}
	return pattern, err
}

// packageName fills in a pattern. due is in the schedule's zone.
func packageName(pattern, ruleName string, due time.Time) string {
	fill := strings.NewReplacer("{rule}", model.Shorten(ruleName, ruleNameRoom), "{date}", due.Format(time.DateOnly), "{time}", due.Format("1504"))
	return model.Shorten(fill.Replace(pattern), model.MaxNameLength-1)
}
