package model

import (
	"encoding/json"
	"strings"
	"time"
)

// AudienceName identifies an audience.
type AudienceName string

// The limits of audiences.
const (
	MaxAudiences          = 1000
	MaxPayloadBytes       = 16 << 10
	MaxLiveConditionBytes = 64 << 10
	MaxAudiencePriority   = 1_000_000
	MaxLookups            = 1000
	DefaultBars           = 20
	MaxBars               = 1000
)

// ChangeAudience is about an audience.
const ChangeAudience ChangeKind = "audience"

// The events of audiences, beside EventDeleted.
const (
	EventPublished   Event = "published"
	EventSwitched    Event = "switched"
	EventNotSwitched Event = "notSwitched"
)

// AlertAudienceFailed is about a fixed audience that cannot take up its package.
const AlertAudienceFailed AlertKind = "audienceFailed"

// IDKind says what the values of a package's column are.
type IDKind string

// The kinds of id.
const (
	IDUser   IDKind = "userId"
	IDDevice IDKind = "did"
)

// IDKinds lists every IDKind.
var IDKinds = []IDKind{IDUser, IDDevice}

// Crowd says who is meant: those who meet a condition, or those whom a package names.
type Crowd struct {
	Condition   json.RawMessage `json:"condition,omitempty"`
	PackageCode PackageCode     `json:"packageCode,omitempty"`
	// Field is the package's column of ids, if not its key. Holds defaults to IDUser.
	Field string `json:"field,omitempty"`
	Holds IDKind `json:"holds,omitempty"`
}

// Live reports whether the crowd is a condition.
func (c Crowd) Live() bool { return len(c.Condition) > 0 && string(c.Condition) != "null" }

// AudienceSpec is what is chosen of an audience.
type AudienceSpec struct {
	Name AudienceName `json:"name"`
	Crowd
	// Follow makes it take up each newer package of RuleID, which defaults to the package's rule.
	Follow bool   `json:"follow,omitempty"`
	RuleID RuleID `json:"ruleId,omitempty"`
	// It is in force from StartsAt on, and no longer at EndsAt.
	StartsAt time.Time `json:"startsAt,omitzero"`
	EndsAt   time.Time `json:"endsAt,omitzero"`
	// Priority orders a lookup's answer: higher comes first.
	Priority int             `json:"priority"`
	Payload  json.RawMessage `json:"payload,omitempty"`
}

// AudienceKind says how an audience knows its people.
type AudienceKind string

// The kinds of audience.
const (
	AudienceFixed AudienceKind = "fixed"
	AudienceLive  AudienceKind = "live"
)

// AudienceState says where a time lies within an audience's dates.
type AudienceState string

// The states of an audience.
const (
	AudienceScheduled AudienceState = "scheduled"
	AudienceActive    AudienceState = "active"
	AudienceEnded     AudienceState = "ended"
)

// StateAt holds a time to the audience's dates.
func (s *AudienceSpec) StateAt(now time.Time) AudienceState {
	switch {
	case !s.StartsAt.IsZero() && now.Before(s.StartsAt):
		return AudienceScheduled
	case !s.EndsAt.IsZero() && !now.Before(s.EndsAt):
		return AudienceEnded
	}
	return AudienceActive
}

// ReadTyped sets the dates and the payload from what an operator typed. Each may be empty.
func (s *AudienceSpec) ReadTyped(starts, ends, payload string, now time.Time) (err error) {
	s.StartsAt, s.EndsAt, s.Payload = time.Time{}, time.Time{}, json.RawMessage(payload)
	if payload != "" && !json.Valid(s.Payload) {
		return Invalid("payload", `is not JSON; write it like {"creative": 7}, or a text in double quotes`)
	}
	if starts != "" {
		s.StartsAt, err = ParseWhen("startsAt", starts, now)
	}
	if ends != "" && err == nil {
		s.EndsAt, err = ParseWhen("endsAt", ends, now)
	}
	return err
}

// Publication is an Audience as it is sent. Its dates are RFC 3339, or a date or time in the server's zone.
type Publication struct {
	Audience
	StartsAt string `json:"startsAt,omitempty"`
	EndsAt   string `json:"endsAt,omitempty"`
}

