package model

import (
	"slices"
	"strings"
	"time"
)

// SenderName is the name of a [senders.NAME] section.
type SenderName string

// Check refuses a name that a Recipient could not be written with.
func (n SenderName) Check(field string) error {
	if strings.ContainsAny(string(n), ":, ") {
		return Invalid(field, "%s holds a colon, comma or space; choose a name without", Quote(n))
	}
	_, err := CleanName(field, string(n))
	return err
}

// SenderKind is a way in which alerts leave.
type SenderKind string

// The kinds of sender.
const (
	SenderSMTP     SenderKind = "smtp"
	SenderSMS      SenderKind = "sms"
	SenderWebhook  SenderKind = "webhook"
	SenderDingTalk SenderKind = "dingtalk"
	SenderWeCom    SenderKind = "wecom"
	SenderFeishu   SenderKind = "feishu"
	SenderSlack    SenderKind = "slack"
)

// SenderKinds lists every SenderKind.
var SenderKinds = []SenderKind{SenderSMTP, SenderSMS, SenderWebhook, SenderDingTalk, SenderWeCom, SenderFeishu, SenderSlack}

// Sender is what may be shown of a [senders.NAME] section.
type Sender struct {
	Sender SenderName `json:"sender"`
	Kind   SenderKind `json:"kind"`
}

// Recipient is one place that a line's alerts go to. To is an email for smtp, a phone for sms, and otherwise empty.
type Recipient struct {
	Sender SenderName `json:"sender"`
	To     string     `json:"to,omitempty"`
}

// ParseRecipient reads "SENDER" or "SENDER:ADDRESS".
func ParseRecipient(text string) Recipient {
	sender, to, _ := strings.Cut(text, ":")
	return Recipient{SenderName(strings.TrimSpace(sender)), strings.TrimSpace(to)}
}

// ParseRecipients reads a list with commas between. It is never nil.
func ParseRecipients(text string) []Recipient {
	recipients := []Recipient{}
	for part := range strings.FieldsFuncSeq(text, func(letter rune) bool { return letter == ',' || letter == '，' }) {
		if strings.TrimSpace(part) != "" {
			recipients = append(recipients, ParseRecipient(part))
		}
	}
	return recipients
}

func (r Recipient) String() string { return strings.TrimSuffix(string(r.Sender)+":"+r.To, ":") }

// Masked hides the address.
func (r Recipient) Masked() Recipient {
	kind := KindPhone
	if strings.Contains(r.To, "@") {
		kind = KindEmail
	}
	return Recipient{r.Sender, kind.Mask(r.To)}
}

// The defaults and bounds of a line's settings.
const (
	DefaultAlertInterval = "1h"
	DefaultDailyAlerts   = 10
	MaxAlertInterval     = 7 * 24 * time.Hour
	MaxDailyAlerts       = 1000
	MaxRecipients        = 50
)

// AlertSettings says where a line's alerts go, and how often each group may send one.
type AlertSettings struct {
	Enabled    bool        `json:"enabled"`
	Recipients []Recipient `json:"recipients"`
	// MinInterval is a length of time, such as "10m".
	MinInterval string `json:"minInterval"`
	DailyLimit  int    `json:"dailyLimit"`
}

// SetAlerts changes a line's settings. What it leaves out stays as it is, or takes its default.
type SetAlerts struct {
	Line        Line        `json:"line"`
	Enabled     *bool       `json:"enabled,omitempty"`
	Recipients  []Recipient `json:"recipients,omitzero"`
	MinInterval string      `json:"minInterval,omitempty"`
	DailyLimit  *int        `json:"dailyLimit,omitempty"`
}

// LineRef names a line.
type LineRef struct {
	Line Line `json:"line"`
}

// AlertLine is a line with its settings, and what has become of the alerts raised on it.
type AlertLine struct {
	Line Line `json:"line"`
	// Settings is null if the line has none, and then nobody is told of anything.
	Settings *AlertSettings `json:"settings"`
	// Raised went to the outbox, Suppressed were over the interval or the limit, and Untold came while alerts were off or not set.
	Raised     int64     `json:"raised"`
	Suppressed int64     `json:"suppressed"`
	Untold     int64     `json:"untold"`
	LastAt     time.Time `json:"lastAt,omitzero"`
}

// State is "on", "off" or "no settings".
func (l AlertLine) State() string {
	switch {
	case l.Settings == nil:
		return "no settings"
	case l.Settings.Enabled:
		return "on"
	}
	return "off"
}

// AlertKind says what an alert is about.
type AlertKind string

// The kinds of alert.
const (
	AlertUnknownReason   AlertKind = "unknownReason"
	AlertPickFailed      AlertKind = "pickFailed"
	AlertPushFailed      AlertKind = "pushFailed"
	AlertPushHeld        AlertKind = "pushHeld"
	AlertScheduleOverdue AlertKind = "scheduleOverdue"
	AlertTest            AlertKind = "test"
)

// Notice is what an alert says. It must hold no personal data.
type Notice struct {
	Line Line      `json:"line"`
	Kind AlertKind `json:"kind"`
	// Group is the same for those of a kind that share one interval and one daily limit.
	Group string `json:"group"`
	Title string `json:"title"`
	Text  string `json:"text"`
}

// AlertID numbers alerts from 1.
type AlertID int64

// Alert is a Notice on its way to a line's recipients.
type Alert struct {
	AlertID AlertID   `json:"alertId"`
	At      time.Time `json:"at"`
	Notice
	// Suppressed is how many of its group were not sent since the alert before.
	Suppressed int64       `json:"suppressed"`
	Sends      []AlertSend `json:"sends"`
}

// SendState is how far an alert has come to one recipient.
type SendState string

// The states of a send.
const (
	SendWaiting SendState = "waiting"
	SendDone    SendState = "sent"
	SendFailed  SendState = "failed"
)

// AlertSend is an alert's way to one recipient.
type AlertSend struct {
	Recipient
	State    SendState `json:"state"`
	Attempts int       `json:"attempts"`
	// NextAt is set while it waits, and Error is that of the latest attempt.
	NextAt time.Time `json:"nextAt,omitzero"`
	Error  string    `json:"error,omitempty"`
}

// State is the worst of the sends' states.
func (a Alert) State() SendState {
	state := SendDone
	for _, send := range a.Sends {
		if send.State != SendDone && state != SendFailed {
			state = send.State
		}
	}
	return state
}

// Faulty reports whether the latest attempt to any recipient failed.
func (a Alert) Faulty() bool {
	return slices.ContainsFunc(a.Sends, func(send AlertSend) bool { return send.Error != "" })
}

// AlertFilter narrows the list of alerts.
type AlertFilter struct {
	Page
	Line   Line   `query:"line"`
	Search string `query:"q"`
	Faults bool   `query:"faults"`
}

// The changes and events of alerts and unknown reasons.
const (
	ChangeAlert   ChangeKind = "alert"
	ChangeUnknown ChangeKind = "unknown"

	EventRaised Event = "raised"
	EventSent   Event = "sent"
	EventTested Event = "tested"
)
