package model

import (
	"slices"
	"strings"
	"time"

	"golang.org/x/text/width"
)

// ChangeUnsubscribe is about an unsubscribe, or an uploaded list of them.
const ChangeUnsubscribe ChangeKind = "unsubscribe"

// The audited reads of unsubscribes.
const (
	AuditUnsubscribeLookedUp AuditAction = "unsubscribe.lookedUp"
	AuditUnsubscribeRevealed AuditAction = "unsubscribe.revealed"
)

// UnsubscribeURLField is the name under which templates and a channel's fields get a person's link.
const UnsubscribeURLField = "unsubscribeUrl"

// MaxUnsubscribeListBytes bounds an uploaded list, all of which is held in memory.
const MaxUnsubscribeListBytes = 256 << 20

// ByLink stands in the audit log for a person who has followed their link.
const ByLink = "link"

// UnsubscribeRequest names a person by a key, phone or email. Without a Type it is about all messages.
type UnsubscribeRequest struct {
	Value string      `json:"value" query:"value"`
	Type  MessageType `json:"type,omitempty" query:"type"`
}

// UnsubscribeOrigin says where an unsubscribe is kept.
type UnsubscribeOrigin string

// The origins.
const (
	ViaRequest UnsubscribeOrigin = "request"
	ViaLink    UnsubscribeOrigin = "link"
	ViaList    UnsubscribeOrigin = "list"
	ViaTable   UnsubscribeOrigin = "table"
)

// Unsubscribe is one person's wish to get no more messages of a Type or, without one, none at all.
type Unsubscribe struct {
	// ID, At and By are those of a request or link.
	ID     uint64            `json:"id,omitempty"`
	Value  string            `json:"value"`
	Type   MessageType       `json:"type,omitempty"`
	Origin UnsubscribeOrigin `json:"origin"`
	// Name is that of the list or table.
	Name string    `json:"name,omitempty"`
	At   time.Time `json:"at,omitzero"`
	By   string    `json:"by,omitempty"`
}

// Masked gives u without what would reach the person.
func (u Unsubscribe) Masked() Unsubscribe {
	u.Value = MaskPerson(u.Value)
	return u
}

// Scope words what the person is unsubscribed from.
func (u Unsubscribe) Scope() string {
	if u.Type == "" {
		return "all messages"
	}
	return string(u.Type)
}

// Where words the origin, as in "the list complaints".
func (u Unsubscribe) Where() string {
	if u.Name == "" {
		return "a " + string(u.Origin)
	}
	return "the " + string(u.Origin) + " " + u.Name
}

// UnsubscribedFrom gives a type as unsubscribes compare it, and "" for a way of saying all of them.
func UnsubscribedFrom(written MessageType) MessageType {
	if kind := strings.ToLower(strings.Trim(strings.TrimSpace(width.Fold.String(string(written))), ".")); kind != "all" && kind != "*" {
		return MessageType(kind)
	}
	return ""
}

// Folded spells a type as pending messages and policies compare it.
func (t MessageType) Folded() MessageType {
	return MessageType(strings.ToLower(strings.TrimSpace(string(t))))
}

// Listed gives the types in a text that may name several, such as "promo, news".
func (t MessageType) Listed() (kinds []MessageType) {
	for part := range strings.FieldsFuncSeq(string(t), func(letter rune) bool { return strings.ContainsRune(",;|，；、", letter) }) {
		if part = strings.TrimSpace(part); part != "" {
			kinds = append(kinds, MessageType(part))
		}
	}
	return kinds
}

// UnsubscribeFilter asks for a page of the unsubscribes that came one by one.
type UnsubscribeFilter struct {
	Page
	Type   MessageType `query:"type"`
	Reveal bool        `query:"reveal"`
}

// UnsubscribeLookup asks about one key, phone or email.
type UnsubscribeLookup struct {
	Value string `query:"value"`
}

// Standing is every unsubscribe that holds for a value.
type Standing struct {
	Value        string        `json:"value"`
	Unsubscribes []Unsubscribe `json:"unsubscribes"`
}

// UnsubscribeUpload says how a list is to be read.
type UnsubscribeUpload struct {
	Name string `query:"name"`
	// Type is for the rows that name none.
	Type MessageType `query:"type"`
	// Columns names those that hold keys, phones or emails, with commas between.
	Columns  string `query:"columns"`
	HasHead  *bool  `query:"hasHead"`
	Encoding string `query:"encoding"`
	Sheet    string `query:"sheet"`
}

// UnsubscribeSource is an uploaded list or a configured table.
type UnsubscribeSource struct {
	Origin  UnsubscribeOrigin `json:"origin"`
	Name    string            `json:"name"`
	Values  int64             `json:"values"`
	Columns []string          `json:"columns,omitempty"`
	// Types are the first few that its values are unsubscribed from. An empty one is all messages.
	Types []MessageType `json:"types,omitempty"`
	// At is when a list was uploaded, or a table last read.
	At time.Time `json:"at,omitzero"`
	By string    `json:"by,omitempty"`
	// Unclear counts a table's rows that may not stop whom they are meant to.
	Unclear int64 `json:"unclear,omitempty"`
	// Problem says why a table cannot be read, or what is wrong with the first of those rows.
	Problem string `json:"problem,omitempty"`
}

// Count notes one more value.
func (s *UnsubscribeSource) Count(kind MessageType) {
	const namedTypes = 20
	if s.Values++; len(s.Types) < namedTypes && !slices.Contains(s.Types, kind) {
		s.Types = append(s.Types, kind)
	}
}

// UnsubscribeListRef names an uploaded list.
type UnsubscribeListRef struct {
	Name string `json:"name"`
}
