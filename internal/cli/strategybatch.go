package cli

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"crowdpick/internal/display"
	"crowdpick/internal/model"
	"crowdpick/internal/strictjson"
)

const maxStrategyFileMiB = 8

// strategyEdits is the flags that set a strategy's fields.
type strategyEdits struct {
	action, params, gray, remark string
	sequence                     int
	enabled                      bool
	patch                        model.StrategyPatch
}

func (e *strategyEdits) on(cmd *cobra.Command) *cobra.Command {
	flags := cmd.Flags()
	flags.StringVar(&e.action, "action", "", "the `ACTION`: "+joined(model.Actions))
	flags.StringVar(&e.params, "params", "", "the action's params, as `JSON`")
	flags.StringVar(&e.gray, "gray", "", "the gradual rollout, as `JSON`; {} for none")
	flags.StringVar(&e.remark, "remark", "", "a `TEXT` that says why")
	flags.IntVar(&e.sequence, "sequence", 0, "of those that match, the highest `N` wins")
	flags.BoolVar(&e.enabled, "enabled", true, "whether it takes part in decisions")
	return cmd
}

// read makes the patch of the flags that were given.
func (e *strategyEdits) read(cmd *cobra.Command, _ []string) (err error) {
	given := cmd.Flags().Changed
	e.patch.Action = model.Action(e.action)
	if given("sequence") {
		e.patch.Sequence = &e.sequence
	}
	if given("enabled") {
		e.patch.Enabled = &e.enabled
	}
	if given("remark") {
		e.patch.Remark = &e.remark
	}
	if given("params") {
		err = strictjson.Decode("--params", []byte(e.params), &e.patch.Params)
	}
	if given("gray") && err == nil {
		err = strictjson.Decode("--gray", []byte(e.gray), &e.patch.Gray)
	}
	return err
}

func (e *strategyEdits) draft(scope, pattern string) model.Strategy {
	return model.Strategy{StrategySpec: e.patch.Apply(model.StrategySpec{Scope: display.ParseChosen(scope), Pattern: pattern})}
}

// batchVerb sends the batch that fill makes, and lists its changes.
func batchVerb(r *remote, cmd *cobra.Command, fill func(call, *model.StrategyBatch) error) *cobra.Command {
	var batch model.StrategyBatch
	cmd.Flags().BoolVar(&batch.DryRun, "dry-run", false, "show what would change, and change nothing")
	return r.verb(cmd, func(ctx context.Context, c call) error {
		if err := fill(c, &batch); err != nil {
			return err
		}
		result, err := c.api.BatchStrategies(ctx, batch)
		if err != nil {
			return err
		}
		for _, change := range result.Changes {
			for _, warning := range change.Strategy.Warnings {
				note("Warning for strategy %d: %s", change.Strategy.StrategyID, warning.Message)
			}
		}
		return c.print(result, tableOf(result.Changes, []string{"CHANGE", "ID", "SCOPE", "PATTERN", "IS", "WAS"}, changeCells),
			line("%d %s, %d unchanged.", len(result.Changes), map[bool]string{true: "would change", false: "changed"}[result.DryRun], result.Unchanged))
	})
}

func changeCells(change model.StrategyChange) []string {
	s, was := change.Strategy, ""
	if change.Before != nil {
		was = display.Strategy(*change.Before)
	}
	return []string{string(change.Event), fmt.Sprint(s.StrategyID), s.Path(), s.Pattern, display.Strategy(s.StrategySpec), was}
}

func strategyCopy(r *remote) *cobra.Command {
	return batchVerb(r, &cobra.Command{
		Use:     "copy SCOPE SCOPE...",
		Short:   "Copy the strategies of the first scope to the others, in one transaction",
		Example: "  crowdpick strategy copy crowdpick/push/sms crowdpick/push/mail --dry-run\n  crowdpick strategy copy flights trains hotels",
		Args:    takesSeveral(2, "SCOPE"),
	}, func(c call, batch *model.StrategyBatch) error {
		batch.From = new(display.ParseChosen(c.args[0]))
		for _, to := range c.args[1:] {
			batch.CopyTo = append(batch.CopyTo, display.ParseChosen(to))
		}
		return nil
	})
}

