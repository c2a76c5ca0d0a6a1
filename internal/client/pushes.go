package client

import (
	"context"
	"io"

	"crowdpick/internal/model"
)

const pushPath = "/api/push/"

// PushAction is a step that needs nothing but the push's id.
type PushAction string

// The actions.
const (
	PushCancel  PushAction = "cancel"
	PushPause   PushAction = "pause"
	PushResume  PushAction = "resume"
	PushRetry   PushAction = "retry"
	PushEnd     PushAction = "end"
	PushRelease PushAction = "release"
)

// Channels lists the channels by name.
func (c *Client) Channels(ctx context.Context) (model.List[model.Channel], error) {
	return get[model.List[model.Channel]](ctx, c, "/api/channel/list", struct{}{})
}

// ResumeChannel ends a strategy's pause of a channel early.
func (c *Client) ResumeChannel(ctx context.Context, name model.ChannelName) (model.Channel, error) {
	return post[model.Channel](ctx, c, "/api/channel/resume", model.ChannelRef{Channel: name})
}

// SetCrowd pushes a package.
func (c *Client) SetCrowd(ctx context.Context, request model.SetCrowd) (model.Push, error) {
	return post[model.Push](ctx, c, "/api/packageManager/setCrowd", request)
}

// PlanPush checks a request as SetCrowd would, and says what that would do.
func (c *Client) PlanPush(ctx context.Context, request model.SetCrowd) (model.PushPlan, error) {
	return post[model.PushPlan](ctx, c, pushPath+"preview", request)
}

// Pushes lists pushes, newest first.
func (c *Client) Pushes(ctx context.Context, filter model.PushFilter) (model.List[model.Push], error) {
	return get[model.List[model.Push]](ctx, c, pushPath+"list", filter)
}

// Push reads one push.
func (c *Client) Push(ctx context.Context, id model.PushID) (model.Push, error) {
	return get[model.Push](ctx, c, pushPath+"detail", model.PushRef{PushID: id})
}

// ActOnPush takes one step on a push.
func (c *Client) ActOnPush(ctx context.Context, action PushAction, id model.PushID) (model.Push, error) {
	return post[model.Push](ctx, c, pushPath+string(action), model.PushRef{PushID: id})
}

// Reschedule gives a push at status 4 another time.
func (c *Client) Reschedule(ctx context.Context, request model.Reschedule) (model.Push, error) {
	return post[model.Push](ctx, c, pushPath+"reschedule", request)
}

// TestPush sends a few rows to a chosen address.
func (c *Client) TestPush(ctx context.Context, request model.PushTest) (model.PushTested, error) {
	return post[model.PushTested](ctx, c, pushPath+"test", request)
}

// Details reads a page of a push's people.
func (c *Client) Details(ctx context.Context, request model.DetailsRequest) (model.Details, error) {
	return get[model.Details](ctx, c, pushPath+"details", request)
}

// ExportDetails writes a file of a push's people to w. It fails unless all of it arrived.
func (c *Client) ExportDetails(ctx context.Context, request model.ExportRequest, w io.Writer) error {
	return c.copyTo(ctx, w, pushPath+"export", request)
}

// Repack makes a package of some of a push's people.
func (c *Client) Repack(ctx context.Context, request model.RepackRequest) (model.Package, error) {
	return post[model.Package](ctx, c, pushPath+"toPackage", request)
}

// PushResult reports late results.
func (c *Client) PushResult(ctx context.Context, results model.PushResults) (model.Push, error) {
	return post[model.Push](ctx, c, "/api/package/pushResult", results)
}

// SetAside lists the messages that could not be used, newest first.
func (c *Client) SetAside(ctx context.Context, page model.Page) (model.List[model.SetAside], error) {
	return get[model.List[model.SetAside]](ctx, c, pushPath+"setAside", page)
}

// Dismiss removes messages that were set aside.
func (c *Client) Dismiss(ctx context.Context, upTo model.SetAsideID) (model.Dismissed, error) {
	return post[model.Dismissed](ctx, c, pushPath+"dismiss", model.DismissRequest{UpTo: upTo})
}
