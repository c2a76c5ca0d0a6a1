package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"crowdpick/internal/client"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

func hourlyCommand() *cobra.Command {
	r := &remote{}
	return r.group(&cobra.Command{
		Use:     "hourly",
		Short:   "See and steer the runs that send the pending messages",
		Example: "  crowdpick hourly list\n  crowdpick hourly run --wait",
	}, hourlyStatus(r), hourlyList(r), hourlyShow(r), hourlyRun(r), hourlyRerun(r), hourlyDropped(r), hourlyExport(r),
		hourlyPause(r, "pause", "Start no more runs; one that has begun goes on"),
		hourlyPause(r, "resume", "Go on from the next hour, also after a restore"))
}

// runVerb is a verb whose argument is a run's id.
func (r *remote) runVerb(cmd *cobra.Command, run func(context.Context, call, model.RunID) error) *cobra.Command {
	return verbOn(r, cmd, func(_ call, _ context.Context, text string) (model.RunID, error) {
		return idOf[model.RunID](text, "a run's id", "hourly list")
	}, run)
}

func (c call) printHourly(ctx context.Context) error {
	state, err := c.api.Hourly(ctx)
	if err != nil {
		return err
	}
	var facts table
	facts.fact("State", display.Hourly(state, when(state.Next)))
	facts.fact("Hold", state.Hold)
	facts.fact("Pending messages", display.Count(int64(state.Pending)))
	if open := state.Open; open != nil {
		facts.fact("Under way", fmt.Sprintf("run %d, %s", open.RunID, display.RunState(*open)))
		facts.fact("Fault", open.Fault)
	}
	return c.print(state, facts)
}

func hourlyStatus(r *remote) *cobra.Command {
	return r.verb(&cobra.Command{
		Use: "status", Short: "Say when the next run is, and how many messages wait", Example: "  crowdpick hourly status", Args: takes(),
	}, func(ctx context.Context, c call) error { return c.printHourly(ctx) })
}

func hourlyPause(r *remote, verb, short string) *cobra.Command {
	return r.verb(&cobra.Command{Use: verb, Short: short, Example: "  crowdpick hourly " + verb, Args: takes()}, func(ctx context.Context, c call) error {
		if _, err := c.api.PauseHourly(ctx, verb == "pause"); err != nil {
			return err
		}
		return c.printHourly(ctx)
	})
}

func hourlyList(r *remote) *cobra.Command {
	var filter model.RunFilter
	cmd := listVerb(r, &cobra.Command{
		Use: "list", Short: "List the runs, newest first", Example: "  crowdpick hourly list --faults", Args: takes(),
	}, (*client.Client).Runs, &filter, []string{"RUN", "DUE", "STAGE", "PENDING", "PACKED", "SKIPPED", "DELIVERED", "PROBLEM"}, func(run model.MessageRun) []string {
		return []string{
			fmt.Sprint(run.RunID), when(run.Due), display.RunState(run), display.Count(run.Counts.Read), display.Count(run.Counts.Written),
			display.Count(run.Outcomes.Skipped), display.Count(run.Outcomes.Delivered), model.Shorten(run.Fault+run.Remark, 80),
		}
	})
	cmd.Flags().BoolVar(&filter.Faults, "faults", false, "only those with a failed stage, or whose push failed")
	pageFlags(cmd.Flags(), &filter.Page)
	return cmd
}

func (c call) printRun(run model.MessageRun) error {
	var facts table
	facts.fact("Run", fmt.Sprintf("%d, due %s, started by %s", run.RunID, when(run.Due), run.By))
	facts.fact("Stage", display.RunState(run))
	facts.fact("Fault", run.Fault)
	facts.fact("Next try", whenIfSet(run.RetryAt))
	facts.fact("Remark", run.Remark)
	facts.fact("Logins", display.MessagesAdded(run.Logins))
	facts.fact("Message table", display.MessagesAdded(run.Table))
	facts.fact("Messages", display.Funnel(run.Counts))
	facts.fact("Package", string(run.PackageCode))
	if run.PushID != 0 {
		facts.fact("Push", fmt.Sprintf("%d: %s", run.PushID, run.Outcomes))
	}
	facts.fact("Ended", whenIfSet(run.EndedAt))
	return c.print(run, facts, reasonTable(run.Reasons))
}

