package client

import (
	"context"

	"crowdpick/internal/model"
)

// RouteDeliveries lists what routes have done with each event, newest first.
func (c *Client) RouteDeliveries(ctx context.Context, filter model.RouteDeliveryFilter) (model.List[model.RouteDelivery], error) {
	return get[model.List[model.RouteDelivery]](ctx, c, routePath+"deliveries", filter)
}
