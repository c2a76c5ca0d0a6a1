package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"crowdpick/internal/client"
	"crowdpick/internal/model"
)

func scheduleCommand() *cobra.Command {
	r := &remote{}
	return r.group(&cobra.Command{
		Use:     "schedule",
		Short:   "Generate packages from a rule at set times",
		Long:    "Due times are shown with the offset of the schedule's zone.",
		Example: "  crowdpick schedule add vip --time 09:30 --weekday monday\n  crowdpick schedule pause vip",
	},
		scheduleDraft(r, "add", "Save a schedule for a rule whose pushType is daily, week or month", (*client.Client).AddSchedule),
		scheduleDraft(r, "preview", "Show a schedule's next times, and save nothing", (*client.Client).PreviewSchedule),
		scheduleList(r), scheduleDetail(r), scheduleUpdate(r),
		scheduleChange(r, "pause", "Paused", "Stop a schedule's runs until it is resumed", (*client.Client).PauseSchedule),
		scheduleChange(r, "resume", "Resumed", "Let a schedule run again, from its next due time", (*client.Client).ResumeSchedule),
		scheduleChange(r, "delete", "Deleted", "Delete a schedule without asking, and keep its packages", (*client.Client).DeleteSchedule),
		scheduleRun(r),
	)
}

// findSchedule reads the schedule that has this id, or else the only one of the rule with exactly this name.
func (c call) findSchedule(ctx context.Context, name string) (model.Schedule, error) {
	schedule, err := c.api.Schedule(ctx, model.ScheduleID(name))
	if code := model.CodeOf(err); code != model.CodeNotFound && code != model.CodeInvalid {
		return schedule, err
	}
	found, err := allPages(func(page model.Page) (model.List[model.Schedule], error) {
		return c.api.Schedules(ctx, model.ScheduleFilter{Search: name, Page: page})
	})
	if err != nil {
		return model.Schedule{}, err
	}
	var ids []model.ScheduleID
	for _, schedule := range found {
		if schedule.RuleName == name {
			ids = append(ids, schedule.ScheduleID)
		}
	}
	switch len(ids) {
	case 0:
		return model.Schedule{}, fmt.Errorf("no schedule has the id or rule name %s; see \"crowdpick schedule list\"", model.Quote(name))
	case 1:
		return c.api.Schedule(ctx, ids[0])
	}
	return model.Schedule{}, fmt.Errorf("%s has %d schedules; give one's id: %s", model.Quote(name), len(ids), joined(ids))
}

func (r *remote) scheduleVerb(cmd *cobra.Command, run func(context.Context, call, model.Schedule) error) *cobra.Command {
	return verbOn(r, cmd, call.findSchedule, run)
}

// scheduleDraft is a verb that takes a whole new schedule.
func scheduleDraft(r *remote, verb, short string, send func(*client.Client, context.Context, model.ScheduleSpec) (model.Schedule, error)) *cobra.Command {
	var edits scheduleEdits
	cmd := r.ruleVerb(&cobra.Command{
		Use:   verb + " RULE",
		Short: short,
		Long: `It prints the next five times. A --push with no channel, such as --push part=1, goes to the source's; an entry
that holds a comma goes in double quotes.`,
		Example: fmt.Sprintf(`  crowdpick schedule %[1]s birthdays --time 08:00 --timezone Asia/Shanghai
  crowdpick schedule %[1]s vip --time 09:30 --weekday monday --name-pattern "vip {date}"
  crowdpick schedule %[1]s lapsed --cron "0 9 * * 1-5" --last-date 2030-06-30
  crowdpick schedule %[1]s offer --time 06:00 --push sms,part=1,time=10:00,only-new-days=30`, verb),
		Args: cobra.MatchAll(takes("RULE"), edits.check),
	}, func(ctx context.Context, c call, rule model.Rule) error {
		schedule, err := send(c.api, ctx, edits.apply(model.ScheduleSpec{RuleID: rule.RuleID}))
		if err != nil {
			return err
		}
		var news table
		if verb == "add" {
			news = line("Added %s", scheduleTitle(schedule))
		}
		return c.print(schedule, news, scheduleTimes(schedule))
	})
	edits.addFlags(cmd.Flags())
	return cmd
}

