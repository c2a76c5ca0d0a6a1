package client

import (
	"context"

	"crowdpick/internal/model"
)

const loadPath = "/api/load/"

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
