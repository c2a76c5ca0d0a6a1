package client

import (
	"context"
	"io"
	"net/http"

	"crowdpick/internal/model"
	"crowdpick/internal/params"
)

const routePath = "/api/route/"

// Routes lists routes, each with its stats.
func (c *Client) Routes(ctx context.Context, filter model.RouteFilter) (model.List[model.Route], error) {
	return get[model.List[model.Route]](ctx, c, routePath+"list", filter)
}

// Route reads one route, with its stats.
func (c *Client) Route(ctx context.Context, ref model.RouteRef) (model.Route, error) {
	return get[model.Route](ctx, c, routePath+"detail", ref)
}

// AddRoute saves a new route, which runs at once unless it is Paused.
func (c *Client) AddRoute(ctx context.Context, draft model.Route) (model.Route, error) {
	return post[model.Route](ctx, c, routePath+"add", draft)
}

// UpdateRoute replaces the route of the draft's id, or else of its name.
func (c *Client) UpdateRoute(ctx context.Context, draft model.Route) (model.Route, error) {
	return post[model.Route](ctx, c, routePath+"update", draft)
}

// DeleteRoute removes a route.
func (c *Client) DeleteRoute(ctx context.Context, request model.DeleteRoute) (model.Route, error) {
	return post[model.Route](ctx, c, routePath+"delete", request)
}

// PauseRoute keeps a route's events waiting.
func (c *Client) PauseRoute(ctx context.Context, ref model.RouteRef) (model.Route, error) {
	return post[model.Route](ctx, c, routePath+"pause", ref)
}

// ResumeRoute sends what has waited, and goes on.
func (c *Client) ResumeRoute(ctx context.Context, ref model.RouteRef) (model.Route, error) {
	return post[model.Route](ctx, c, routePath+"resume", ref)
}

// RouteInputs lists the inputs that routes name, by name.
func (c *Client) RouteInputs(ctx context.Context) (model.List[model.RouteInput], error) {
	return get[model.List[model.RouteInput]](ctx, c, routePath+"inputs", struct{}{})
}

// Ingest hands JSON Lines to an HTTP input.
func (c *Client) Ingest(ctx context.Context, input model.InputName, lines io.Reader) (model.Ingested, error) {
	path := routePath + "ingest?" + params.Encode(model.IngestRequest{Input: input}).Encode()
	return decode[model.Ingested](c.send(ctx, http.MethodPost, path, http.Header{"Content-Type": {"application/x-ndjson"}}, lines))
}

// TestRoute shows what would go where, and sends nothing.
func (c *Client) TestRoute(ctx context.Context, request model.RouteTest) (model.List[model.TestedEvent], error) {
	return post[model.List[model.TestedEvent]](ctx, c, routePath+"test", request)
}

// RouteTail gives the latest matched events, newest first.
func (c *Client) RouteTail(ctx context.Context, request model.TailRequest) (model.List[model.TailEntry], error) {
	return get[model.List[model.TailEntry]](ctx, c, routePath+"tail", request)
}

// DeadLetters lists dead letters.
func (c *Client) DeadLetters(ctx context.Context, filter model.DeadLetterFilter) (model.List[model.DeadLetter], error) {
	return get[model.List[model.DeadLetter]](ctx, c, routePath+"deadLetters", filter)
}

// ReplayDeadLetters gives dead letters to their routes again.
func (c *Client) ReplayDeadLetters(ctx context.Context, choice model.DeadLetterChoice) (model.DeadLettersMoved, error) {
	return post[model.DeadLettersMoved](ctx, c, routePath+"replay", choice)
}

// DiscardDeadLetters removes dead letters.
func (c *Client) DiscardDeadLetters(ctx context.Context, choice model.DeadLetterChoice) (model.DeadLettersMoved, error) {
	return post[model.DeadLettersMoved](ctx, c, routePath+"discard", choice)
}

// RouteDeliveries lists what routes have done with each event, newest first.
func (c *Client) RouteDeliveries(ctx context.Context, filter model.RouteDeliveryFilter) (model.List[model.RouteDelivery], error) {
	return get[model.List[model.RouteDelivery]](ctx, c, routePath+"deliveries", filter)
}
