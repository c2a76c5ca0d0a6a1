package client

import (
	"context"

	"crowdpick/internal/model"
)

// Explain says where a person is, or why a package lacks them.
func (c *Client) Explain(ctx context.Context, request model.ExplainRequest) (model.Explanation, error) {
	return get[model.Explanation](ctx, c, "/api/person/explain", request)
}
