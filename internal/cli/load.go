package cli

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"crowdpick/internal/client"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

func loadCommand() *cobra.Command {
	r := &remote{}
	return r.group(&cobra.Command{
		Use:     "load",
		Short:   "Run and watch the loads of profiles, files and topics",
		Long:    "Each is a [loads.NAME] section of the server's config.",
		Example: "  crowdpick load list\n  crowdpick load run members --wait",
	},
		loadList(r), loadRun(r),
		loadVerb(r, "detail", "Show a load, its latest runs and their bad lines", (*client.Client).Load),
		loadVerb(r, "retry", "Let a failed or cancelled run go on from its checkpoint", (*client.Client).RetryLoad),
		loadVerb(r, "cancel", "End the latest run; what it has written stays", (*client.Client).CancelLoad),
		loadVerb(r, "pause", "Stop a load at its checkpoint, and start nothing of it", (*client.Client).PauseLoad),
		loadVerb(r, "resume", "Let a paused or held load go on; due times in between are left out", (*client.Client).ResumeLoad),
	)
}

func loadList(r *remote) *cobra.Command {
	var filter model.LoadFilter
	cmd := listVerb(r, &cobra.Command{
		Use: "list", Short: "List the loads, each with its latest run", Example: "  crowdpick load list\n  crowdpick load list --faults", Args: takes(),
	}, (*client.Client).Loads, &filter, []string{"NAME", "MODE", "FROM", "TO", "STATE", "WRITTEN", "NEXT"}, func(load model.Load) []string {
		return []string{
			string(load.Name), string(load.Mode), load.From, load.To, display.LoadState(load, time.Now()),
			display.Count(load.Latest().Counts.Written), whenIfSet(load.NextRun),
		}
	})
	cmd.Flags().StringVar(&filter.Search, "search", "", "keep those whose name, reader or writer holds `TEXT`")
	cmd.Flags().BoolVar(&filter.Faults, "faults", false, "keep those that failed, are held or met bad lines")
	return cmd
}

func loadRun(r *remote) *cobra.Command {
	var request model.RunLoad
	var wait bool
	cmd := r.verb(&cobra.Command{
		Use: "run LOAD", Short: "Queue a new run", Example: "  crowdpick load run members --wait\n  crowdpick load run changes --all", Args: takes("LOAD"),
	}, func(ctx context.Context, c call) error {
		request.Name = model.LoadName(c.args[0])
		load, err := c.api.RunLoad(ctx, request)
		if wait = wait && load.Mode != model.LoadLive; err == nil && wait {
			load, err = c.waitLoad(ctx, load)
		}
		if err == nil {
			err = c.print(load, loadTables(load)...)
		}
		if err == nil && wait && load.Latest().Status != model.LoadSucceeded {
			return fmt.Errorf("load %s has not succeeded: %s", load.Name, display.LoadState(load, time.Now()))
		}
		return err
	})
	cmd.Flags().BoolVar(&wait, "wait", false, "show progress until the run has ended, and fail if it does")
	cmd.Flags().BoolVar(&request.All, "all", false, "read every row, whatever the watermark")
	cmd.Flags().BoolVar(&request.Force, "force", false, "let a full load clear people even if it misses very many, or met unreadable lines")
	return cmd
}

func (c call) waitLoad(ctx context.Context, load model.Load) (model.Load, error) {
	view := newProgressView()
	defer view.clear()
	return c.api.WaitLoad(ctx, load, func(load model.Load) {
		if view.width != nil {
			view.redraw(display.LoadState(load, time.Now()) + "  " + display.LoadCounts(load.Latest()))
		}
	})
}

func loadVerb(r *remote, verb, short string, do func(*client.Client, context.Context, model.LoadName) (model.Load, error)) *cobra.Command {
	return r.verb(&cobra.Command{Use: verb + " LOAD", Short: short, Example: "  crowdpick load " + verb + " members", Args: takes("LOAD")},
		func(ctx context.Context, c call) error {
			load, err := do(c.api, ctx, model.LoadName(c.args[0]))
			if err != nil {
				return err
			}
			return c.print(load, loadTables(load)...)
		})
}

func loadTables(load model.Load) []table {
	var facts table
	now, latest := time.Now(), load.Latest()
	facts.fact("Load", fmt.Sprintf("%s: %s, from %s to %s", load.Name, load.Mode, load.From, load.To))
	facts.fact("When", load.When)
	facts.fact("Next", whenIfSet(load.NextRun))
	facts.fact("Watermark", load.Watermark)
	facts.fact("State", display.LoadState(load, now))
	facts.fact("Held", load.Hold)
	facts.fact("Remark", latest.Remark)
	if latest.Attempt > 0 {
		facts.fact("Counts", display.LoadCounts(latest))
	}
	var faults []string
	for _, fault := range latest.Faults {
		faults = append(faults, display.LoadFault(fault))
	}
	if facts.facts("Bad lines", faults); len(load.Runs) < 2 {
		return []table{facts}
	}
	return []table{facts, tableOf(load.Runs, []string{"RUN", "QUEUED", "BY", "STATE", "COUNTS"}, func(run model.LoadRun) []string {
		return []string{strconv.Itoa(run.Run), when(run.QueuedAt), run.By, display.LoadRun(run, now), display.LoadCounts(run)}
	})}
}
