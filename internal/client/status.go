package client

import (
	"context"

	"crowdpick/internal/model"
)

// Session tells whose token the client holds.
func (c *Client) Session(ctx context.Context) (model.Session, error) {
	return get[model.Session](ctx, c, "/api/session", struct{}{})
}

// Overview reads health, counts and recent changes.
func (c *Client) Overview(ctx context.Context) (model.Overview, error) {
	return get[model.Overview](ctx, c, "/api/overview", struct{}{})
}

// Audit lists the audit log, newest first.
func (c *Client) Audit(ctx context.Context, filter model.AuditFilter) (model.List[model.AuditEntry], error) {
	return get[model.List[model.AuditEntry]](ctx, c, "/api/audit/list", filter)
}

// Reload makes the server read its config file again.
func (c *Client) Reload(ctx context.Context) (model.Reloaded, error) {
	return post[model.Reloaded](ctx, c, "/api/reload", struct{}{})
}
