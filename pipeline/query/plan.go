package query

import (
	"cmp"
	"slices"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
)

// Env is all that a rule's meaning depends on, beside the rule.
type Env struct {
	// Table describes a source. It refuses an unknown one as the request's field at place.
	Table func(place string, source model.QuotaCode) (*Table, error)
	// Describe gives the table of a query's result.
	Describe func(*Query) (*Table, error)
	Package  func(model.PackageCode) (model.Package, error)
	Config   *config.Config
	// Profiles is true if the profiles are a source with anything in it.
	Profiles bool
	// Now is when the pick was requested, in the server's zone.
	Now        time.Time
	Normalizer dedup.Normalizer
}

// Plan is a rule that has been checked against the real tables.
type Plan struct {
	// Table is the rule's own source, whose rows are written.
	Table *Table
	// Where chooses the rows, and Order is a total order on what is written of them.
	Where Node
	Order []Sort
	// Outputs are the file's columns.
	Outputs    []Output
	Exclusions []Exclusion
	Distinct   []*Column
	// Limit is 0 if there is none.
	Limit int64
	// Steps leads up to Where, which is the last one's.
	Steps []Step
	// Rowless gives the keys of selected people who have no row in Table, some more than once.
	Rowless []Scan
	// KeyKind says how the keys of different sources are compared.
	KeyKind model.FieldKind
	// Job is set if Table is on the cluster.
	Job *Job
	// Words is the selection in plain words.
	Words string
}

// Step is a rule up to one of its parts.
type Step struct {
	Kind  model.StepKind
	Label string
	// Where is planned on demand, since only a preview needs it.
	Where func() Node
}

// Sort is one column of an order. NULLs come last either way.
type Sort struct {
	Column     *Column
	Descending bool
}

// planner holds what is needed while one rule is read.
type planner struct {
	Env
	own        *Table
	conditions int
	// removing is true while what is planned keeps people out.
	removing bool
	// keyName is the key of the sources about the same people, if own is of none.
	keyName string
	// code is that of a scala rule.
	code string
}

// NewPlan checks a rule and plans it. A fault in the rule is a *model.Error that names its place.
func NewPlan(rule model.RuleSpec, env Env) (*Plan, error) {
	own, err := env.Table("quotaCode", rule.QuotaCode)
	if err != nil {
		return nil, err
	}
	p := &planner{Env: env, own: own}
	plan := &Plan{}
	for _, part := range []func(*Plan, model.RuleSpec) error{p.planCondition, p.planPreCondition, p.planExclusions, p.planFile, p.planJob} {
		if err := part(plan, rule); err != nil {
			return nil, err
		}
	}
	plan.Table = p.own
	return plan, nil
}

func (p *planner) planCondition(plan *Plan, rule model.RuleSpec) error {
	switch form := cmp.Or(rule.ConditionType, model.ConditionNormal); form {
	case model.ConditionNormal:
		people, err := p.elements("ruleCondition", rule.RuleCondition)
		if err != nil {
			return err
		}
		plan.Where, plan.Rowless, plan.Steps = people.rowsOf(p.own), people.withoutRowIn(p.own), people.steps(p.own)
		plan.KeyKind, plan.Words = people.keyKind, people.words()
		return nil
	case model.ConditionUserDomain:
		return p.planDomain(plan, rule.RuleCondition)
	case model.ConditionSQL:
		return p.planQuery(plan, rule)
	case model.ConditionScala:
		return p.planScala(plan, rule)
	default:
		return model.OneOf("conditionType", "type", form, model.ConditionTypes)
	}
}

func (p *planner) planPreCondition(plan *Plan, rule model.RuleSpec) error {
	if len(rule.PreCondition) == 0 {
		return nil
	}
	rows, err := p.conditionMap("preCondition", p.own, rule.PreCondition)
	if err != nil {
		return err
	}
	label := "only rows where " + rows.words
	plan.Where, plan.Words = allOf(plan.Where, rows.node), plan.Words+"; "+label
	plan.Steps = append(plan.Steps, Step{model.StepPreCondition, label, func() Node { return plan.Where }})
	return nil
}

// count notes one more condition, and refuses a rule with too many.
func (p *planner) count() error {
	if p.conditions++; p.conditions > model.MaxConditions {
		return model.Invalid("ruleCondition", "has more than 1,000 conditions, which is the limit; use In for many values of one field")
	}
	return nil
}

// NeedsDedup is false if the database already guarantees that no two rows are duplicates.
func (p *Plan) NeedsDedup() bool {
	key := p.Table.Key
	return len(p.Distinct) > 0 && (!p.Table.KeyUnique || key.Kind != model.KindPlain || !slices.Contains(p.Distinct, key))
}