func hourlyShow(r *remote) *cobra.Command {
	return r.runVerb(&cobra.Command{
		Use: "show RUN", Short: "Show what entered and left each stage of a run", Example: "  crowdpick hourly show 12", Args: takes("RUN"),
	}, func(ctx context.Context, c call, id model.RunID) error { return c.showRun(ctx, id, false) })
}

// showRun, if it is to wait, follows the feed until the run is done or a stage has failed.
func (c call) showRun(ctx context.Context, id model.RunID, wait bool) error {
	read := c.api.Run
	if wait {
		read = c.api.WaitRun
	}
	run, err := read(ctx, id)
	if err != nil {
		return err
	}
	if err = c.printRun(run); err == nil && wait && run.Faulty() {
		return errors.New(run.Fault + run.Remark)
	}
	return err
}

const waitForRun = "wait until the run is done; a failed stage or push gives status 1"

func hourlyRun(r *remote) *cobra.Command {
	var wait bool
	cmd := r.verb(&cobra.Command{
		Use: "run", Short: "Start a run now, beside those that are due", Example: "  crowdpick hourly run --wait", Args: takes(),
	}, func(ctx context.Context, c call) error {
		run, err := c.api.RunNow(ctx)
		if err != nil {
			return err
		}
		return c.showRun(ctx, run.RunID, wait)
	})
	cmd.Flags().BoolVar(&wait, "wait", false, waitForRun)
	return cmd
}

func hourlyRerun(r *remote) *cobra.Command {
	var wait bool
	cmd := r.runVerb(&cobra.Command{
		Use: "rerun RUN", Short: "Try a run's failed stage again now", Example: "  crowdpick hourly rerun 12 --wait", Args: takes("RUN"),
	}, func(ctx context.Context, c call, id model.RunID) error {
		if _, err := c.api.Rerun(ctx, id); err != nil {
			return err
		}
		return c.showRun(ctx, id, wait)
	})
	cmd.Flags().BoolVar(&wait, "wait", false, waitForRun)
	return cmd
}

func dropReasonFlag(cmd *cobra.Command, reason *model.DropReason) {
	cmd.Flags().StringVar((*string)(reason), "reason", "", "only those with this `DROP`: "+joined(model.RunDrops))
}

func hourlyDropped(r *remote) *cobra.Command {
	var request model.DroppedRequest
	cmd := r.runVerb(&cobra.Command{
		Use: "dropped RUN", Short: "List the messages that a run left out of its package", Example: "  crowdpick hourly dropped 12 --reason badAddress", Args: takes("RUN"),
	}, func(ctx context.Context, c call, id model.RunID) error {
		request.RunID = id
		list, err := c.api.Dropped(ctx, request)
		if err != nil {
			return err
		}
		return printList(c.printer, list, []string{"USER", "TYPE", "REASON"}, func(one model.DroppedMessage) []string {
			return []string{one.UserID, string(one.Type), string(one.Reason)}
		})
	})
	dropReasonFlag(cmd, &request.Reason)
	revealFlag(cmd.Flags(), &request.Reveal)
	pageFlags(cmd.Flags(), &request.Page)
	return cmd
}

func hourlyExport(r *remote) *cobra.Command {
	var request model.DroppedExport
	var file outputFile
	cmd := r.runVerb(&cobra.Command{
		Use:     "export RUN",
		Short:   "Fetch the messages that a run left out of its package, as CSV or xlsx",
		Example: "  crowdpick hourly export 12 --reason badAddress -o mend.xlsx",
		Args:    cobra.MatchAll(takes("RUN"), file.check(r, "an export", "hourly dropped")),
	}, func(ctx context.Context, c call, id model.RunID) error {
		request.RunID, request.Format = id, file.format
		err := file.write(ctx, func(ctx context.Context, w io.Writer) error { return c.api.ExportDropped(ctx, request, w) })
		if err != nil || file.streams() {
			return err
		}
		return c.print(request.RunRef, line("Saved what run %d left out to %s", id, file.path))
	})
	dropReasonFlag(cmd, &request.Reason)
	file.addFlags(cmd.Flags())
	return cmd
}

func listRuns(ctx context.Context, api *client.Client, _ string) []candidate {
	return candidates(api.Runs(ctx, model.RunFilter{}))(func(run model.MessageRun) candidate {
		return candidate{when(run.Due), []string{fmt.Sprint(run.RunID)}}
	})
}
