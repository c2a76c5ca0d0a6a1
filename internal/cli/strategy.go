package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"crowdpick/internal/client"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

func strategyCommand() *cobra.Command {
	r := &remote{}
	return r.group(&cobra.Command{
		Use:     "strategy",
		Short:   "Decide what a failure leads to",
		Example: "  crowdpick strategy add crowdpick/push/sms '%blacklisted%' --action cancel\n  crowdpick strategy list crowdpick/pick",
	},
		strategyList(r), strategyDetail(r), strategyAdd(r), strategyUpdate(r), strategyDelete(r), strategyVersions(r), strategyRollback(r),
		strategyDecide(r), strategyReplay(r), strategyDiff(r), strategyCopy(r), strategySet(r), strategyExport(r), strategyApply(r),
	)
}

func strategyID(text string) (model.StrategyID, error) {
	return idOf[model.StrategyID](text, "a strategy's id", "strategy list")
}

func (c call) findStrategy(ctx context.Context, text string) (model.Strategy, error) {
	id, err := strategyID(text)
	if err != nil {
		return model.Strategy{}, err
	}
	return c.api.Strategy(ctx, model.StrategyRef{StrategyID: id})
}

// chosenScope reads an optional SCOPE.
func (c call) chosenScope() model.Scope { return display.ParseChosen(strings.Join(c.args, "")) }

var strategyHeader = []string{"ID", "SCOPE", "SEQ", "PATTERN", "ACTION", "GRAY", "STATE"}

func strategyCells(s model.Strategy) []string {
	state := map[bool]string{true: "on", false: "off"}[s.On()]
	if s.Deleted {
		state = "deleted"
	}
	return []string{fmt.Sprint(s.StrategyID), s.Path(), strconv.Itoa(s.Sequence), s.Pattern, display.Effect(s.Action, s.Params), model.Shorten(display.Gray(s.Gray), 24), state}
}

func warn(warnings []model.StrategyWarning) {
	for _, warning := range warnings {
		note("Warning: %s", warning.Message)
	}
}

// saved prints what became of a strategy.
func (c call) saved(done string) func(model.Strategy, error) error {
	return func(s model.Strategy, err error) error {
		if err != nil {
			return err
		}
		warn(s.Warnings)
		return c.print(s, line("%s strategy %d, version %d: %s in %s", done, s.StrategyID, s.Version, model.Quote(s.Pattern), s.Path()))
	}
}

func strategyList(r *remote) *cobra.Command {
	filter := model.StrategyFilter{Sort: model.SortRank}
	cmd := r.verb(&cobra.Command{
		Use:     "list [SCOPE]",
		Short:   "List strategies in the order in which they are tried",
		Example: "  crowdpick strategy list\n  crowdpick strategy list crowdpick/push --search timeout",
		Args:    cobra.MaximumNArgs(1),
	}, func(ctx context.Context, c call) error {
		filter.Scope = c.chosenScope()
		list, err := c.api.Strategies(ctx, filter)
		if err != nil {
			return err
		}
		return printList(c.printer, list, strategyHeader, strategyCells)
	})
	cmd.Flags().StringVar(&filter.Search, "search", "", "only strategies with this `TEXT` in their scope, pattern, action or remark")
	pageFlags(cmd.Flags(), &filter.Page)
	return cmd
}

func strategyDetail(r *remote) *cobra.Command {
	return verbOn(r, &cobra.Command{
		Use:     "detail STRATEGY",
		Short:   "Show a strategy with its conflicts",
		Example: "  crowdpick strategy detail 11",
		Args:    takes("STRATEGY"),
	}, call.findStrategy, func(_ context.Context, c call, s model.Strategy) error {
		var t table
		t.fact("Scope", s.Path())
		t.fact("Pattern", s.Pattern)
		t.fact("Sequence", strconv.Itoa(s.Sequence))
		t.fact("Action", display.Effect(s.Action, s.Params))
		t.fact("Gray", display.Gray(s.Gray))
		t.fact("Enabled", strconv.FormatBool(s.On()))
		t.fact("Remark", s.Remark)
		t.fact("Version", fmt.Sprintf("%d, saved %s by %s", s.Version, when(s.UpdatedAt), s.UpdatedBy))
		for _, warning := range s.Warnings {
			t.fact("Warning", warning.Message)
		}
		return c.print(s, t)
	})
}

func strategyAdd(r *remote) *cobra.Command {
	var edits strategyEdits
	return edits.on(r.verb(&cobra.Command{
		Use:   "add SCOPE PATTERN --action ACTION",
		Short: "Save a strategy, which takes effect at once, and warn of conflicts",
		Example: `  crowdpick strategy add crowdpick/push/sms '%blacklisted%' --action cancel
  crowdpick strategy add crowdpick/pick 'db.busy: %' --action pause --params '{"duration":"10m"}' --gray '{"percent":10}'`,
		Args: cobra.MatchAll(takes("SCOPE", "PATTERN"), needs("action", &edits.action, "say what the failure leads to"), edits.read),
	}, func(ctx context.Context, c call) error {
		return c.saved("Added")(c.api.AddStrategy(ctx, edits.draft(c.args[0], c.args[1])))
	}))
}

