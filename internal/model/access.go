package model

import "time"

// Role is what a token may do.
type Role string

// The roles. Each of the first three may do all that the one before may.
const (
	RoleViewer   Role = "viewer"
	RoleOperator Role = "operator"
	RoleAdmin    Role = "admin"
	RoleExecutor Role = "executor"
	// RoleLookup asks for a person's audiences, which the first three may too, and nothing else.
	RoleLookup Role = "lookup"
)

// RoleSupplier is no token's. It is what handing in data needs, and operators and executors both have it.
const RoleSupplier Role = "operator or executor"

// Roles lists every Role.
var Roles = []Role{RoleViewer, RoleOperator, RoleAdmin, RoleExecutor, RoleLookup}

// Covers reports whether r may do what needs the role needed.
func (r Role) Covers(needed Role) bool {
	switch needed {
	case RoleViewer:
		return r == RoleViewer || r == RoleOperator || r == RoleAdmin
	case RoleLookup:
		return r == RoleLookup || r.Covers(RoleViewer)
	case RoleSupplier:
		return r == RoleExecutor || r.Covers(RoleOperator)
	}
	return r == needed || r == RoleAdmin
}

// Caller is the token behind a request.
type Caller struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
}

// MayReveal refuses a caller who asks to see personal data and may not.
func (c Caller) MayReveal(asks bool) error {
	if asks && !c.Role.Covers(RoleOperator) {
		return Errorf(CodeForbidden, "revealing personal data needs an operator's token, and %s is a %s", c.Name, c.Role)
	}
	return nil
}

// BySystem stands in history for what crowdpick did by itself.
const BySystem = "system"

// Session tells a client who it is and what time the server keeps.
type Session struct {
	Caller
	Now      time.Time `json:"now"`
	Timezone string    `json:"timezone"`
	Language Language  `json:"language"`
}

// AuditAction names what an AuditEntry records, such as "package.cancelled".
type AuditAction string

// The audited actions that no Change announces. The others are a ChangeKind, a dot and an Event.
const (
	AuditPersonExplained AuditAction = "person.explained"
	AuditPersonRevealed  AuditAction = "person.revealed"
	AuditDownloaded      AuditAction = "package.downloaded"
	AuditPushExported    AuditAction = "push.exported"
	AuditPushReported    AuditAction = "push.reported"
	AuditDryRunRevealed  AuditAction = "policy.revealed"
	AuditPushRevealed    AuditAction = "push.revealed"
	AuditPushTested      AuditAction = "push.tested"
	AuditRevealed        AuditAction = "package.revealed"
)

// AuditEntry records what the holder of a token did.
type AuditEntry struct {
	ID     uint64      `json:"id,omitempty"`
	At     time.Time   `json:"at"`
	By     string      `json:"by"`
	Action AuditAction `json:"action"`
	// Target is a package's or rule's code, a schedule's id, "push" and its id, a queue's name or a masked person.
	Target string `json:"target"`
	Name   string `json:"name,omitempty"`
	Remark string `json:"remark,omitempty"`
	// The ids lead to the target, and to what it belongs to.
	PackageCode PackageCode `json:"packageCode,omitempty"`
	RuleID      RuleID      `json:"ruleId,omitempty"`
	ScheduleID  ScheduleID  `json:"scheduleId,omitempty"`
	PushID      PushID      `json:"pushId,omitempty"`
}

// AuditFilter chooses audit entries. Empty fields match all.
type AuditFilter struct {
	Page
	// Search is looked for in the token's name, action, target, name, remark and package code, ignoring case.
	Search string `query:"q"`
	By     string `query:"by"`
	// Action is a whole action, or its part before or after the dot.
	Action string `query:"action"`
}
