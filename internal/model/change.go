package model

import "time"

// ChangeKind is the event name of a Change on /api/changes.
type ChangeKind string

// The kinds of change.
const (
	ChangePackage  ChangeKind = "package"
	ChangeRule     ChangeKind = "rule"
	ChangeQueue    ChangeKind = "queue"
	ChangeSchedule ChangeKind = "schedule"
	ChangePush     ChangeKind = "push"
	ChangePolicy   ChangeKind = "policy"
	ChangeStrategy ChangeKind = "strategy"
	// ChangeChannel is about a strategy's pause of a channel.
	ChangeChannel ChangeKind = "channel"
	// ChangeSetAside is about messages that could not be used.
	ChangeSetAside ChangeKind = "setAside"
	// ChangeProgress carries the progress of every running pick and push. It has no ID and is not replayed.
	ChangeProgress ChangeKind = "progress"
	// ChangeReset tells a client that changes were missed, so it must read everything again.
	ChangeReset ChangeKind = "reset"
)

// The events of rules and queues, beside EventDeleted.
const (
	EventAdded     Event = "added"
	EventUpdated   Event = "updated"
	EventPaused    Event = "paused"
	EventResumed   Event = "resumed"
	EventBlocked   Event = "blocked"
	EventUnblocked Event = "unblocked"
)

// Change is one entry of the live feed.
type Change struct {
	ID    uint64     `json:"id,omitempty"`
	Kind  ChangeKind `json:"kind"`
	At    time.Time  `json:"at"`
	Event Event      `json:"event,omitempty"`
	By    string     `json:"by,omitempty"`
	// Name is that of the package, rule or queue.
	Name        string         `json:"name,omitempty"`
	PackageCode PackageCode    `json:"packageCode,omitempty"`
	RuleID      RuleID         `json:"ruleId,omitempty"`
	ScheduleID  ScheduleID     `json:"scheduleId,omitempty"`
	StrategyID  StrategyID     `json:"strategyId,omitempty"`
	Queue       QueueName      `json:"queue,omitempty"`
	PullStatus  PullStatus     `json:"pullStatus,omitempty"`
	PushID      PushID         `json:"pushId,omitempty"`
	PushStatus  PushStatus     `json:"pushStatus,omitempty"`
	Channel     ChannelName    `json:"channel,omitempty"`
	Remark      string         `json:"remark,omitempty"`
	Progress    []Progress     `json:"progress,omitempty"`
	Pushes      []PushProgress `json:"pushes,omitempty"`
}