func strategyUpdate(r *remote) *cobra.Command {
	var edits strategyEdits
	var pattern string
	cmd := edits.on(verbOn(r, &cobra.Command{
		Use:     "update STRATEGY",
		Short:   "Change what the flags name, and keep the rest",
		Example: "  crowdpick strategy update 14 --gray '{\"percent\":50}'\n  crowdpick strategy update 14 --enabled=false",
		Args:    cobra.MatchAll(takes("STRATEGY"), edits.read),
	}, call.findStrategy, func(ctx context.Context, c call, s model.Strategy) error {
		s.StrategySpec = edits.patch.Apply(s.StrategySpec)
		s.Pattern = cmp.Or(pattern, s.Pattern)
		return c.saved("Saved")(c.api.UpdateStrategy(ctx, s))
	}))
	cmd.Flags().StringVar(&pattern, "pattern", "", "the `PATTERN` of the reason, as in SQL's LIKE")
	return cmd
}

// strategyChange is a verb that needs only an id, and so also works on a deleted strategy.
func strategyChange(r *remote, cmd *cobra.Command, done string, ref *model.StrategyRef, change func(*client.Client, context.Context, model.StrategyRef) (model.Strategy, error)) *cobra.Command {
	cmd.Args = takes("STRATEGY")
	return r.verb(cmd, func(ctx context.Context, c call) (err error) {
		if ref.StrategyID, err = strategyID(c.args[0]); err != nil {
			return err
		}
		return c.saved(done)(change(c.api, ctx, *ref))
	})
}

func strategyDelete(r *remote) *cobra.Command {
	return strategyChange(r, &cobra.Command{
		Use:     "delete STRATEGY",
		Short:   "Delete a strategy; a rollback brings it back",
		Example: "  crowdpick strategy delete 14",
	}, "Deleted", &model.StrategyRef{}, (*client.Client).DeleteStrategy)
}

func strategyRollback(r *remote) *cobra.Command {
	var ref model.StrategyRef
	cmd := strategyChange(r, &cobra.Command{
		Use:     "rollback STRATEGY",
		Short:   "Save an earlier version as the next one",
		Long:    "This also undoes a deletion.",
		Example: "  crowdpick strategy rollback 14\n  crowdpick strategy rollback 14 --version 1",
	}, "Rolled back", &ref, (*client.Client).RollbackStrategy)
	cmd.Flags().IntVar(&ref.Version, "version", 0, "go back to version `N` (default: the one before the latest)")
	return cmd
}

func strategyVersions(r *remote) *cobra.Command {
	var request model.StrategyVersions
	cmd := r.verb(&cobra.Command{
		Use:     "versions STRATEGY",
		Short:   "List a strategy's versions, newest first",
		Example: "  crowdpick strategy versions 14",
		Args:    takes("STRATEGY"),
	}, func(ctx context.Context, c call) (err error) {
		if request.StrategyID, err = strategyID(c.args[0]); err != nil {
			return err
		}
		list, err := c.api.StrategyVersions(ctx, request)
		if err != nil {
			return err
		}
		return printList(c.printer, list, append([]string{"VERSION", "SAVED", "BY"}, strategyHeader[1:]...), func(s model.Strategy) []string {
			return append([]string{strconv.Itoa(s.Version), when(s.UpdatedAt), s.UpdatedBy}, strategyCells(s)[1:]...)
		})
	})
	pageFlags(cmd.Flags(), &request.Page)
	return cmd
}

func strategyDecide(r *remote) *cobra.Command {
	var request model.DecideRequest
	cmd := r.verb(&cobra.Command{
		Use:     "decide SCOPE REASON",
		Short:   "Ask what a failure leads to",
		Example: "  crowdpick strategy decide crowdpick/pick 'db.lost: the connection broke' --dry-run",
		Args:    takes("SCOPE", "REASON"),
	}, func(ctx context.Context, c call) error {
		request.Scope, request.Reason = display.ParseChosen(c.args[0]), c.args[1]
		decision, err := c.api.Decide(ctx, request)
		if err != nil {
			return err
		} else if !decision.Matched {
			return c.print(decision, line("No strategy matches."))
		}
		return c.print(decision, line("%s, by strategy %d", display.Effect(decision.Action, decision.Params), decision.StrategyID))
	})
	cmd.Flags().StringVar((*string)(&request.Key), "key", "", "the `KEY` that gradual rollouts go by")
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "keep it out of replays, unknown reasons and alerts")
	return cmd
}

func strategyReplay(r *remote) *cobra.Command {
	var edits strategyEdits
	return edits.on(r.verb(&cobra.Command{
		Use:     "replay STRATEGY|SCOPE [PATTERN]",
		Short:   "Show which past failures a new strategy, or a change to one, would decide otherwise",
		Example: "  crowdpick strategy replay crowdpick/push '%busy%' --action ignore\n  crowdpick strategy replay 13 --enabled=false",
		Args:    cobra.MatchAll(cobra.RangeArgs(1, 2), edits.read),
	}, func(ctx context.Context, c call) (err error) {
		draft := edits.draft(c.args[0], c.args[len(c.args)-1])
		if len(c.args) == 1 {
			if draft, err = c.findStrategy(ctx, c.args[0]); err != nil {
				return err
			}
			draft.StrategySpec = edits.patch.Apply(draft.StrategySpec)
		}
		replay, err := c.api.ReplayStrategy(ctx, draft)
		if err != nil {
			return err
		}
		warn(replay.Warnings)
		return c.print(replay, line("%d of %d past failures would be decided otherwise.", replay.Changed, replay.Failures),
			tableOf(replay.Changes, []string{"COUNT", "CHANNEL", "NOW", "WOULD BE", "REASON"}, func(change model.ReplayChange) []string {
				partly := map[bool]string{true: ", for some"}[change.Partly]
				return []string{strconv.Itoa(change.Count), change.Channel, display.Decision(change.Before), display.Decision(change.After) + partly, model.Shorten(change.Reason, 100)}
			}))
	}))
}
