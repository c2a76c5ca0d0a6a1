package model

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/width"
)

// ExplainRequest asks what has happened to one person. Without a PackageCode, Page says how many
// packages are searched, newest first. Every search is audited once, and revealing needs an operator.
type ExplainRequest struct {
	// Value is a whole key, phone or email.
	Value       string      `query:"value"`
	PackageCode PackageCode `query:"packageCode"`
	Page
	Reveal bool `query:"reveal"`
}

// Explanation is what is known of one person, masked unless Revealed.
type Explanation struct {
	// Accounts holds who has the value in the sources today.
	Accounts []Account `json:"accounts"`
	// Packages holds those that have the person, of so many that were Searched. Next goes on with older ones.
	Packages []Holding `json:"packages"`
	Searched int       `json:"searched"`
	Next     string    `json:"next"`
	// Absences says why the package that was asked about lacks the person, or some rows of theirs.
	Absences []Absence `json:"absences"`
	// Unsubscribes holds what any of their keys, phones and emails is unsubscribed from today. It is always masked.
	Unsubscribes []Unsubscribe `json:"unsubscribes,omitempty"`
	// Routed holds the latest events that routes have sent them, or kept from them.
	Routed []RouteDelivery `json:"routed,omitempty"`
	// Notes names what could not be searched.
	Notes    []string `json:"notes"`
	Revealed bool     `json:"revealed"`
}

// Extend takes in the answer for the next page of packages.
func (e *Explanation) Extend(page Explanation) {
	e.Packages, e.Searched, e.Next = append(e.Packages, page.Packages...), e.Searched+page.Searched, page.Next
	for _, note := range page.Notes {
		if !slices.Contains(e.Notes, note) {
			e.Notes = append(e.Notes, note)
		}
	}
}

var (
	phoneMarks = strings.NewReplacer(" ", "", "-", "", "(", "", ")", "", ".", "", "'", "", `"`, "", "tel:", "")
	barePhone  = regexp.MustCompile(`^\+?\d{9,}$`)
)

// MaskPerson masks a key, phone or email as it was typed, at any width and however the phone is spaced.
func MaskPerson(value string) string {
	narrow := width.Fold.String(value)
	if bare := phoneMarks.Replace(strings.ToLower(strings.TrimSuffix(narrow, ".0"))); barePhone.MatchString(bare) {
		return KindPhone.Mask(bare)
	} else if hidden := MaskText(narrow); hidden != narrow {
		return hidden
	}
	return value
}

// FieldValue is one value of a row.
type FieldValue struct {
	Name  string    `json:"name"`
	Kind  FieldKind `json:"kind,omitempty"`
	Value string    `json:"value"`
}

// Account is one key of a source, with its phones and emails.
type Account struct {
	Source   QuotaCode    `json:"source"`
	Key      FieldValue   `json:"key"`
	Contacts []FieldValue `json:"contacts"`
}

// Holding is a package that has the person.
type Holding struct {
	PackageCode PackageCode `json:"packageCode"`
	PackageName string      `json:"packageName"`
	CreatedAt   time.Time   `json:"createdAt"`
	// Deleted is true if only its pushes are left.
	Deleted bool `json:"deleted,omitempty"`
	// Sample has the person's rows.
	Sample Sample       `json:"sample"`
	Pushes []PersonPush `json:"pushes"`
}

// PersonPush is what a push has done for one row of the person.
type PersonPush struct {
	PushID     PushID      `json:"pushId"`
	Channel    ChannelName `json:"channel"`
	PushStatus PushStatus  `json:"pushStatus"`
	Delivery
}

// AbsenceStep is the step at which somebody was left out: a DropReason, or one of those below.
type AbsenceStep string

// The steps that are in no side file.
const (
	// AbsentByCondition does not meet the rule's condition today, and AbsentThen does.
	AbsentByCondition AbsenceStep = "condition"
	AbsentThen        AbsenceStep = "changedSince"
	AbsentFromSource  AbsenceStep = "notInSource"
	AbsentFromFile    AbsenceStep = "notInFile"
	AbsentByCut       AbsenceStep = "otherPart"
	AbsentByOutcome   AbsenceStep = "otherOutcome"
	AbsentUntold      AbsenceStep = "unknown"
)

// Absence is one reason for which a package lacks the person.
type Absence struct {
	// PackageCode is the package that was asked about, or one that it came from.
	PackageCode PackageCode `json:"packageCode"`
	PackageName string      `json:"packageName"`
	Step        AbsenceStep `json:"step"`
	// Remark says all of it in words.
	Remark string `json:"remark"`
	// Key is the row that was dropped, and Matched the value for which it was.
	Key     string `json:"key,omitempty"`
	Matched string `json:"matched,omitempty"`
	// KeptKey is the row that has that value in its place, and KeptIn the package that has it.
	KeptKey string      `json:"keptKey,omitempty"`
	KeptIn  PackageCode `json:"keptIn,omitempty"`
	// Today is true if the answer rests on today's data, and not on a record of the pick.
	Today bool `json:"today"`
	// Steps counts the person's rows that are left after each part of the condition, and Values are what that looks at.
	Steps  []Step       `json:"steps,omitempty"`
	Values []FieldValue `json:"values,omitempty"`
}
