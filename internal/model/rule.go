package model

import (
	"encoding/json"
	"time"
)

type (
	// RuleID numbers rules from 1.
	RuleID int64
	// RuleCode is a rule's id as text.
	RuleCode string
	// QuotaCode is the name of a source.
	QuotaCode string
)

// ConditionType says which form a rule's ruleCondition has.
type ConditionType string

// The forms of a ruleCondition.
const (
	// ConditionNormal is a list of Elements.
	ConditionNormal ConditionType = "normal"
	// ConditionUserDomain is a Domain.
	ConditionUserDomain ConditionType = "user_domain"
	// ConditionSQL is one SELECT, as a string.
	ConditionSQL ConditionType = "sql"
	// ConditionScala is Scala code whose value is a DataFrame, as a string. It runs only on the cluster.
	ConditionScala ConditionType = "scala"
)

// ConditionTypes lists every ConditionType.
var ConditionTypes = []ConditionType{ConditionNormal, ConditionUserDomain, ConditionSQL, ConditionScala}

// IsCode reports whether the condition is code, which only an admin may write.
func (t ConditionType) IsCode() bool { return t == ConditionSQL || t == ConditionScala }

// ExcludeName is the name of a standing exclusion list.
type ExcludeName string

// PushType says how often a rule is meant to run.
type PushType string

// The push types.
const (
	PushManual  PushType = "manual"
	PushDaily   PushType = "daily"
	PushWeekly  PushType = "week"
	PushMonthly PushType = "month"
)

// PushTypes lists every PushType.
var PushTypes = []PushType{PushManual, PushDaily, PushWeekly, PushMonthly}

// RuleSpec is the part of a rule that its author writes.
type RuleSpec struct {
	RuleName      string          `json:"ruleName"`
	QuotaCode     QuotaCode       `json:"quotaCode"`
	ConditionType ConditionType   `json:"conditionType"`
	RuleCondition json.RawMessage `json:"ruleCondition"`
	// PreCondition must hold for every row that is written.
	PreCondition ConditionMap  `json:"preCondition,omitempty"`
	Exclude      []ExcludeName `json:"exclude,omitempty"`
	// ExcludeCondition is a list of Elements.
	ExcludeCondition json.RawMessage `json:"excludeCondition,omitempty"`
	SelectFields     []string        `json:"selectFields,omitempty"`
	DistinctFields   []string        `json:"distinctFields,omitempty"`
	SortFields       []string        `json:"sortFields,omitempty"`
	// Limit keeps only so many rows, after dedup.
	Limit *int64 `json:"limit,omitempty"`
	// TagExcludeCondition, Tags and Cut apply to each of its packages once that is picked, in this order.
	TagExcludeCondition *TagExclusion `json:"tagExcludeCondition,omitempty"`
	Tags                []string      `json:"tags,omitempty"`
	Cut                 *Cut          `json:"cut,omitempty"`
	HasHead             *bool         `json:"hasHead,omitempty"`
	PushType            PushType      `json:"pushType,omitempty"`
	Operator            string        `json:"operator,omitempty"`
}

// WritesHeader reports whether the rule's files begin with a header, as they do by default.
func (s RuleSpec) WritesHeader() bool { return s.HasHead == nil || *s.HasHead }

// Rule is one version of a saved selection.
type Rule struct {
	RuleID   RuleID   `json:"ruleId"`
	RuleCode RuleCode `json:"ruleCode"`
	Version  int      `json:"version"`
	RuleSpec
	// IsUse is true while a package or schedule refers to the rule, which then cannot be deleted.
	IsUse bool `json:"isUse"`
	// Words is the selection in plain words, with personal values masked.
	Words     string    `json:"words"`
	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`
	UpdatedBy string    `json:"updatedBy"`
	// PackageCode is set only in the answer to an add that also generated.
	PackageCode PackageCode `json:"packageCode,omitempty"`
}

// AddRule asks for a new rule and, with a PackageName, its first package.
// What the server fills in on a Rule is ignored, so a rule's detail can be added as a copy.
type AddRule struct {
	Rule
	PackageName string    `json:"packageName,omitempty"`
	Priority    *Priority `json:"priority,omitempty"`
}

// RuleRef names a rule in a request.
type RuleRef struct {
	RuleID RuleID `json:"ruleId" query:"ruleId"`
}

// RuleVersionRef names one version of a rule, or the latest if Version is 0.
type RuleVersionRef struct {
	RuleRef
	Version int `query:"version"`
}

// RulePage asks for a page of one rule's versions.
type RulePage struct {
	RuleRef
	Page
}

// RuleFilter narrows a list of rules. Empty fields match every rule.
type RuleFilter struct {
	Page
	Sort Sort `query:"sort"`
	// Search is looked for in the name, code, source and operator, ignoring case.
	Search    string    `query:"q"`
	QuotaCode QuotaCode `query:"quotaCode"`
	Operator  string    `query:"operator"`
}
