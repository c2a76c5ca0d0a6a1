package client

import (
	"context"

	"crowdpick/internal/model"
)

const schedulePath = "/api/packageSchedule/"

// AddSchedule saves a new schedule.
func (c *Client) AddSchedule(ctx context.Context, spec model.ScheduleSpec) (model.Schedule, error) {
	return post[model.Schedule](ctx, c, schedulePath+"generate", spec)
}

// PreviewSchedule gives a schedule as it would be saved, with its next times, and saves nothing.
func (c *Client) PreviewSchedule(ctx context.Context, spec model.ScheduleSpec) (model.Schedule, error) {
	return post[model.Schedule](ctx, c, schedulePath+"preview", spec)
}

// UpdateSchedule replaces a schedule's spec. It is refused if Version is set and no longer the latest.
func (c *Client) UpdateSchedule(ctx context.Context, schedule model.Schedule) (model.Schedule, error) {
	return post[model.Schedule](ctx, c, schedulePath+"update", schedule)
}

// Schedules lists schedules, newest first.
func (c *Client) Schedules(ctx context.Context, filter model.ScheduleFilter) (model.List[model.Schedule], error) {
	return get[model.List[model.Schedule]](ctx, c, schedulePath+"list", filter)
}

// Schedule reads one schedule.
func (c *Client) Schedule(ctx context.Context, id model.ScheduleID) (model.Schedule, error) {
	return get[model.Schedule](ctx, c, schedulePath+"detail", model.ScheduleRef{ScheduleID: id})
}

// PauseSchedule stops a schedule's runs until it is resumed.
func (c *Client) PauseSchedule(ctx context.Context, id model.ScheduleID) (model.Schedule, error) {
	return post[model.Schedule](ctx, c, schedulePath+"pause", model.ScheduleRef{ScheduleID: id})
}

// ResumeSchedule lets a schedule run again, from its next due time.
func (c *Client) ResumeSchedule(ctx context.Context, id model.ScheduleID) (model.Schedule, error) {
	return post[model.Schedule](ctx, c, schedulePath+"resume", model.ScheduleRef{ScheduleID: id})
}

// DeleteSchedule removes a schedule, and leaves its packages.
func (c *Client) DeleteSchedule(ctx context.Context, id model.ScheduleID) (model.Schedule, error) {
	return post[model.Schedule](ctx, c, schedulePath+"delete", model.ScheduleRef{ScheduleID: id})
}

// RunSchedule queues a run now, beside those that are due.
func (c *Client) RunSchedule(ctx context.Context, id model.ScheduleID) (model.Package, error) {
	return post[model.Package](ctx, c, schedulePath+"run", model.ScheduleRef{ScheduleID: id})
}
