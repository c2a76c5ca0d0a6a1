package client

import (
	"context"

	"crowdpick/internal/model"
)

type packages = model.List[model.Package]

// Cut queues the parts of a package.
func (c *Client) Cut(ctx context.Context, request model.CutRequest) (model.List[model.Package], error) {
	return post[packages](ctx, c, "/api/packageManager/cutPackage", request)
}

// Merge queues one package of the people of several.
func (c *Client) Merge(ctx context.Context, request model.MergeRequest) (model.List[model.Package], error) {
	return post[packages](ctx, c, "/api/packageManager/mergePackage", request)
}

// Exclude queues a package without the people of others.
func (c *Client) Exclude(ctx context.Context, request model.ExcludeRequest) (model.List[model.Package], error) {
	return post[packages](ctx, c, "/api/packageManager/excludePackage", request)
}

// Distinct queues a copy of each package without the people of those before it.
func (c *Client) Distinct(ctx context.Context, request model.DistinctRequest) (model.List[model.Package], error) {
	return post[packages](ctx, c, "/api/packageManager/distinctPackage", request)
}

// Overlap counts the people that packages share. The server stops when ctx ends.
func (c *Client) Overlap(ctx context.Context, request model.OverlapRequest) (model.Overlap, error) {
	return post[model.Overlap](ctx, c, "/api/packageManager/overlap", request)
}

// Tag changes the tags of packages.
func (c *Client) Tag(ctx context.Context, request model.TagRequest) (model.List[model.Package], error) {
	return post[packages](ctx, c, "/api/packageManager/tag", request)
}

// Transfer gives packages to another operator.
func (c *Client) Transfer(ctx context.Context, request model.TransferRequest) (model.List[model.Package], error) {
	return post[packages](ctx, c, "/api/packageManager/transfer", request)
}
