package cli

import (
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"crowdpick/internal/model"
)

const lastDayOfMonth = 31

var weekdays = []string{"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}

// scheduleEdits holds what the given flags do to a schedule, new or saved.
type scheduleEdits []func(*model.ScheduleSpec)

func (e *scheduleEdits) apply(spec model.ScheduleSpec) model.ScheduleSpec {
	for _, edit := range *e {
		edit(&spec)
	}
	return spec
}

func (*scheduleEdits) check(cmd *cobra.Command, _ []string) error {
	switch given := cmd.Flags().Changed; {
	case given("cron") && slices.ContainsFunc([]string{"time", "weekday", "day"}, given):
		return misusef("--cron stands in for --time, --weekday and --day; give it or them")
	case given("weekday") && given("day"):
		return misusef("--weekday is for a weekly rule and --day for a monthly one; give one")
	case given("push") && given("no-push"):
		return misusef("--no-push removes all pushes, and --push replaces them; give one")
	}
	return nil
}

// addFlags makes each way of saying when take the place of those that it cannot go with.
func (e *scheduleEdits) addFlags(flags *pflag.FlagSet) {
	type spec = model.ScheduleSpec
	text := func(name, usage string, set func(*spec, string)) {
		editFlag(e, flags, name, usage, func(text string) (string, error) { return text, nil }, set)
	}
	text("time", "the time of day, as `HH:MM`", func(s *spec, time string) { s.Time, s.Cron = time, "" })
	editFlag(e, flags, "weekday", "for a weekly rule, the `DAY`: monday, mon or 1, to sunday, sun or 7", weekdayOf,
		func(s *spec, day int) { s.Weekday, s.DayOfMonth, s.Cron = day, 0, "" })
	editFlag(e, flags, "day", "for a monthly rule, the `DAY`: 1 to 31, or last; a shorter month runs on its last", dayOfMonthOf,
		func(s *spec, day int) { s.Weekday, s.DayOfMonth, s.Cron = 0, day, "" })
	text("cron", "a cron `LINE` of five fields, in place of --time, --weekday and --day",
		func(s *spec, cron string) { s.Time, s.Weekday, s.DayOfMonth, s.Cron = "", 0, 0, cron })
	text("timezone", "the `ZONE` of its times, such as Asia/Shanghai (default: the server's)", func(s *spec, zone string) { s.Timezone = zone })
	text("first-date", "no run before this `DATE`, written like 2030-01-31", func(s *spec, date string) { s.FirstDate = date })
	text("last-date", "no run after this `DATE`", func(s *spec, date string) { s.LastDate = date })
	text("name-pattern", "the `PATTERN` that names each package, with {rule}, {date} and {time}", func(s *spec, pattern string) { s.NamePattern = pattern })
	text("operator", "the `OPERATOR` who owns it and its packages (default: the token's name)", func(s *spec, name string) { s.Operator = name })
	editFlag(e, flags, "priority", "its packages' priority `N`, 0 (last) to 9 (first) (default 5)", priorityOf,
		func(s *spec, priority model.Priority) { s.Priority = &priority })

	// Together, the --push flags replace a saved schedule's pushes.
	var pushes []model.FollowingPush
	editFlag(e, flags, "push", "follow each run with a `PUSH`, written CHANNEL[,part=PART][,time=HH:MM][,only-new-days=N][,policy=NAME][,type=TYPE][,type-column=COLUMN][,no-wait=true]; may be repeated",
		func(text string) ([]model.FollowingPush, error) {
			push, err := followingPushOf(text)
			pushes = append(pushes, push)
			return pushes, err
		}, func(s *spec, pushes []model.FollowingPush) { s.Pushes = pushes })
}

func (e *scheduleEdits) addNoPushFlag(flags *pflag.FlagSet) {
	flags.BoolFunc("no-push", "push nothing after a run any more", func(text string) error {
		remove, err := strconv.ParseBool(text)
		if remove {
			*e = append(*e, func(s *model.ScheduleSpec) { s.Pushes = nil })
		}
		return err
	})
}

// followingPushOf reads the value of --push as a CSV record, so that a part's name may hold a comma.
func followingPushOf(text string) (push model.FollowingPush, err error) {
	entries, err := csv.NewReader(strings.NewReader(text)).Read()
	if err != nil {
		return push, errors.New(`write it like sms,part=1,time=10:00,only-new-days=30; an entry with a comma goes in double quotes`)
	}
	seen := map[string]bool{}
	for _, entry := range entries {
		key, value, keyed := strings.Cut(strings.TrimSpace(entry), "=")
		if !keyed {
			key, value = "channel", key
		}
		if seen[key] {
			return push, fmt.Errorf("it has more than one %s; give another --push for each", key)
		} else if key != "channel" && strings.TrimSpace(value) == "" {
			return push, fmt.Errorf("its %s is empty; give a value, or leave it out", key)
		}
		switch seen[key] = true; key {
		case "channel":
			push.Channel = model.ChannelName(value)
		case "part":
			push.Part = value
		case "time":
			push.Time = value
		case "only-new-days":
			push.OnlyNewDays, err = daysOf(value)
		case "policy":
			push.Policy = model.PolicyName(value)
		case "type":
			push.Type = model.MessageType(value)
		case "type-column":
			push.TypeColumn = value
		case "no-wait":
			if push.NoWait, err = strconv.ParseBool(value); err != nil {
				err = errors.New("write no-wait=true or no-wait=false")
			}
		default:
			err = errors.New(model.Unknown("key", key, []string{"channel", "part", "time", "only-new-days", "policy", "type", "type-column", "no-wait"}))
		}
		if err != nil {
			return push, err
		}
	}
	return push, nil
}

func editFlag[T any](edits *scheduleEdits, flags *pflag.FlagSet, name, usage string, parse func(string) (T, error), set func(*model.ScheduleSpec, T)) {
	flags.Func(name, usage, func(text string) error {
		value, err := parse(text)
		*edits = append(*edits, func(spec *model.ScheduleSpec) { set(spec, value) })
		return err
	})
}

func weekdayOf(text string) (int, error) {
	for i, name := range weekdays {
		if slices.Contains([]string{name, name[:3], strconv.Itoa(i + 1)}, strings.ToLower(text)) {
			return i + 1, nil
		}
	}
	return 0, errors.New("write monday, mon or 1, to sunday, sun or 7")
}

func dayOfMonthOf(text string) (int, error) {
	if strings.EqualFold(text, "last") {
		return lastDayOfMonth, nil
	}
	day, err := strconv.Atoi(text)
	if err != nil || day < 1 || day > lastDayOfMonth {
		return 0, errors.New("write 1 to 31, or last")
	}
	return day, nil
}

func priorityOf(text string) (model.Priority, error) {
	var priority priorityValue
	err := priority.Set(text)
	return model.Priority(priority), err
}
