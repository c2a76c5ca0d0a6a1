package model

import (
	"encoding/json"
	"slices"
)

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
	OpFileURL          Operator = "fileurl"
)

// Operators lists every Operator.
var Operators = []Operator{
	OpEqual, OpNotEqual, OpIn, OpNotIn, OpGreaterThan, OpGreaterThanEqual, OpLessThan, OpLessThanEqual,
	OpBetween, OpLike, OpNotLike, OpIsNull, OpNotNull, OpFileURL,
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
	// Having is a condition on totals over each person's matching rows, such as "count(*)".
	Having ConditionMap `json:"having,omitempty"`
	// PackageCode makes the element the people of an earlier package: by key or, with Field, by that column.
	PackageCode PackageCode `json:"packageCode,omitempty"`
	Field       string      `json:"field,omitempty"`
}

// Logic says how the conditions of a Domain combine.
type Logic string

// The logics.
const (
	LogicAnd Logic = "and"
	LogicOr  Logic = "or"
)

// DomainOperator is a comparison in a Domain.
type DomainOperator string

// The operators that only a Domain has.
const (
	OpContainsArray DomainOperator = "containsArray"
	OpContainsAll   DomainOperator = "containsAll"
	OpContainsNone  DomainOperator = "containsNone"
)

// DomainOperators lists every DomainOperator.
var DomainOperators = []DomainOperator{
	"eq", "neq", "isIn", "notIn", "gt", "geq", "lt", "leq", "between", "like", "notLike", "isNull", "notNull", "fileurl",
	OpContainsArray, OpContainsAll, OpContainsNone,
}

// Plain gives the Operator that means the same, if there is one. Both lists have the same order.
func (o DomainOperator) Plain() (Operator, bool) {
	if at := slices.Index(DomainOperators, o); at >= 0 && at < len(Operators) {
		return Operators[at], true
	}
	return "", false
}

// Domain is the condition of a user_domain rule: a group, with Logic and Conditions, or a leaf.
type Domain struct {
	Logic      Logic    `json:"logic,omitempty"`
	Conditions []Domain `json:"conditions,omitempty"`

	Field    string          `json:"field,omitempty"`
	Operator DomainOperator  `json:"operator,omitempty"`
	Value    json.RawMessage `json:"value,omitempty"`
}

// The limits of one rule.
const (
	MaxConditionDepth = 32
	MaxConditions     = 1000
)
