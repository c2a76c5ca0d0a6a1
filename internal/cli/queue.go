package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"crowdpick/internal/client"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

func queueCommand() *cobra.Command {
	r := &remote{}
	return r.group(&cobra.Command{
		Use:     "queue",
		Short:   "See who runs and who waits; pause and resume",
		Long:    "Each local source and each flow has a queue of its own name.",
		Example: "  crowdpick queue list\n  crowdpick queue pause user_info",
	},
		queueList(r),
		queueChange(r, "pause", "Start no more picks from a queue; those that run go on", (*client.Client).PauseQueue),
		queueChange(r, "resume", "Let a paused queue start picks again", (*client.Client).ResumeQueue),
	)
}

func queueList(r *remote) *cobra.Command {
	var filter model.QueueFilter
	cmd := r.verb(&cobra.Command{
		Use:   "list [QUEUE]",
		Short: "List the queues, and their picks in the order in which they run",
		Long: `It shows who runs, waits or is due for a retry. A pick on the cluster has its project, execution and stage,
and a blocked queue its cause.`,
		Example: "  crowdpick queue list\n  crowdpick queue list user_info --json",
		Args:    cobra.MaximumNArgs(1),
	}, func(ctx context.Context, c call) error {
		if len(c.args) == 1 {
			filter.Queue = model.QueueName(c.args[0])
		}
		list, err := c.api.Queues(ctx, filter)
		if err != nil {
			return err
		}
		if len(list.Items) == 0 && !c.json {
			note("There is no queue; add a source to the server's config.")
		}
		if c.json {
			return c.print(list)
		}
		pulling, err := c.api.Packages(ctx, model.PackageFilter{PullStatus: model.PullPulling, Page: model.Page{Limit: model.MaxPageSize}})
		if err != nil {
			return err
		}
		return c.print(list, queueTable(list.Items...), pickTable(list.Items, display.Clusters(pulling.Items), time.Now()))
	})
	cmd.Flags().IntVar(&filter.Limit, "limit", model.DefaultPageSize, "list at most `N` waiting picks of each queue")
	return cmd
}

func queueChange(r *remote, verb, short string, change func(*client.Client, context.Context, model.QueueName) (model.Queue, error)) *cobra.Command {
	return nameVerb(r, &cobra.Command{
		Use:     verb + " QUEUE",
		Short:   short,
		Example: "  crowdpick queue " + verb + " user_info",
		Args:    takes("QUEUE"),
	}, change, func(queue model.Queue) table { return queueTable(queue) })
}

func queueTable(queues ...model.Queue) table {
	return tableOf(queues, []string{"QUEUE", "RUNNING", "WAITING", "RETRYING", "STATE"}, func(queue model.Queue) []string {
		state := "open"
		if queue.Paused {
			state = "paused"
		}
		if !queue.PausedUntil.IsZero() {
			state += " by a strategy until " + when(queue.PausedUntil)
		} else if queue.Blocked != "" {
			state = "blocked: " + queue.Blocked
		}
		if queue.Simulated {
			state += " (simulated)"
		}
		return []string{
			string(queue.Queue), fmt.Sprintf("%d/%d", len(queue.Running), queue.Slots),
			display.Count(int64(queue.WaitingTotal)), strconv.Itoa(len(queue.Retrying)), state,
		}
	})
}

// placedEntry is a pick with its place in a queue, in words.
type placedEntry struct {
	model.QueueEntry
	queue model.QueueName
	place string
}

func pickTable(queues []model.Queue, executions map[model.PackageCode]string, now time.Time) table {
	var picks []placedEntry
	for _, queue := range queues {
		for _, entry := range queue.Running {
			place := fmt.Sprintf("slot %d", entry.Slot)
			if project := display.Project(queue, entry.Slot); project != "" {
				place = cmp.Or(executions[entry.PackageCode], "project "+project)
			}
			if entry.Progress != nil {
				place += " " + display.Progress(*entry.Progress, now)
			}
			picks = append(picks, placedEntry{entry, queue.Queue, place})
		}
		for i, entry := range queue.Waiting {
			picks = append(picks, placedEntry{entry, queue.Queue, fmt.Sprintf("waiting %d", i+1)})
		}
		for _, entry := range queue.Retrying {
			picks = append(picks, placedEntry{entry, queue.Queue, "retry in " + display.Countdown(entry.NextRetryAt.Sub(now))})
		}
	}
	return tableOf(picks, []string{"QUEUE", "PLACE", "CODE", "NAME", "PRIORITY", "FOR"}, func(pick placedEntry) []string {
		priority := fmt.Sprint(pick.Priority)
		if pick.EffectivePriority > pick.Priority {
			priority += fmt.Sprintf(", now %d", pick.EffectivePriority)
		}
		return []string{string(pick.queue), pick.place, string(pick.PackageCode), pick.PackageName, priority, display.Age(now.Sub(pick.Since))}
	})
}
