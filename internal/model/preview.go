package model

// PreviewRequest names a saved rule, or gives a draft, which needs no name.
type PreviewRequest struct {
	RuleID RuleID `json:"ruleId,omitempty"`
	// Version is that of the saved rule, or 0 for the latest.
	Version int   `json:"version,omitempty"`
	Rule    *Rule `json:"rule,omitempty"`
}

// Preview shows what a pick would do now.
type Preview struct {
	// Count is how many rows a pick would write.
	Count  int64  `json:"count"`
	Counts Counts `json:"counts"`
	Steps  []Step `json:"steps"`
	SQL    string `json:"sql"`
	Words  string `json:"words"`
	Sample Sample `json:"sample"`
	// Uncounted says why there are no counts, steps or rows: the rule runs on the cluster.
	Uncounted string `json:"uncounted,omitempty"`
}

// StepKind says which part of a rule a Step follows.
type StepKind string

// The kinds of step, in their order.
const (
	// StepElement is an element, a top-level condition of a user_domain rule, or an sql rule's query.
	StepElement      StepKind = "element"
	StepPreCondition StepKind = "preCondition"
	StepExclusion    StepKind = "exclusion"
	StepDedup        StepKind = "dedup"
	StepLimit        StepKind = "limit"
)

// Step is how many rows of the rule's source are left after one part of it.
type Step struct {
	Kind  StepKind `json:"kind"`
	Label string   `json:"label"`
	Count int64    `json:"count"`
}
