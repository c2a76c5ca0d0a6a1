package client

import (
	"context"
	"encoding/json"
	"io"

	"crowdpick/internal/model"
)

const (
	messagePath = "/api/message/"
	hourlyPath  = "/api/hourly/"
)

// AddMessages hands in pending messages, each as JSON. Those that are malformed are set aside.
func (c *Client) AddMessages(ctx context.Context, messages ...json.RawMessage) (model.MessagesAdded, error) {
	return post[model.MessagesAdded](ctx, c, messagePath+"add", model.MessageBatch{Messages: append([]json.RawMessage{}, messages...)})
}

// PendingMessages lists what waits, by person and type.
func (c *Client) PendingMessages(ctx context.Context, filter model.MessageFilter) (model.List[model.PendingMessage], error) {
	return get[model.List[model.PendingMessage]](ctx, c, messagePath+"list", filter)
}

// DiscardMessages removes pending messages unsent.
func (c *Client) DiscardMessages(ctx context.Context, request model.DiscardMessages) (model.Dismissed, error) {
	return post[model.Dismissed](ctx, c, messagePath+"discard", request)
}

// Hourly reads the state of the hourly run.
func (c *Client) Hourly(ctx context.Context) (model.Hourly, error) {
	return get[model.Hourly](ctx, c, hourlyPath+"state", struct{}{})
}

// Runs lists the hourly runs, newest first.
func (c *Client) Runs(ctx context.Context, filter model.RunFilter) (model.List[model.MessageRun], error) {
	return get[model.List[model.MessageRun]](ctx, c, hourlyPath+"list", filter)
}

// Run reads one hourly run.
func (c *Client) Run(ctx context.Context, id model.RunID) (model.MessageRun, error) {
	return get[model.MessageRun](ctx, c, hourlyPath+"detail", model.RunRef{RunID: id})
}

// RunNow starts a run beside those that are due.
func (c *Client) RunNow(ctx context.Context) (model.MessageRun, error) {
	return post[model.MessageRun](ctx, c, hourlyPath+"run", struct{}{})
}

// Rerun tries a run's failed stage again.
func (c *Client) Rerun(ctx context.Context, id model.RunID) (model.MessageRun, error) {
	return post[model.MessageRun](ctx, c, hourlyPath+"rerun", model.RunRef{RunID: id})
}

// PauseHourly stops or allows new runs.
func (c *Client) PauseHourly(ctx context.Context, paused bool) (model.Hourly, error) {
	return post[model.Hourly](ctx, c, hourlyPath+map[bool]string{true: "pause", false: "resume"}[paused], struct{}{})
}

// Dropped lists the messages that a run left out of its package.
func (c *Client) Dropped(ctx context.Context, request model.DroppedRequest) (model.List[model.DroppedMessage], error) {
	return get[model.List[model.DroppedMessage]](ctx, c, hourlyPath+"dropped", request)
}

// ExportDropped writes a file of them to w. It fails unless all of it arrived.
func (c *Client) ExportDropped(ctx context.Context, request model.DroppedExport, w io.Writer) error {
	return c.copyTo(ctx, w, hourlyPath+"export", request)
}
