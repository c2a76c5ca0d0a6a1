package client

import (
	"context"

	"crowdpick/internal/model"
)

const strategyPath = "/api/strategy/"

// Strategies lists strategies.
func (c *Client) Strategies(ctx context.Context, filter model.StrategyFilter) (model.List[model.Strategy], error) {
	return get[model.List[model.Strategy]](ctx, c, strategyPath+"list", filter)
}

// Strategy reads one version of a strategy, or the one in force with its conflicts.
func (c *Client) Strategy(ctx context.Context, ref model.StrategyRef) (model.Strategy, error) {
	return get[model.Strategy](ctx, c, strategyPath+"detail", ref)
}

// StrategyVersions lists a strategy's versions, newest first.
func (c *Client) StrategyVersions(ctx context.Context, request model.StrategyVersions) (model.List[model.Strategy], error) {
	return get[model.List[model.Strategy]](ctx, c, strategyPath+"versions", request)
}

// AddStrategy saves a new strategy.
func (c *Client) AddStrategy(ctx context.Context, draft model.Strategy) (model.Strategy, error) {
	return post[model.Strategy](ctx, c, strategyPath+"add", draft)
}

// UpdateStrategy saves a new version. It is refused if Version is set and no longer the latest.
func (c *Client) UpdateStrategy(ctx context.Context, draft model.Strategy) (model.Strategy, error) {
	return post[model.Strategy](ctx, c, strategyPath+"update", draft)
}

// DeleteStrategy takes a strategy out of the table, and keeps its versions.
func (c *Client) DeleteStrategy(ctx context.Context, ref model.StrategyRef) (model.Strategy, error) {
	return post[model.Strategy](ctx, c, strategyPath+"delete", ref)
}

// RollbackStrategy saves an earlier version as the next one.
func (c *Client) RollbackStrategy(ctx context.Context, ref model.StrategyRef) (model.Strategy, error) {
	return post[model.Strategy](ctx, c, strategyPath+"rollback", ref)
}

// Decide asks what a failure is to lead to.
func (c *Client) Decide(ctx context.Context, request model.DecideRequest) (model.Decision, error) {
	return post[model.Decision](ctx, c, strategyPath+"decide", request)
}

// DiffStrategies sets two lines, bizTypes or channels side by side.
func (c *Client) DiffStrategies(ctx context.Context, request model.DiffRequest) (model.StrategyDiff, error) {
	return get[model.StrategyDiff](ctx, c, strategyPath+"diff", request)
}

// BatchStrategies changes many strategies in one transaction.
func (c *Client) BatchStrategies(ctx context.Context, batch model.StrategyBatch) (model.StrategyChanges, error) {
	return post[model.StrategyChanges](ctx, c, strategyPath+"batch", batch)
}

// ReplayStrategy runs a draft over past failures.
func (c *Client) ReplayStrategy(ctx context.Context, draft model.Strategy) (model.Replay, error) {
	return post[model.Replay](ctx, c, strategyPath+"replay", draft)
}
