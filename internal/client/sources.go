package client

import (
	"context"

	"crowdpick/internal/model"
)

// Sources lists the sources with their columns.
func (c *Client) Sources(ctx context.Context) (model.List[model.Source], error) {
	return get[model.List[model.Source]](ctx, c, "/api/source/list", struct{}{})
}

// Source describes one source, with its columns' common values.
func (c *Client) Source(ctx context.Context, name model.QuotaCode) (model.Source, error) {
	return get[model.Source](ctx, c, "/api/source/detail", model.SourceRef{QuotaCode: name})
}

// ExclusionLists lists the standing exclusion lists.
func (c *Client) ExclusionLists(ctx context.Context) (model.List[model.ExclusionList], error) {
	return get[model.List[model.ExclusionList]](ctx, c, "/api/exclude/list", struct{}{})
}