// Audience is a published set of people. Publishing reads only its AudienceSpec and its Version.
type Audience struct {
	AudienceSpec
	Kind  AudienceKind  `json:"kind,omitempty"`
	State AudienceState `json:"state,omitempty"`
	// People counts a fixed audience's ids, or who meets a live one's condition now.
	People int64 `json:"people"`
	// Words says a live one's condition, with personal values masked.
	Words string `json:"words,omitempty"`
	// Blank counts the package's rows that have no id.
	Blank       int64          `json:"blank,omitempty"`
	PackageName string         `json:"packageName,omitempty"`
	RuleName    string         `json:"ruleName,omitempty"`
	SwitchedAt  time.Time      `json:"switchedAt,omitzero"`
	Fault       *AudienceFault `json:"fault,omitempty"`
	Version     int            `json:"version,omitempty"`
	UpdatedAt   time.Time      `json:"updatedAt,omitzero"`
	UpdatedBy   string         `json:"updatedBy,omitempty"`
}

// AudienceFault is why an audience does not answer as it should.
type AudienceFault struct {
	// PackageCode is the package that could not be taken up.
	PackageCode PackageCode `json:"packageCode,omitempty"`
	Remark      string      `json:"remark"`
	Since       time.Time   `json:"since,omitzero"`
}

// AudienceRef names an audience in a request.
type AudienceRef struct {
	Name AudienceName `json:"name" query:"name"`
}

// AudienceFilter narrows the list of audiences.
type AudienceFilter struct {
	Page
	// Search is looked for in the name, and in those of the package and rule, ignoring case.
	Search string `query:"q"`
	Faults bool   `query:"faults"`
}

// Membership is an audience as a lookup gives it.
type Membership struct {
	Name     AudienceName    `json:"name"`
	Kind     AudienceKind    `json:"kind"`
	Priority int             `json:"priority"`
	EndsAt   time.Time       `json:"endsAt,omitzero"`
	Payload  json.RawMessage `json:"payload,omitempty"`
}

// PersonID is a userId or a did, which JSON may also give as a whole number.
type PersonID string

// UnmarshalJSON implements json.Unmarshaler.
func (id *PersonID) UnmarshalJSON(text []byte) error {
	if strings.Trim(string(text), "-0123456789") == "" {
		*id = PersonID(text)
		return nil
	}
	return json.Unmarshal(text, (*string)(id))
}

// LookupRequest asks for the audiences of several people.
type LookupRequest struct {
	UserIDs []PersonID `json:"userIds,omitzero"`
	DIDs    []PersonID `json:"dids,omitzero"`
}

// Memberships is the answer of a lookup, the highest priority first. In a batch it repeats the id.
type Memberships struct {
	UserID    string       `json:"userId,omitempty"`
	DID       string       `json:"did,omitempty"`
	Audiences []Membership `json:"audiences"`
}

// BreakdownRequest asks how a tag is distributed in a Crowd or an audience or, with neither, among everyone.
type BreakdownRequest struct {
	Tag string `json:"tag"`
	Crowd
	Audience AudienceName `json:"audience,omitempty"`
	// Limit bounds the bars, and defaults to DefaultBars.
	Limit int `json:"limit,omitempty"`
}

// Share counts people within a crowd, and among everyone.
type Share struct {
	Count    int64 `json:"count"`
	Everyone int64 `json:"everyone"`
}

// Bar is a value of a tag, or a range of values.
type Bar struct {
	Value string `json:"value"`
	Share
}

// Breakdown is the distribution of a tag. Its own Share counts those with a profile.
type Breakdown struct {
	Tag string `json:"tag"`
	Share
	// NoProfile counts the ids of a package or fixed audience that no profile has.
	NoProfile int64 `json:"noProfile"`
	Items     []Bar `json:"items"`
	// Other counts who has a value that no bar shows, and Missing who has none.
	Other   Share `json:"other"`
	Missing Share `json:"missing"`
	// Masked is true if the values are personal, so that there are no bars.
	Masked bool `json:"masked,omitempty"`
}
