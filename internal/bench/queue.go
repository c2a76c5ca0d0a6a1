package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"text/tabwriter"
	"time"

	"crowdpick/internal/client"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
	"crowdpick/store/baseline"
)

func init() { scenarios["queue"] = queueScenario }

const (
	queueClients       = 64
	generateRateTarget = 0.1
	refillTarget       = 50 * time.Millisecond
	refills            = 200
)

// queueScenario fills one paused queue from many clients, beside bare bbolt, and then lets it run.
func queueScenario(ctx context.Context, whole *bench) error {
	b, each := *whole, max(int(whole.rows/50+queueClients-1)/queueClients, refills/queueClients+1)
	b.rows = 10
	schema, err := b.peopleSchema(ctx)
	if err != nil {
		return err
	}
	var bare, generating time.Duration
	var short, long []time.Duration
	_, err = b.withServer(ctx, fmt.Sprintf(pickSections, b.mysql.DSN(schema))+"slots = 1\n", func(ctx context.Context, api *client.Client) error {
		rule, err := api.AddRule(ctx, model.AddRule{Rule: model.Rule{RuleSpec: pickRule}})
		if err != nil {
			return err
		}
		if _, err := fillQueue(ctx, api, rule, "short", 1, refills+1); err != nil {
			return err
		} else if short, err = timeRefills(ctx, api); err != nil {
			return err
		} else if bare, err = baseline.Writes(filepath.Join(b.scratch, "bare.db"), queueClients, each); err != nil {
			return err
		} else if generating, err = fillQueue(ctx, api, rule, "long", queueClients, each); err != nil {
			return err
		}
		long, err = timeRefills(ctx, api)
		return err
	})
	if err != nil {
		return err
	}
	total, share := int64(queueClients*each), bare.Seconds()/generating.Seconds()
	fmt.Printf("queue: %s packages from %d clients\n", display.Count(total), queueClients)
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "  bare bbolt\t%.0f/s\tbatched puts of 200 bytes\n", float64(total)/bare.Seconds())
	fmt.Fprintf(out, "  generate\t%.0f/s\t%.2f×; target at least %.1f×: %s\n", float64(total)/generating.Seconds(), share, generateRateTarget, verdict(generateRateTarget, share))
	fmt.Fprintf(out, "  refill, %d waiting\t%s\n", refills, latencies(short))
	fmt.Fprintf(out, "  refill, all waiting\t%s\ttarget %s: %s\n", latencies(long), refillTarget, verdict(percentile(long, 99).Seconds(), refillTarget.Seconds()))
	return out.Flush()
}

// fillQueue pauses the rule's queue, and times so many packages from each of some clients.
func fillQueue(ctx context.Context, api *client.Client, rule model.Rule, name string, clients, each int) (time.Duration, error) {
	queues, err := api.Queues(ctx, model.QueueFilter{})
	if err != nil {
		return 0, err
	}
	queue := queues.Items[slices.IndexFunc(queues.Items, func(queue model.Queue) bool { return queue.Queue == queueOf(rule) })]
	if _, err := api.PauseQueue(ctx, queue.Queue); err != nil {
		return 0, err
	}
	var running sync.WaitGroup
	faults, start := make([]error, clients), time.Now()
	for number := range clients {
		running.Go(func() {
			for i := 0; i < each && faults[number] == nil; i++ {
				_, faults[number] = api.Generate(ctx, model.Generate{RuleID: rule.RuleID, PackageName: fmt.Sprint(name, " ", number, " ", i)})
			}
		})
	}
	running.Wait()
	took := time.Since(start)
	after, err := api.PauseQueue(ctx, queue.Queue)
	if err = errors.Join(append(faults, err)...); err == nil && after.WaitingTotal != queue.WaitingTotal+clients*each {
		err = fmt.Errorf("%d wait, after %d were added to %d", after.WaitingTotal, clients*each, queue.WaitingTotal)
	}
	return took, err
}

// queueOf holds since the benchmark's flows are named after their sources.
func queueOf(rule model.Rule) model.QueueName { return model.QueueName(rule.QuotaCode) }

// timeRefills measures from before the commit that frees the one slot until a client hears that the next has started.
func timeRefills(ctx context.Context, api *client.Client) (times []time.Duration, _ error) {
	feed, err := api.Changes(ctx, 0)
	if err != nil {
		return nil, err
	}
	defer feed.Close()
	if _, err := api.ResumeQueue(ctx, model.QueueName(pickRule.QuotaCode)); err != nil {
		return nil, err
	}
	for freed := (time.Time{}); len(times) < refills; {
		switch change, err := feed.Next(); {
		case err != nil:
			return nil, err
		case change.Event == model.EventFailed:
			return nil, errors.New(change.Remark)
		case change.Event == model.EventPicked:
			freed = change.At
		case change.Event == model.EventStarted && !freed.IsZero():
			times = append(times, time.Since(freed))
		}
	}
	_, err = api.PauseQueue(ctx, model.QueueName(pickRule.QuotaCode))
	return times, err
}
