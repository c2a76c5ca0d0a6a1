package client

import (
	"context"
	"io"
	"net/http"

	"crowdpick/internal/model"
	"crowdpick/internal/params"
)

// Unsubscribe records that a person wants no more messages of a type, or none at all.
func (c *Client) Unsubscribe(ctx context.Context, request model.UnsubscribeRequest) (model.Unsubscribe, error) {
	return post[model.Unsubscribe](ctx, c, policyPath+"unsubscribe", request)
}

// Resubscribe undoes an unsubscribe, and gives those that still hold for the value.
func (c *Client) Resubscribe(ctx context.Context, request model.UnsubscribeRequest) (model.Standing, error) {
	return post[model.Standing](ctx, c, policyPath+"resubscribe", request)
}

// Unsubscribes lists those that came by request or link.
func (c *Client) Unsubscribes(ctx context.Context, filter model.UnsubscribeFilter) (model.List[model.Unsubscribe], error) {
	return get[model.List[model.Unsubscribe]](ctx, c, policyPath+"unsubscribes", filter)
}

// LookUpUnsubscribes says what a key, phone or email is unsubscribed from.
func (c *Client) LookUpUnsubscribes(ctx context.Context, value string) (model.Standing, error) {
	return get[model.Standing](ctx, c, policyPath+"lookup", model.UnsubscribeLookup{Value: value})
}

// UnsubscribeSources lists the uploaded lists and the tables.
func (c *Client) UnsubscribeSources(ctx context.Context) (model.List[model.UnsubscribeSource], error) {
	return get[model.List[model.UnsubscribeSource]](ctx, c, policyPath+"sources", struct{}{})
}

// UploadUnsubscribes streams a list to the server.
func (c *Client) UploadUnsubscribes(ctx context.Context, options model.UnsubscribeUpload, content io.Reader) (model.UnsubscribeSource, error) {
	return decode[model.UnsubscribeSource](c.send(ctx, http.MethodPost, policyPath+"uploadList?"+params.Encode(options).Encode(), nil, content))
}

// DeleteUnsubscribeList removes an uploaded list.
func (c *Client) DeleteUnsubscribeList(ctx context.Context, name string) (model.UnsubscribeSource, error) {
	return post[model.UnsubscribeSource](ctx, c, policyPath+"deleteList", model.UnsubscribeListRef{Name: name})
}
