package client

import (
	"context"
	"encoding/json"
	"io"
	"net/http"

	"crowdpick/internal/model"
)

const profilePath = "/api/profile/"

// UpdateProfiles sends JSON Lines. A refused line is in the result, and is no error.
func (c *Client) UpdateProfiles(ctx context.Context, lines io.Reader) (model.ProfileResult, error) {
	header := http.Header{"Content-Type": {"application/x-ndjson"}}
	return decode[model.ProfileResult](c.send(ctx, http.MethodPost, profilePath+"update", header, lines))
}

// Profile reads one person's profile.
func (c *Client) Profile(ctx context.Context, request model.ProfileRequest) (model.Profile, error) {
	return get[model.Profile](ctx, c, profilePath+"detail", request)
}

// EraseProfile erases a person.
func (c *Client) EraseProfile(ctx context.Context, who model.ProfileRef) (model.ProfileErased, error) {
	return post[model.ProfileErased](ctx, c, profilePath+"delete", who)
}

// ProfileCatalogue lists the profile tags.
func (c *Client) ProfileCatalogue(ctx context.Context) (model.ProfileCatalogue, error) {
	return get[model.ProfileCatalogue](ctx, c, profilePath+"catalogue", struct{}{})
}

// DeclareProfileTag makes a profile tag, or changes its kind or lifetime.
func (c *Client) DeclareProfileTag(ctx context.Context, asked model.TagDeclaration) (model.ProfileTag, error) {
	return post[model.ProfileTag](ctx, c, profilePath+"declare", asked)
}

// DropProfileTag removes a profile tag from everybody.
func (c *Client) DropProfileTag(ctx context.Context, name string) (model.ProfileTag, error) {
	return post[model.ProfileTag](ctx, c, profilePath+"drop", model.ProfileTagRef{Name: name})
}

// ProfileFeed reads a stretch of the profiles' changes.
func (c *Client) ProfileFeed(ctx context.Context, request model.ProfileFeedRequest) (model.ProfileFeed, error) {
	return get[model.ProfileFeed](ctx, c, profilePath+"feed", request)
}

// CountAudience counts the profiles that meet a user_domain tree.
func (c *Client) CountAudience(ctx context.Context, condition json.RawMessage) (model.ProfileCount, error) {
	return post[model.ProfileCount](ctx, c, audiencePath+"count", model.CountRequest{Condition: condition})
}
