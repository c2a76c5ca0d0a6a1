package query

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
)

// Env is all that a rule's meaning depends on, beside the rule.
type Env struct {
	// Table describes a source. It refuses an unknown one as the request's field at place.
	Table func(place string, source model.QuotaCode) (*Table, error)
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
	Outputs  []*Column
	Distinct []*Column
	// Rowless gives the keys of selected people who have no row in Table, some more than once.
	Rowless []Scan
	// KeyKind says how the keys of different sources are compared.
	KeyKind model.FieldKind
	// Words is the selection in plain words.
	Words string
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
}

// NewPlan checks a rule and plans it. A fault in the rule is a *model.Error that names its place.
func NewPlan(rule model.RuleSpec, env Env) (*Plan, error) {
	own, err := env.Table("quotaCode", rule.QuotaCode)
	if err != nil {
		return nil, err
	}
	p := &planner{Env: env, own: own}
	plan := &Plan{Table: own}
	if err := p.planCondition(plan, rule); err != nil {
		return nil, err
	}
	if plan.Outputs, err = p.columns("selectFields", rule.SelectFields); err != nil {
		return nil, err
	}
	if plan.Distinct, err = p.columns("distinctFields", rule.DistinctFields); err != nil {
		return nil, err
	}
	if plan.Order, err = p.order(rule.SortFields, slices.Concat(plan.Distinct, plan.Outputs)); err != nil {
		return nil, err
	}
	return plan, nil
}

func (p *planner) planCondition(plan *Plan, rule model.RuleSpec) error {
	form := cmp.Or(rule.ConditionType, model.ConditionNormal)
	if err := model.OneOf("conditionType", "type", form, []model.ConditionType{model.ConditionNormal}); err != nil {
		return err
	}
	people, err := p.elements("ruleCondition", rule.RuleCondition)
	if err != nil {
		return err
	}
	plan.Where, plan.Rowless = people.rowsOf(p.own), people.withoutRowIn(p.own)
	plan.KeyKind, plan.Words = people.keyKind, people.words()
	return nil
}

// columns finds the columns of a list of fields, which defaults to the key.
func (p *planner) columns(place string, names []string) ([]*Column, error) {
	if len(names) == 0 {
		return []*Column{p.own.Key}, nil
	}
	var columns []*Column
	for i, name := range names {
		column, err := p.own.Column(fmt.Sprintf("%s[%d]", place, i), name)
		if err != nil {
			return nil, err
		}
		if slices.Contains(columns, column) {
			return nil, model.Invalid(place, "%s is listed twice; list it once", model.Quote(name))
		}
		columns = append(columns, column)
	}
	return columns, nil
}

// order reads sortFields and breaks their ties, so that the same data gives the same file.
func (p *planner) order(fields []string, used []*Column) ([]Sort, error) {
	var order []Sort
	add := func(sort Sort) {
		if !slices.ContainsFunc(order, func(earlier Sort) bool { return earlier.Column == sort.Column }) {
			order = append(order, sort)
		}
	}
	for i, field := range fields {
		sort, err := p.sort(fmt.Sprintf("sortFields[%d]", i), strings.TrimSpace(field))
		if err != nil {
			return nil, err
		}
		add(sort)
	}
	add(Sort{Column: p.own.Key})
	if p.own.KeyUnique && !p.own.Key.Nullable {
		return order, nil
	}
	if len(p.own.PrimaryKey) > 0 {
		used = p.own.PrimaryKey
	}
	for _, column := range used {
		add(Sort{Column: column})
	}
	return order, nil
}

func (p *planner) sort(place, field string) (Sort, error) {
	column, err := p.own.Column(place, field)
	space := strings.LastIndexByte(field, ' ')
	if err == nil || space < 0 {
		return Sort{Column: column}, err
	}
	if column, err = p.own.Column(place, strings.TrimSpace(field[:space])); err != nil {
		return Sort{}, err
	}
	direction := strings.ToLower(field[space+1:])
	return Sort{Column: column, Descending: direction == "desc"}, model.OneOf(place, "direction", direction, []string{"asc", "desc"})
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
	return !p.Table.KeyUnique || key.Kind != model.KindPlain || !slices.Contains(p.Distinct, key)
}
