package cli

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"crowdpick/internal/client"
	"crowdpick/internal/model"
)

func pushCommand() *cobra.Command {
	r := &remote{}
	return r.group(&cobra.Command{
		Use:     "push",
		Short:   "Deliver packages, and see what became of each person",
		Example: "  crowdpick push send \"vip week 12\" --channel sms --wait\n  crowdpick push details 7 --outcome failed",
	},
		pushSend(r), pushTest(r), pushList(r), pushShow(r), pushWait(r), pushDetails(r), pushExport(r), pushToPackage(r), pushReschedule(r),
		pushChange(r, client.PushCancel, "Call off a push that is scheduled or held"),
		pushChange(r, client.PushPause, "Send nothing after the batch that is under way"),
		pushChange(r, client.PushEnd, "End a push for good, without asking, and skip those who are still unsent"),
		pushOnward(r, client.PushResume, "Undo a pause"),
		pushOnward(r, client.PushRetry, "Send a failed push again, to its failed people only"),
		pushOnward(r, client.PushRelease, "Let a held push go at once"),
		pushResult(r), pushSetAside(r), pushDismiss(r),
	)
}

// findPush reads the push that has this id, or else the only one of the package with this code or name.
// A number is never tried as a name, so that a mistyped id cannot reach another push.
func (c call) findPush(ctx context.Context, name string) (model.Push, error) {
	if id, err := strconv.ParseInt(name, 10, 64); err == nil {
		return c.api.Push(ctx, model.PushID(id))
	}
	pkg, err := c.findPackage(ctx, name)
	if err != nil {
		return model.Push{}, err
	}
	found, err := allPages(func(page model.Page) (model.List[model.Push], error) {
		return c.api.Pushes(ctx, model.PushFilter{PackageCode: pkg.PackageCode, Page: page})
	})
	switch {
	case err != nil:
		return model.Push{}, err
	case len(found) == 0:
		return model.Push{}, fmt.Errorf("%s has not been pushed; see \"crowdpick push list\"", packageTitle(pkg))
	case len(found) == 1:
		return c.api.Push(ctx, found[0].PushID)
	}
	ids := make([]string, len(found))
	for i, push := range found {
		ids[i] = fmt.Sprintf("%d (%s)", push.PushID, push.Channel)
	}
	return model.Push{}, fmt.Errorf("%s has %d pushes; give one's id: %s", packageTitle(pkg), len(ids), joined(ids))
}

func (r *remote) pushVerb(cmd *cobra.Command, run func(context.Context, call, model.Push) error) *cobra.Command {
	return verbOn(r, cmd, call.findPush, run)
}

func pushList(r *remote) *cobra.Command {
	var filter model.PushFilter
	var ruleName, packageName string
	cmd := r.verb(&cobra.Command{
		Use:     "list",
		Short:   "List pushes, newest first",
		Example: "  crowdpick push list --channel sms --status scheduled\n  crowdpick push list --faults --json",
		Args:    takes(),
	}, func(ctx context.Context, c call) (err error) {
		if filter.RuleID, err = c.ruleIDOr(ctx, ruleName, 0); err != nil {
			return err
		}
		if packageName != "" {
			pkg, err := c.findPackage(ctx, packageName)
			if err != nil {
				return err
			}
			filter.PackageCode = pkg.PackageCode
		}
		list, err := c.api.Pushes(ctx, filter)
		if err != nil {
			return err
		}
		return printList(c.printer, list, pushHeader, pushCells)
	})
	flags := cmd.Flags()
	flags.StringVar(&filter.Search, "search", "", "only pushes with this `TEXT` in their package's name or code, channel or operator")
	flags.StringVar(&packageName, "package", "", "only pushes of this `PACKAGE`")
	flags.StringVar(&ruleName, "rule", "", "only pushes of this `RULE`")
	flags.StringVar((*string)(&filter.ScheduleID), "schedule", "", "only pushes of the `SCHEDULE` with this id")
	flags.StringVar((*string)(&filter.Channel), "channel", "", "only pushes to this `CHANNEL`")
	flags.Func("status", "only pushes at this `STATUS`, by number or word: 1 pushing, 2 succeeded, 3 failed, 4 scheduled, 5 ended", func(text string) (err error) {
		filter.PushStatus, err = statusOf(text, model.PushPushing, model.PushEnded)
		return err
	})
	flags.StringVar((*string)(&filter.Policy), "policy", "", "only pushes under this `POLICY`")
	flags.BoolVar(&filter.Faults, "faults", false, "only pushes that have failed or are held")
	sortFlag(flags, &filter.Sort, model.PushSorts)
	pageFlags(flags, &filter.Page)
	return cmd
}

func pushShow(r *remote) *cobra.Command {
	return r.pushVerb(&cobra.Command{
		Use:     "show PUSH",
		Aliases: []string{"detail"},
		Short:   "Show a push with its counts, reasons and history",
		Example: "  crowdpick push show 7",
		Args:    takes("PUSH"),
	}, func(_ context.Context, c call, push model.Push) error {
		return c.print(push, pushFacts(push), funnelTable(push.Funnel, nil), reasonTable(push.Reasons), pushHistory(push))
	})
}

func pushReschedule(r *remote) *cobra.Command {
	var at string
	cmd := r.pushVerb(&cobra.Command{
		Use:     "reschedule PUSH --at TIME",
		Short:   "Give a scheduled push another time",
		Example: `  crowdpick push reschedule 7 --at "tomorrow 9:00"`,
		Args:    cobra.MatchAll(takes("PUSH"), needs("at", &at, "give a time such as 18:00")),
	}, func(ctx context.Context, c call, push model.Push) error {
		push, err := c.api.Reschedule(ctx, model.Reschedule{PushID: push.PushID, DelayedPushTime: at})
		if err != nil {
			return err
		}
		return c.print(push, pushSummary(push))
	})
	atFlag(cmd.Flags(), &at)
	return cmd
}

// pushChange is a verb that takes nothing but the push.
func pushChange(r *remote, action client.PushAction, short string) *cobra.Command {
	return pushAction(r, action, short, new(false))
}

// pushOnward is a pushChange after which the push goes on, and so can be waited for.
func pushOnward(r *remote, action client.PushAction, short string) *cobra.Command {
	var wait bool
	cmd := pushAction(r, action, short, &wait)
	pushWaitFlag(cmd.Flags(), &wait)
	return cmd
}

func pushAction(r *remote, action client.PushAction, short string, wait *bool) *cobra.Command {
	return r.pushVerb(&cobra.Command{
		Use:     string(action) + " PUSH",
		Short:   short,
		Example: "  crowdpick push " + string(action) + " 7",
		Args:    takes("PUSH"),
	}, func(ctx context.Context, c call, push model.Push) error {
		push, err := c.api.ActOnPush(ctx, action, push.PushID)
		if err != nil {
			return err
		}
		return c.pushed(ctx, push, *wait)
	})
}