func scheduleUpdate(r *remote) *cobra.Command {
	var edits scheduleEdits
	cmd := r.scheduleVerb(&cobra.Command{
		Use:     "update SCHEDULE",
		Short:   "Change what the flags name, and keep the rest",
		Long:    "The --push flags together replace the schedule's pushes. An empty --first-date or --last-date clears it.",
		Example: "  crowdpick schedule update vip --time 10:00\n  crowdpick schedule update vip --last-date \"\"\n  crowdpick schedule update vip --push sms --push mail,time=18:00",
		Args: cobra.MatchAll(takes("SCHEDULE"), edits.check, func(*cobra.Command, []string) error {
			if len(edits) == 0 {
				return misusef("nothing is to change; give a flag such as --time")
			}
			return nil
		}),
	}, func(ctx context.Context, c call, schedule model.Schedule) error {
		schedule.ScheduleSpec = edits.apply(schedule.ScheduleSpec)
		schedule, err := c.api.UpdateSchedule(ctx, schedule)
		if err != nil {
			return err
		}
		return c.print(schedule, line("Updated %s", scheduleTitle(schedule)), scheduleTimes(schedule))
	})
	edits.addFlags(cmd.Flags())
	edits.addNoPushFlag(cmd.Flags())
	return cmd
}

func scheduleList(r *remote) *cobra.Command {
	var filter model.ScheduleFilter
	var ruleName string
	cmd := r.verb(&cobra.Command{
		Use:     "list",
		Short:   "List schedules, newest first",
		Example: "  crowdpick schedule list --rule vip\n  crowdpick schedule list --faults --json",
		Args:    takes(),
	}, func(ctx context.Context, c call) (err error) {
		if filter.RuleID, err = c.ruleIDOr(ctx, ruleName, 0); err != nil {
			return err
		}
		list, err := c.api.Schedules(ctx, filter)
		if err != nil {
			return err
		}
		return printList(c.printer, list, scheduleHeader, scheduleCells)
	})
	flags := cmd.Flags()
	flags.StringVar(&filter.Search, "search", "", "only schedules with this `TEXT` in their id, rule or operator")
	flags.StringVar(&ruleName, "rule", "", "only schedules of this `RULE`")
	flags.StringVar(&filter.Operator, "operator", "", "only schedules of this `OPERATOR`")
	flags.BoolVar(&filter.Faults, "faults", false, "only schedules that are held, whose last run failed, or whose due run waits")
	sortFlag(flags, &filter.Sort, model.ScheduleSorts)
	pageFlags(flags, &filter.Page)
	return cmd
}

func scheduleDetail(r *remote) *cobra.Command {
	return r.scheduleVerb(&cobra.Command{
		Use:     "detail SCHEDULE",
		Short:   "Show a schedule with its next times and latest runs",
		Example: "  crowdpick schedule detail vip",
		Args:    takes("SCHEDULE"),
	}, func(_ context.Context, c call, schedule model.Schedule) error {
		return c.print(schedule, scheduleFacts(schedule), scheduleRuns(schedule))
	})
}

// scheduleChange is a verb that takes nothing but the schedule.
func scheduleChange(r *remote, verb, done, short string, change func(*client.Client, context.Context, model.ScheduleID) (model.Schedule, error)) *cobra.Command {
	return r.scheduleVerb(&cobra.Command{
		Use:     verb + " SCHEDULE",
		Short:   short,
		Example: "  crowdpick schedule " + verb + " vip",
		Args:    takes("SCHEDULE"),
	}, func(ctx context.Context, c call, schedule model.Schedule) error {
		schedule, err := change(c.api, ctx, schedule.ScheduleID)
		if err != nil {
			return err
		}
		return c.print(schedule, line("%s %s", done, scheduleTitle(schedule)))
	})
}

func scheduleRun(r *remote) *cobra.Command {
	var wait bool
	cmd := r.scheduleVerb(&cobra.Command{
		Use:     "run SCHEDULE",
		Short:   "Queue a run now, beside those that are due",
		Example: "  crowdpick schedule run vip --wait",
		Args:    takes("SCHEDULE"),
	}, func(ctx context.Context, c call, schedule model.Schedule) error {
		pkg, err := c.api.RunSchedule(ctx, schedule.ScheduleID)
		if err != nil {
			return err
		}
		return c.queued(ctx, pkg, wait)
	})
	waitFlag(cmd.Flags(), &wait)
	return cmd
}
