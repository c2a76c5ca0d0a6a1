package client

import (
	"context"

	"crowdpick/internal/model"
)

const (
	alertPath   = "/api/strategy/alert/"
	unknownPath = "/api/strategy/unknown"
)

// Alerts lists alerts, newest first.
func (c *Client) Alerts(ctx context.Context, filter model.AlertFilter) (model.List[model.Alert], error) {
	return get[model.List[model.Alert]](ctx, c, alertPath+"list", filter)
}

// AlertLines lists the lines with their alert settings.
func (c *Client) AlertLines(ctx context.Context) (model.List[model.AlertLine], error) {
	return get[model.List[model.AlertLine]](ctx, c, alertPath+"lines", struct{}{})
}

// Senders lists the ways in which alerts can leave.
func (c *Client) Senders(ctx context.Context) (model.List[model.Sender], error) {
	return get[model.List[model.Sender]](ctx, c, alertPath+"senders", struct{}{})
}

// SetAlerts changes a line's alert settings.
func (c *Client) SetAlerts(ctx context.Context, request model.SetAlerts) (model.AlertLine, error) {
	return post[model.AlertLine](ctx, c, alertPath+"set", request)
}

// TestAlerts tries each recipient of a line once.
func (c *Client) TestAlerts(ctx context.Context, line model.Line) (model.Alert, error) {
	return post[model.Alert](ctx, c, alertPath+"test", model.LineRef{Line: line})
}

// UnknownReasons lists the groups of failures that no strategy matched, newest first.
func (c *Client) UnknownReasons(ctx context.Context, filter model.UnknownFilter) (model.List[model.UnknownReason], error) {
	return get[model.List[model.UnknownReason]](ctx, c, unknownPath, filter)
}

// DismissUnknown forgets a group of unknown reasons.
func (c *Client) DismissUnknown(ctx context.Context, id model.UnknownID) (model.UnknownReason, error) {
	return post[model.UnknownReason](ctx, c, unknownPath+"/dismiss", model.UnknownRef{UnknownID: id})
}
