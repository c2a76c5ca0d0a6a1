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
	// SetAside counts the result messages that could not be used.
	SetAside int64 `json:"setAside"`
	// Recent holds the latest changes, newest first.
	Recent []Change `json:"recent"`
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
