package model

import "time"

// ScheduleID identifies a schedule.
type ScheduleID string

// EventRan is a schedule's queueing of a package. A run that must wait is EventBlocked, and one that cannot be queued EventFailed.
const EventRan Event = "ran"

// CheckSchedulable refuses a rule that is not meant to run at set times.
func (s RuleSpec) CheckSchedulable() error {
	if s.PushType == PushDaily || s.PushType == PushWeekly || s.PushType == PushMonthly {
		return nil
	}
	return Invalid("ruleId", "rule %s has the pushType manual; change that to daily, week or month to schedule it", Quote(s.RuleName))
}

// ScheduleSpec is the part of a schedule that its author writes. The rule's pushType says which of
// Weekday and DayOfMonth it needs beside Time. Cron stands in for all three.
type ScheduleSpec struct {
	RuleID RuleID `json:"ruleId"`
	// Time is the time of day, as "09:30".
	Time string `json:"time,omitempty"`
	// Weekday is 1 for Monday to 7 for Sunday.
	Weekday int `json:"weekday,omitempty"`
	// DayOfMonth means the last day in a month that is shorter.
	DayOfMonth int    `json:"dayOfMonth,omitempty"`
	Cron       string `json:"cron,omitempty"`
	// Timezone defaults to the server's.
	Timezone string `json:"timezone,omitempty"`
	// FirstDate and LastDate, as "2026-12-31", are both included.
	FirstDate string `json:"firstDate,omitempty"`
	LastDate  string `json:"lastDate,omitempty"`
	// NamePattern names each package: {rule}, {date} and {time} stand for the rule's name and the due time.
	NamePattern string `json:"namePattern,omitempty"`
	// Pushes follow each run.
	Pushes []FollowingPush `json:"pushes,omitempty"`
	Queueing
}

// Schedule generates packages from a rule at set times.
type Schedule struct {
	ScheduleID ScheduleID `json:"scheduleId"`
	// Version guards an update against another made meanwhile.
	Version int `json:"version"`
	ScheduleSpec
	RuleName string `json:"ruleName"`
	// Words says when it runs, in plain words.
	Words  string `json:"words"`
	Paused bool   `json:"paused"`
	// Hold says why crowdpick has paused it by itself. Resuming lifts that.
	Hold string `json:"hold,omitempty"`
	// NextRuns holds the next five due times, and none while it is paused or once it has ended.
	NextRuns []time.Time `json:"nextRuns"`
	// Waiting says why a run that is due has not begun.
	Waiting string `json:"waiting,omitempty"`
	// Runs holds the latest runs, newest first.
	Runs      []ScheduleRun `json:"runs"`
	CreatedAt time.Time     `json:"createdAt"`
	UpdatedAt time.Time     `json:"updatedAt"`
	// UpdatedBy saved this version.
	UpdatedBy string `json:"updatedBy"`
}

// Faulty reports whether the last run failed, a run that is due waits, or it is held.
func (s Schedule) Faulty() bool {
	return s.Waiting != "" || s.Hold != "" || len(s.Runs) > 0 && s.Runs[0].Failed
}

// ScheduleRun is one due time of a schedule, with the state of its package now.
type ScheduleRun struct {
	Due          time.Time   `json:"due"`
	StartedAt    time.Time   `json:"startedAt"`
	PackageCode  PackageCode `json:"packageCode,omitempty"`
	PackageName  string      `json:"packageName,omitempty"`
	PullStatus   PullStatus  `json:"pullStatus,omitempty"`
	PeopleNumber int64       `json:"peopleNumber"`
	// Failed is true if no package could be queued, or the package is Faulty.
	Failed bool `json:"failed,omitempty"`
	// Remark says what was unusual: made up after downtime, run by hand, or why there is no package.
	Remark string `json:"remark,omitempty"`
}

// ScheduleRef names a schedule in a request.
type ScheduleRef struct {
	ScheduleID ScheduleID `json:"scheduleId" query:"scheduleId"`
}

// ScheduleFilter narrows a list of schedules.
type ScheduleFilter struct {
	Page
	Sort     Sort   `query:"sort"`
	Search   string `query:"q"`
	RuleID   RuleID `query:"ruleId"`
	Operator string `query:"operator"`
	// Faults keeps those whose last run failed or whose due run waits.
	Faults bool `query:"faults"`
}