func strategySet(r *remote) *cobra.Command {
	var edits strategyEdits
	return edits.on(batchVerb(r, &cobra.Command{
		Use:     "set SCOPE",
		Short:   "Change what the flags name in all the strategies of a scope, in one transaction",
		Example: "  crowdpick strategy set flights/*/sms --enabled=false --dry-run",
		Args:    cobra.MatchAll(takes("SCOPE"), edits.read),
	}, func(c call, batch *model.StrategyBatch) error {
		batch.From, batch.Set = new(c.chosenScope()), &edits.patch
		return nil
	}))
}

func strategyApply(r *remote) *cobra.Command {
	var prune bool
	cmd := batchVerb(r, &cobra.Command{
		Use:     "apply FILE",
		Short:   "Save the strategies of a file, as export or \"unknown draft\" writes it, in one transaction",
		Example: "  crowdpick strategy apply strategies.json --dry-run\n  crowdpick strategy apply strategies.json --prune",
		Args:    takes("FILE"),
	}, func(c call, batch *model.StrategyBatch) error {
		text, err := readLimited(c.args[0], maxStrategyFileMiB, "a file of strategies; split it by line")
		if err != nil {
			return err
		}
		if batch.Prune = prune; bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
			batch.Put = make([]model.StrategySpec, 1)
			return strictjson.Decode(fileTitle(c.args[0]), text, &batch.Put[0])
		}
		return strictjson.Decode(fileTitle(c.args[0]), text, &batch.Put)
	})
	cmd.Flags().BoolVar(&prune, "prune", false, "delete the other strategies of the lines in the file")
	return cmd
}

func strategyExport(r *remote) *cobra.Command {
	return r.verb(&cobra.Command{
		Use:     "export [SCOPE]",
		Short:   "Print strategies as a file for apply",
		Example: "  crowdpick strategy export crowdpick > strategies.json",
		Args:    cobra.MaximumNArgs(1),
	}, func(ctx context.Context, c call) error {
		all, err := allPages(func(page model.Page) (model.List[model.Strategy], error) {
			return c.api.Strategies(ctx, model.StrategyFilter{Scope: c.chosenScope(), Page: page})
		})
		if err != nil {
			return err
		}
		// Oldest first, so that ties fall the same way where the file is applied.
		specs := []model.StrategySpec{}
		for _, s := range slices.Backward(all) {
			specs = append(specs, s.StrategySpec)
		}
		return writeJSON(os.Stdout, specs)
	})
}

func strategyDiff(r *remote) *cobra.Command {
	return r.verb(&cobra.Command{
		Use:     "diff SCOPE SCOPE",
		Short:   "Set the strategies of two lines or channels side by side",
		Example: "  crowdpick strategy diff crowdpick/push/sms crowdpick/push/mail\n  crowdpick strategy diff flights trains",
		Args:    takes("SCOPE", "SCOPE"),
	}, func(ctx context.Context, c call) error {
		diff, err := c.api.DiffStrategies(ctx, display.ParseChosen(c.args[0]).Against(display.ParseChosen(c.args[1])))
		if err != nil {
			return err
		} else if len(diff.Rows) == 0 {
			return c.print(diff, line("Neither side has a strategy."))
		}
		return c.print(diff, tableOf(diff.Rows, []string{"PATTERN", display.Chosen(diff.Left), "", display.Chosen(diff.Right)}, func(row model.DiffRow) []string {
			pattern, left, right := display.DiffSides(diff, row)
			return []string{pattern, left, display.DiffMark(row), right}
		}))
	})
}
