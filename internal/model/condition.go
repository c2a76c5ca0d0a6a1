package model

import "encoding/json"

// SetOperation says how an Element joins the people selected before it.
type SetOperation string

// The set operations.
const (
	Union SetOperation = "UNION"
	Inter SetOperation = "INTER"
	Diff  SetOperation = "DIFF"
)

// SetOperations lists every SetOperation.
var SetOperations = []SetOperation{Union, Inter, Diff}

// Operator is a comparison in a ConditionMap.
type Operator string

// The operators of a ConditionMap.
const (
	OpEqual            Operator = "Equal"
	OpNotEqual         Operator = "NotEqual"
	OpIn               Operator = "In"
	OpNotIn            Operator = "NotIn"
	OpGreaterThan      Operator = "GreaterThan"
	OpGreaterThanEqual Operator = "GreaterThanEqual"
	OpLessThan         Operator = "LessThan"
	OpLessThanEqual    Operator = "LessThanEqual"
	OpLike             Operator = "Like"
	OpNotLike          Operator = "NotLike"
	OpBetween          Operator = "Between"
	OpIsNull           Operator = "IsNull"
	OpNotNull          Operator = "NotNull"
)

// Operators lists every Operator.
var Operators = []Operator{
	OpEqual, OpNotEqual, OpIn, OpNotIn, OpGreaterThan, OpGreaterThanEqual, OpLessThan, OpLessThanEqual,
	OpBetween, OpLike, OpNotLike, OpIsNull, OpNotNull,
}

// ConditionMap gives, per operator, the value for each field. All entries must hold.
// Values stay raw JSON until the column's type is known, so no digit is lost.
type ConditionMap map[Operator]map[string]json.RawMessage

// Element is one set of people in a normal rule.
type Element struct {
	Type SetOperation `json:"type,omitempty"`
	// QuotaCode defaults to the rule's own source.
	QuotaCode    QuotaCode    `json:"quotaCode,omitempty"`
	ConditionMap ConditionMap `json:"conditionMap,omitempty"`
	// All asks for everyone in the source, which an empty ConditionMap never does.
	All bool `json:"all,omitempty"`
}

// The limits of one rule.
const (
	MaxConditionDepth = 32
	MaxConditions     = 1000
)
