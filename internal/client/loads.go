package client

import (
	"context"
	"time"

	"crowdpick/internal/model"
)

const (
	loadPath = "/api/load/"
	loadPoll = 100 * time.Millisecond
)

// Loads lists the configured loads, by name.
func (c *Client) Loads(ctx context.Context, filter model.LoadFilter) (model.List[model.Load], error) {
	return get[model.List[model.Load]](ctx, c, loadPath+"list", filter)
}

// Load reads one load, with its latest runs.
func (c *Client) Load(ctx context.Context, name model.LoadName) (model.Load, error) {
	return get[model.Load](ctx, c, loadPath+"detail", model.LoadRef{Name: name})
}

// RunLoad queues a new run.
func (c *Client) RunLoad(ctx context.Context, request model.RunLoad) (model.Load, error) {
	return post[model.Load](ctx, c, loadPath+"run", request)
}

// RetryLoad lets a failed or cancelled run go on from its checkpoint.
func (c *Client) RetryLoad(ctx context.Context, name model.LoadName) (model.Load, error) {
	return post[model.Load](ctx, c, loadPath+"retry", model.LoadRef{Name: name})
}

// CancelLoad ends the latest run. What it has written stays.
func (c *Client) CancelLoad(ctx context.Context, name model.LoadName) (model.Load, error) {
	return post[model.Load](ctx, c, loadPath+"cancel", model.LoadRef{Name: name})
}

// PauseLoad stops a load until it is resumed.
func (c *Client) PauseLoad(ctx context.Context, name model.LoadName) (model.Load, error) {
	return post[model.Load](ctx, c, loadPath+"pause", model.LoadRef{Name: name})
}

// ResumeLoad lets a paused or held load go on.
func (c *Client) ResumeLoad(ctx context.Context, name model.LoadName) (model.Load, error) {
	return post[model.Load](ctx, c, loadPath+"resume", model.LoadRef{Name: name})
}

// WaitLoad shows watch a load until its latest run has ended for good, or it is paused. Later runs are left out.
func (c *Client) WaitLoad(ctx context.Context, load model.Load, watch func(model.Load)) (_ model.Load, err error) {
	for number := load.Latest().Run; load.Latest().Open() && !load.Paused && load.Latest().Run == number; {
		watch(load)
		select {
		case <-ctx.Done():
			return load, context.Cause(ctx)
		case <-time.After(loadPoll):
		}
		if load, err = c.Load(ctx, load.Name); err != nil {
			return load, err
		}
		for len(load.Runs) > 1 && load.Latest().Run > number {
			load.Runs = load.Runs[1:]
		}
	}
	return load, nil
}
