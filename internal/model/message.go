package model

import (
	"encoding/json"
	"time"
)

// The limits of pending messages.
const (
	MaxMessagesAtOnce = 10_000
	MaxMessageData    = 16 << 10
	// MaxMessageName bounds a user's id, a type and a message's id, in bytes.
	MaxMessageName = 200
)

// Message is a notification that waits for an hourly run.
type Message struct {
	// ID, if set, makes a repeat harmless.
	ID     string          `json:"id,omitempty"`
	UserID string          `json:"userId"`
	Type   MessageType     `json:"type"`
	TS     time.Time       `json:"ts,omitzero"`
	Data   json.RawMessage `json:"data,omitempty"`
}

// MessagesAdded says what became of some messages. The counts add up to Read.
type MessagesAdded struct {
	Read int64 `json:"read"`
	Kept int64 `json:"kept"`
	// Repeated had an id that was seen before.
	Repeated int64 `json:"repeated"`
	// Outdated had expired, or were older than the one that they would replace.
	Outdated int64 `json:"outdated"`
	SetAside int64 `json:"setAside"`
	// Problems has an entry for each that a request had set aside.
	Problems []MessageProblem `json:"problems,omitempty"`
}

// Add counts more in.
func (a *MessagesAdded) Add(more MessagesAdded) {
	a.Read, a.Kept, a.Repeated = a.Read+more.Read, a.Kept+more.Kept, a.Repeated+more.Repeated
	a.Outdated, a.SetAside = a.Outdated+more.Outdated, a.SetAside+more.SetAside
}

// MessageBatch is several messages in one request. Each is judged by itself.
type MessageBatch struct {
	Messages []json.RawMessage `json:"messages"`
}

// MessageProblem is why the message at an index, from 0, was set aside.
type MessageProblem struct {
	Index   int    `json:"index"`
	Problem string `json:"problem"`
}

// MessageState says whether a run would send a pending message.
type MessageState string

// The states of a pending message.
const (
	MessageWaiting MessageState = "waiting"
	// MessageUnconfirmed is left to a push that may have delivered it, or may yet.
	MessageUnconfirmed MessageState = "unconfirmed"
	// MessageRejected is sent again only to another address.
	MessageRejected MessageState = "rejected"
	// MessageExpired goes with the next run.
	MessageExpired MessageState = "expired"
)

// PendingMessage is all that waits for one person under one type.
type PendingMessage struct {
	UserID string       `json:"userId"`
	Type   MessageType  `json:"type"`
	State  MessageState `json:"state"`
	// Count is how many have added up. TS, ExpiresAt and Data are the latest's.
	Count     int       `json:"count"`
	TS        time.Time `json:"ts"`
	ExpiresAt time.Time `json:"expiresAt"`
	// Data is JSON as text, since masking may break it.
	Data string `json:"data"`
	// Version is higher for whatever arrived later.
	Version uint64 `json:"version"`
	// PushID is the push that an unconfirmed one is left to.
	PushID    PushID    `json:"pushId,omitempty"`
	LastLogin time.Time `json:"lastLogin,omitzero"`
	BestHour  *int      `json:"bestHour,omitempty"`
}

// MessageFilter narrows the list of pending messages. Revealing needs an operator and is audited.
type MessageFilter struct {
	Page
	UserID string      `query:"userId"`
	Type   MessageType `query:"type"`
	Reveal bool        `query:"reveal"`
}

// DiscardMessages removes a person's pending messages, or everybody's from before a time.
type DiscardMessages struct {
	UserID string `json:"userId,omitempty"`
	// Type narrows it to one of the person's types.
	Type MessageType `json:"type,omitempty"`
	// Before also refuses older messages that arrive later.
	Before time.Time `json:"before,omitzero"`
}
