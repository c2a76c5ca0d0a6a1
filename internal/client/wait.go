package client

import (
	"context"
	"slices"
	"time"

	"crowdpick/internal/clock"
	"crowdpick/internal/model"
)

const (
	loadEvery = 100 * time.Millisecond
	tailEvery = 500 * time.Millisecond
	// dialEvery is how often a server that is away is tried.
	dialEvery = 500 * time.Millisecond
)

// Wait follows a package until it is settled, and calls watch with each state it sees on the way.
// It outlasts a restart of the server.
func (c *Client) Wait(ctx context.Context, code model.PackageCode, watch func(model.Package)) (model.Package, error) {
	return follower[model.Package]{
		read:    func() (model.Package, error) { return c.Package(ctx, code) },
		settled: model.Package.Settled,
		watch:   watch,
		apply: func(pkg *model.Package, change model.Change) bool {
			for _, progress := range change.Progress {
				if progress.PackageCode == code {
					pkg.Progress = &progress
				}
			}
			queueMoved := pkg.PullStatus == model.PullQueueing && change.Queue == pkg.Queue
			return change.PackageCode == code || queueMoved
		},
	}.wait(ctx, c)
}

// WaitPush is Wait for a push, which it follows until that is over or stuck.
func (c *Client) WaitPush(ctx context.Context, id model.PushID, watch func(model.Push)) (model.Push, error) {
	return follower[model.Push]{
		read:    func() (model.Push, error) { return c.Push(ctx, id) },
		settled: func(push model.Push) bool { return push.Over() || push.Stuck() },
		watch:   watch,
		apply: func(push *model.Push, change model.Change) bool {
			for _, progress := range change.Pushes {
				if progress.PushID == id {
					push.Progress = &progress
				}
			}
			return change.PushID == id
		},
	}.wait(ctx, c)
}

// WaitRun is Wait for an hourly run, which it follows until that is done or waits to retry a stage.
func (c *Client) WaitRun(ctx context.Context, id model.RunID) (model.MessageRun, error) {
	return follower[model.MessageRun]{
		read:    func() (model.MessageRun, error) { return c.Run(ctx, id) },
		settled: func(run model.MessageRun) bool { return run.Stage == model.RunDone || !run.RetryAt.IsZero() },
		watch:   func(model.MessageRun) {},
		apply:   func(*model.MessageRun, model.Change) bool { return true },
	}.wait(ctx, c)
}

// WaitLoad shows watch a load until its latest run has ended for good, or it is paused. Later runs are left out.
// It asks again and again, since the feed does not carry a run's counts.
func (c *Client) WaitLoad(ctx context.Context, load model.Load, watch func(model.Load)) (model.Load, error) {
	number := load.Latest().Run
	err := poll(ctx, loadEvery, func() (bool, error) {
		read, err := c.Load(ctx, load.Name)
		if err != nil {
			return false, err
		}
		for load = read; len(load.Runs) > 1 && load.Latest().Run > number; {
			load.Runs = load.Runs[1:]
		}
		if !load.Latest().Open() || load.Paused || load.Latest().Run != number {
			return true, nil
		}
		watch(load)
		return false, nil
	})
	return load, err
}

// FollowTail shows each event of the tail once, oldest first, until ctx ends or show fails.
func (c *Client) FollowTail(ctx context.Context, request model.TailRequest, show func(model.TailEntry) error) error {
	var seq int64
	var newest time.Time
	step := func() (bool, error) {
		list, err := c.RouteTail(ctx, request)
		for _, entry := range slices.Backward(list.Items) {
			// A restart counts from 1 again, so request.After would hide what follows it.
			later := entry.At.After(newest)
			if later {
				newest = entry.At
			}
			if err == nil && (later || entry.Seq > seq) {
				seq, err = entry.Seq, show(entry)
			}
		}
		return false, err
	}
	// A server that was never there is not waited for.
	if _, err := step(); err != nil {
		return err
	}
	return poll(ctx, tailEvery, step)
}

// poll repeats step until it is done or fails. A server that is away is no failure.
func poll(ctx context.Context, every time.Duration, step func() (done bool, err error)) error {
	for ; ctx.Err() == nil; clock.Pause(ctx, every) {
		if done, err := step(); (done || err != nil) && model.CodeOf(err) != model.CodeUnavailable {
			return err
		}
	}
	return ctx.Err()
}

// follower keeps a record up to date from the feed.
type follower[Record any] struct {
	read    func() (Record, error)
	settled func(Record) bool
	watch   func(Record)
	// apply takes over a change's progress, and reports whether the record must be read again.
	apply func(*Record, model.Change) (stale bool)
}

func (f follower[Record]) wait(ctx context.Context, c *Client) (record Record, err error) {
	err = poll(ctx, dialEvery, func() (_ bool, err error) {
		record, err = f.follow(ctx, c)
		return true, err
	})
	return record, err
}

func (f follower[Record]) follow(ctx context.Context, c *Client) (record Record, err error) {
	feed, err := c.Changes(ctx, 0)
	if err != nil {
		return record, err
	}
	defer feed.Close()
	record, err = f.read()
	for err == nil && !f.settled(record) {
		f.watch(record)
		var change model.Change
		if change, err = feed.Next(); err == nil && (f.apply(&record, change) || change.Kind == model.ChangeReset) {
			record, err = f.read()
		}
	}
	return record, err
}
