package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"crowdpick/internal/model"
)

func channelFlag(flags *pflag.FlagSet, channel *model.ChannelName) {
	textFlag(flags, channel, "channel", "the `CHANNEL` (default: that of the package's source)")
}

func atFlag(flags *pflag.FlagSet, at *string) {
	textFlag(flags, at, "at", "send at this `TIME` in the server's zone: 18:00, \"tomorrow 9:00\", +2h, \"2030-01-31 18:00\", or RFC 3339")
}

func daysOf(text string) (int, error) {
	days, err := strconv.Atoi(text)
	if err != nil || days < 1 {
		return 0, fmt.Errorf("%s is not a number of days; give 1 or more", model.Quote(text))
	}
	return days, nil
}

func pushSend(r *remote) *cobra.Command {
	var request model.SetCrowd
	var dryRun, wait bool
	cmd := r.packageVerb(&cobra.Command{
		Use:   "send PACKAGE",
		Short: "Push a package to a channel, now or later",
		Example: `  crowdpick push send "vip week 12" --channel sms --dry-run
  crowdpick push send "vip week 12" --channel sms --wait
  crowdpick push send "vip week 12" --at "tomorrow 9:00" --only-new-days 30
  crowdpick push send "vip week 12" --channel mail --policy gentle --type promo`,
		Args: cobra.MatchAll(takes("PACKAGE"), func(*cobra.Command, []string) error {
			if dryRun && wait {
				return misusef("--dry-run leaves nothing to wait for; give it or --wait")
			}
			return nil
		}),
	}, func(ctx context.Context, c call, pkg model.Package) error {
		request.PackageCode = pkg.PackageCode
		if dryRun {
			return c.planPush(ctx, request)
		}
		push, err := c.api.SetCrowd(ctx, request)
		if err != nil {
			return withAgainHint(err)
		}
		return c.pushed(ctx, push, wait)
	})
	flags := cmd.Flags()
	channelFlag(flags, &request.Channel)
	atFlag(flags, &request.DelayedPushTime)
	flags.BoolVar(&request.Again, "again", false, "allow people whom another push to this channel may reach")
	flags.Func("only-new-days", "skip those whom the package's rule has reached on this channel within `N` days", func(text string) (err error) {
		request.OnlyNewDays, err = daysOf(text)
		return err
	})
	flags.StringVar(&request.Operator, "operator", "", "the `OPERATOR` who owns the push (default: the token's name)")
	messagingFlags(flags, &request.Messaging, "apply this `POLICY` beside the channel's")
	flags.BoolVar(&dryRun, "dry-run", false, "show what would be sent where, and send nothing; exit 1 if it would be refused")
	pushWaitFlag(flags, &wait)
	return cmd
}

func (c call) planPush(ctx context.Context, request model.SetCrowd) error {
	plan, err := c.api.PlanPush(ctx, request)
	if err != nil {
		return err
	}
	for _, text := range plan.Notes {
		note("%s", text)
	}
	if err := c.print(plan, planFacts(plan, request)); err != nil || plan.Clash == nil {
		return err
	}
	if !request.Again {
		return withAgainHint(plan.Clash)
	}
	note("--again overrules this: %s", plan.Clash.Message)
	return nil
}

func withAgainHint(err error) error {
	if refusal, ok := errors.AsType[*model.Error](err); ok && refusal.Overlap != nil {
		return fmt.Errorf("%w\nto reach those people a second time, add --again", err)
	}
	return err
}

func pushTest(r *remote) *cobra.Command {
	var request model.PushTest
	cmd := r.packageVerb(&cobra.Command{
		Use:     "test PACKAGE --to ADDRESS",
		Short:   "Send a package's first rows to yourself, and to nobody in it",
		Long:    "It exits 1 if a row is not taken.",
		Example: `  crowdpick push test "vip week 12" --channel mail --to me@example.com --rows 3`,
		Args:    cobra.MatchAll(takes("PACKAGE"), needs("to", &request.To, "give the phone, email or key that is to get the rows")),
	}, func(ctx context.Context, c call, pkg model.Package) error {
		request.PackageCode = pkg.PackageCode
		tested, err := c.api.TestPush(ctx, request)
		if err != nil {
			return err
		}
		err = c.print(tested, line("Rows sent to %s: %d", tested.Channel, tested.Sent))
		for _, problem := range tested.Problems {
			err = errors.Join(err, errors.New("a row was not taken: "+problem))
		}
		return err
	})
	flags := cmd.Flags()
	channelFlag(flags, &request.Channel)
	flags.StringVar(&request.To, "to", "", "the `ADDRESS` that gets the rows: a phone, an email or a key")
	flags.IntVar(&request.Rows, "rows", model.DefaultTestRows, fmt.Sprintf("send `N` rows, up to %d", model.MaxTestRows))
	return cmd
}
