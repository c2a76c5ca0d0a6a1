package model

import "time"

// Overview answers "is anything wrong?".
type Overview struct {
	Health []Check `json:"health"`
	// Packages counts the packages at each pullStatus.
	Packages map[PullStatus]int64 `json:"packages"`
	// Throughput has one entry for each of the last 60 minutes, oldest first.
	Throughput []Throughput `json:"throughput"`
	// Attention holds the newest packages that failed for good.
	Attention []Package `json:"attention"`
	// Pushes counts the pushes at each pushStatus, and StuckPushes holds the newest that are held or failed for good.
	Pushes      map[PushStatus]int64 `json:"pushes"`
	StuckPushes []Push               `json:"stuckPushes"`
	// SetAside counts the messages that could not be used.
	SetAside int64 `json:"setAside"`
	// Recent holds the latest changes, newest first.
	Recent []Change `json:"recent"`
	Outlook
}

const (
	// OverdueAfter is how long past its time a run or a scheduled push may be without having begun.
	OverdueAfter = 5 * time.Minute
	// AgendaStep is the width of one step of an agenda.
	AgendaStep = 30 * time.Minute
	// AgendaSteps is how many it has, from now.
	AgendaSteps = 48
)

// Outlook is the timed work that is behind, and that which lies ahead.
type Outlook struct {
	// OverdueSchedules holds those whose due run has not begun within OverdueAfter, or whose latest could not be queued.
	OverdueSchedules []OverdueSchedule `json:"overdueSchedules"`
	// OverduePushes holds those that are still scheduled OverdueAfter past their time. One that is held is stuck instead.
	OverduePushes []Push `json:"overduePushes"`
	// Agenda has a lane for each schedule and channel with something due in the next 24 hours, the soonest first.
	Agenda []Lane `json:"agenda"`
}

// OverdueSchedule is a schedule that owes a run.
type OverdueSchedule struct {
	Schedule Schedule  `json:"schedule"`
	Due      time.Time `json:"due"`
	// WaitsFor is the unfinished package that holds the run up, and NotQueued the reason why it was given up. Both may be empty.
	WaitsFor  PackageCode `json:"waitsFor,omitempty"`
	NotQueued string      `json:"notQueued,omitempty"`
}

// Lane holds the coming runs of a schedule or, if Channel is set, the scheduled pushes to a channel.
type Lane struct {
	ScheduleID ScheduleID  `json:"scheduleId,omitempty"`
	RuleName   string      `json:"ruleName,omitempty"`
	Channel    ChannelName `json:"channel,omitempty"`
	Next       time.Time   `json:"next"`
	// Due counts what is due in each AgendaStep.
	Due [AgendaSteps]int `json:"due"`
}

// Add counts a time, and reports whether it lies within the agenda that starts now.
func (l *Lane) Add(at, now time.Time) bool {
	step := at.Sub(now) / AgendaStep
	if at.Before(now) || step >= AgendaSteps {
		return false
	}
	if l.Due[step]++; l.Next.IsZero() || at.Before(l.Next) {
		l.Next = at
	}
	return true
}

// Throughput is the work finished in one minute.
type Throughput struct {
	Minute   time.Time `json:"minute"`
	Packages int64     `json:"packages"`
	People   int64     `json:"people"`
	Failures int64     `json:"failures"`
}

// CheckState is the verdict of a Check.
type CheckState string

// The verdicts.
const (
	CheckOK      CheckState = "ok"
	CheckWarning CheckState = "warning"
	CheckFailed  CheckState = "failed"
)

// Check is the result of trying one thing that crowdpick depends on.
type Check struct {
	// Name says what was tried, such as "database crm".
	Name    string     `json:"name"`
	State   CheckState `json:"state"`
	Message string     `json:"message"`
	At      time.Time  `json:"at"`
}
