package model

import (
	"time"
)

// PolicyName identifies a policy.
type PolicyName string

// MessageType is a kind of message, such as "ugc".
type MessageType string

// Provider is one of a policy's groups of domains, or a single domain. In a rule, none means all.
type Provider string

// TemplateName names one of a policy's templates.
type TemplateName string

// PolicySpec is what an operator writes of a policy.
type PolicySpec struct {
	Name PolicyName `json:"name"`
	// Identity is the column by which a person is the same in every push.
	Identity string        `json:"identity"`
	Remark   string        `json:"remark,omitempty"`
	Columns  PolicyColumns `json:"columns,omitzero"`
	// Timezone is that of windows, best hours and times without a zone. It defaults to the server's.
	Timezone  string                `json:"timezone,omitempty"`
	Providers map[Provider][]string `json:"providers,omitempty"`

	// IgnoreUnsubscribes is for notices that everyone must get.
	IgnoreUnsubscribes bool   `json:"ignoreUnsubscribes,omitempty"`
	QuietPeriod        Period `json:"quietPeriod,omitempty"`
	// SkipRead stops messages that arose before the last login plus an hour.
	SkipRead bool                      `json:"skipRead,omitempty"`
	Types    map[MessageType]TypeRules `json:"types,omitempty"`
	Caps     []Cap                     `json:"caps,omitempty"`
	BestHour bool                      `json:"bestHour,omitempty"`

	Templates map[TemplateName]MailTemplate `json:"templates,omitempty"`
	Contents  []ContentRule                 `json:"contents,omitempty"`
	Windows   []SendWindow                  `json:"windows,omitempty"`
	Speeds    []SpeedLimit                  `json:"speeds,omitempty"`
	Senders   []SenderRule                  `json:"senders,omitempty"`
}

// LookBack gives the longest period over which a valid policy counts messages.
func (s PolicySpec) LookBack() (longest time.Duration) {
	periods := []Period{s.QuietPeriod}
	for _, limit := range s.Caps {
		periods = append(periods, limit.Per)
	}
	for _, speed := range s.Speeds {
		periods = append(periods, speed.Per)
	}
	for _, period := range periods {
		length, _ := period.Length("")
		longest = max(longest, length)
	}
	return longest
}

// The columns that a policy reads unless it names others.
const (
	DefaultMessageTimeColumn = "message_time"
	DefaultLastLoginColumn   = "last_login"
	DefaultBestHourColumn    = "best_hour"
)

// PolicyColumns names the columns that stages read.
type PolicyColumns struct {
	// Address defaults to the identity if that is an email, and else to the first email.
	Address     string `json:"address,omitempty"`
	MessageTime string `json:"messageTime,omitempty"`
	LastLogin   string `json:"lastLogin,omitempty"`
	BestHour    string `json:"bestHour,omitempty"`
}

// TypeRules is what a policy says of one type.
type TypeRules struct {
	// Rank 0 goes first. A type without one goes last.
	Rank *int `json:"rank,omitempty"`
	// MinAway is the least time since the last login.
	MinAway Period `json:"minAway,omitempty"`
}

// Cap lets a person have at most Max messages in any Per. Type and Domain narrow both whom it stops and what it counts.
type Cap struct {
	Max    int         `json:"max"`
	Per    Period      `json:"per"`
	Type   MessageType `json:"type,omitempty"`
	Domain Provider    `json:"domain,omitempty"`
}

// MailTemplate is a mail's text, written as an SMTP channel's is. An empty one only names a template that the receiver has.
type MailTemplate struct {
	Subject string `json:"subject,omitempty"`
	Body    string `json:"body,omitempty"`
}

// ContentRule chooses the template and task of a type at a provider.
type ContentRule struct {
	Type     MessageType  `json:"type,omitempty"`
	Provider Provider     `json:"provider,omitempty"`
	Template TemplateName `json:"template"`
	Task     string       `json:"task,omitempty"`
}

// SendWindow is a time of day, from From up to but without To, at which a provider takes messages.
type SendWindow struct {
	Provider Provider `json:"provider,omitempty"`
	From     string   `json:"from"`
	To       string   `json:"to"`
	Timezone string   `json:"timezone,omitempty"`
	// Drop skips those who would have to wait for it.
	Drop bool `json:"drop,omitempty"`
}

// SpeedLimit lets at most Max messages go in any Per: to a provider or, without one, overall.
type SpeedLimit struct {
	Provider Provider `json:"provider,omitempty"`
	Max      int      `json:"max"`
	Per      Period   `json:"per"`
}

// SenderRule chooses who mail to a provider is from.
type SenderRule struct {
	Provider Provider `json:"provider,omitempty"`
	From     string   `json:"from"`
}

// The fields in which a channel gets what a policy has chosen.
const (
	TypeField     = "messageType"
	TemplateField = "messageTemplate"
	TaskField     = "messageTask"
	SenderField   = "messageSender"
)

// Policy is a saved policy.
type Policy struct {
	PolicySpec
	// Version, if it is sent with a save, must be the latest.
	Version   int       `json:"version,omitempty"`
	UpdatedAt time.Time `json:"updatedAt,omitzero"`
	UpdatedBy string    `json:"updatedBy,omitempty"`
	// Channels are those that name it, and Pace is how it sends now. Neither is stored.
	Channels []ChannelName  `json:"channels,omitempty"`
	Pace     []ProviderPace `json:"pace,omitempty"`
}

// PolicyRef names a policy in a request.
type PolicyRef struct {
	Name PolicyName `json:"name" query:"name"`
}

// ProviderPace is how a policy sends to one provider or, with none, overall.
type ProviderPace struct {
	Provider Provider `json:"provider"`
	// Max and Per are its speed limit. Without one, Max is 0 and Per a minute. Sent counts the messages of the last Per.
	Max  int    `json:"max"`
	Per  Period `json:"per"`
	Sent int    `json:"sent"`
	// Waiting counts the people whom pushes under way have yet to send.
	Waiting int64 `json:"waiting"`
	// OpensAt is set while its window is closed.
	OpensAt time.Time `json:"opensAt,omitzero"`
}
