package client

import (
	"context"

	"crowdpick/internal/model"
)

// Queues lists the queues by name.
func (c *Client) Queues(ctx context.Context, filter model.QueueFilter) (model.List[model.Queue], error) {
	return get[model.List[model.Queue]](ctx, c, "/api/queue/list", filter)
}

// PauseQueue lets a queue start nothing new. Running picks go on.
func (c *Client) PauseQueue(ctx context.Context, name model.QueueName) (model.Queue, error) {
	return post[model.Queue](ctx, c, "/api/queue/pause", model.QueueRef{Queue: name})
}

// ResumeQueue undoes PauseQueue.
func (c *Client) ResumeQueue(ctx context.Context, name model.QueueName) (model.Queue, error) {
	return post[model.Queue](ctx, c, "/api/queue/resume", model.QueueRef{Queue: name})
}
