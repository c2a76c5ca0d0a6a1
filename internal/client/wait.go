package client

import (
	"context"
	"time"

	"crowdpick/internal/model"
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

// follower keeps a record up to date from the feed.
type follower[Record any] struct {
	read    func() (Record, error)
	settled func(Record) bool
	watch   func(Record)
	// apply takes over a change's progress, and reports whether the record must be read again.
	apply func(*Record, model.Change) (stale bool)
}

func (f follower[Record]) wait(ctx context.Context, c *Client) (Record, error) {
	const pause = 500 * time.Millisecond
	for {
		record, err := f.follow(ctx, c)
		if model.CodeOf(err) != model.CodeUnavailable {
			return record, err
		}
		select {
		case <-ctx.Done():
			return record, ctx.Err()
		case <-time.After(pause):
		}
	}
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
