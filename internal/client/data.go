package client

import (
	"context"
	"io"

	"crowdpick/internal/model"
)

// Backup writes an archive of the server's data folder.
func (c *Client) Backup(ctx context.Context, to io.Writer) error {
	return c.copyTo(ctx, to, "/api/data/backup", struct{}{})
}

// CheckData has the server check its data folder and its package files.
func (c *Client) CheckData(ctx context.Context) (model.DataReport, error) {
	return get[model.DataReport](ctx, c, "/api/data/check", struct{}{})
}

// TryRetention says what retention would remove now. What is given replaces the config's.
func (c *Client) TryRetention(ctx context.Context, given model.Retention) (model.RetentionReport, error) {
	return get[model.RetentionReport](ctx, c, "/api/data/retention", given)
}
