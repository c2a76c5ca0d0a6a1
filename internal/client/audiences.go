package client

import (
	"context"

	"crowdpick/internal/model"
)

const audiencePath = "/api/audience/"

// Publish adds an audience or replaces that of its name. It is refused if Version is set and no longer the latest.
func (c *Client) Publish(ctx context.Context, audience model.Audience) (model.Audience, error) {
	return post[model.Audience](ctx, c, audiencePath+"publish", audience)
}

// Audiences lists audiences, the highest priority first.
func (c *Client) Audiences(ctx context.Context, filter model.AudienceFilter) (model.List[model.Audience], error) {
	return get[model.List[model.Audience]](ctx, c, audiencePath+"list", filter)
}

// Audience reads one audience.
func (c *Client) Audience(ctx context.Context, name model.AudienceName) (model.Audience, error) {
	return get[model.Audience](ctx, c, audiencePath+"detail", model.AudienceRef{Name: name})
}

// DeleteAudience removes an audience.
func (c *Client) DeleteAudience(ctx context.Context, name model.AudienceName) (model.Audience, error) {
	return post[model.Audience](ctx, c, audiencePath+"delete", model.AudienceRef{Name: name})
}

// Breakdown gives the distribution of a profile tag in a crowd, beside everyone's.
func (c *Client) Breakdown(ctx context.Context, request model.BreakdownRequest) (model.Breakdown, error) {
	return post[model.Breakdown](ctx, c, audiencePath+"breakdown", request)
}

// Lookup gives the audiences that a person is in.
func (c *Client) Lookup(ctx context.Context, who model.ProfileRef) (model.Memberships, error) {
	return get[model.Memberships](ctx, c, audiencePath+"lookup", who)
}

// LookupMany is Lookup for several people, the users first.
func (c *Client) LookupMany(ctx context.Context, request model.LookupRequest) (model.List[model.Memberships], error) {
	return post[model.List[model.Memberships]](ctx, c, audiencePath+"lookup", request)
}
