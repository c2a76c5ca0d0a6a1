package client

import (
	"context"

	"crowdpick/internal/model"
)

const policyPath = "/api/policy/"

// SavePolicy adds a policy or replaces that of its name. It is refused if Version is set and no longer the latest.
func (c *Client) SavePolicy(ctx context.Context, policy model.Policy) (model.Policy, error) {
	return post[model.Policy](ctx, c, policyPath+"save", policy)
}

// Policies lists all policies by name, each with its pace.
func (c *Client) Policies(ctx context.Context) (model.List[model.Policy], error) {
	return get[model.List[model.Policy]](ctx, c, policyPath+"list", struct{}{})
}

// Policy reads one policy, with its pace.
func (c *Client) Policy(ctx context.Context, name model.PolicyName) (model.Policy, error) {
	return get[model.Policy](ctx, c, policyPath+"detail", model.PolicyRef{Name: name})
}

// DeletePolicy removes a policy that nothing uses.
func (c *Client) DeletePolicy(ctx context.Context, name model.PolicyName) (model.Policy, error) {
	return post[model.Policy](ctx, c, policyPath+"delete", model.PolicyRef{Name: name})
}

// DryRun says whom a policy would stop, and sends and records nothing.
func (c *Client) DryRun(ctx context.Context, request model.DryRunRequest) (model.DryRun, error) {
	return post[model.DryRun](ctx, c, policyPath+"dryRun", request)
}
