package client

import (
	"context"

	"crowdpick/internal/model"
)

// AddRule saves a new rule, and generates a package if the request names one.
func (c *Client) AddRule(ctx context.Context, request model.AddRule) (model.Rule, error) {
	return post[model.Rule](ctx, c, "/api/ruleManager/add", request)
}

// UpdateRule saves a new version. It is refused if rule.Version is set and no longer the latest.
func (c *Client) UpdateRule(ctx context.Context, rule model.Rule) (model.Rule, error) {
	return post[model.Rule](ctx, c, "/api/ruleManager/update", rule)
}

// DeleteRule removes a rule that nothing uses.
func (c *Client) DeleteRule(ctx context.Context, id model.RuleID) (model.Rule, error) {
	return post[model.Rule](ctx, c, "/api/ruleManager/delete", model.RuleRef{RuleID: id})
}

// Rules lists rules, newest first.
func (c *Client) Rules(ctx context.Context, filter model.RuleFilter) (model.List[model.Rule], error) {
	return get[model.List[model.Rule]](ctx, c, "/api/ruleManager/list", filter)
}

// Rule reads one version of a rule, or the latest if version is 0.
func (c *Client) Rule(ctx context.Context, id model.RuleID, version int) (model.Rule, error) {
	return get[model.Rule](ctx, c, "/api/ruleManager/detail", model.RuleVersionRef{RuleRef: model.RuleRef{RuleID: id}, Version: version})
}

// RuleVersions lists a rule's versions, newest first.
func (c *Client) RuleVersions(ctx context.Context, id model.RuleID, page model.Page) (model.List[model.Rule], error) {
	return get[model.List[model.Rule]](ctx, c, "/api/ruleManager/versions", model.RulePage{RuleRef: model.RuleRef{RuleID: id}, Page: page})
}

// Generate queues a pick.
func (c *Client) Generate(ctx context.Context, request model.Generate) (model.Package, error) {
	return post[model.Package](ctx, c, "/api/ruleManager/generate", request)
}

// Preview shows what a pick would do now. The server stops when ctx ends.
func (c *Client) Preview(ctx context.Context, request model.PreviewRequest) (model.Preview, error) {
	return post[model.Preview](ctx, c, "/api/ruleManager/preview", request)
}

// CheckRule gives a draft as it would be saved, with its defaults and words, and saves nothing.
func (c *Client) CheckRule(ctx context.Context, draft model.Rule) (model.Rule, error) {
	return post[model.Rule](ctx, c, "/api/ruleManager/check", draft)
}
