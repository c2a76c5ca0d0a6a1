package query

import (
	"fmt"
	"slices"
	"strings"

	"crowdpick/internal/model"
)

// Output is one column of the file.
type Output struct {
	model.Column
	From *Column
}

// planFile plans what is written of the chosen rows, and in what order.
func (p *planner) planFile(plan *Plan, rule model.RuleSpec) (err error) {
	if plan.Outputs, err = p.outputs(rule.SelectFields); err != nil {
		return err
	}
	if plan.Distinct, err = p.distinct(rule.DistinctFields, plan.OutputColumns()); err != nil {
		return err
	}
	if query := p.own.Query; query == nil || !query.Ordered {
		if plan.Order, err = p.order(rule.SortFields, slices.Concat(plan.Distinct, plan.OutputColumns())); err != nil {
			return err
		}
	}
	if rule.Limit == nil {
		return nil
	}
	if plan.Limit = *rule.Limit; plan.Limit < 1 {
		return model.Invalid("limit", "%d would keep nobody; give 1 or more, or remove the key to keep everyone", plan.Limit)
	}
	if plan.Words += fmt.Sprintf("; the first %d", plan.Limit); len(rule.SortFields) > 0 {
		plan.Words += " by " + strings.Join(rule.SortFields, ", ")
	}
	return nil
}

// OutputColumns lists the column that each of the Outputs comes from.
func (p *Plan) OutputColumns() (columns []*Column) {
	for _, output := range p.Outputs {
		columns = append(columns, output.From)
	}
	return columns
}

func (p *planner) outputs(fields []string) (outputs []Output, err error) {
	if len(fields) == 0 && (p.own.Query == nil || p.own.Cluster) {
		fields = []string{p.own.Key.Name}
	} else if len(fields) == 0 {
		for _, column := range p.own.Columns {
			fields = append(fields, column.Name)
		}
	}
	for i, field := range fields {
		place, name := fmt.Sprintf("selectFields[%d]", i), field
		output := Output{Column: model.Column{Name: field}}
		if function, argument, isCall := SplitCall(field); isCall && p.own.find(field) == nil {
			output.Hash, name = model.HashName(function), argument
			if err := model.OneOf(place, "hash", output.Hash, model.HashNames); err != nil {
				return nil, err
			}
		}
		if output.From, err = p.own.Column(place, name); err != nil {
			return nil, err
		}
		if slices.Contains(fields[:i], field) {
			return nil, listedTwice("selectFields", field)
		}
		output.Kind = output.From.Kind
		outputs = append(outputs, output)
	}
	return outputs, nil
}

func listedTwice(place, name string) error {
	return model.Invalid(place, "%s is listed twice; list it once", model.Quote(name))
}

func (p *planner) distinct(names []string, outputs []*Column) (columns []*Column, err error) {
	switch {
	case len(names) == 0 && !p.own.Keyless:
		return []*Column{p.own.Key}, nil
	case len(names) == 0:
		return outputs, nil
	}
	for i, name := range names {
		column, err := p.own.Column(fmt.Sprintf("distinctFields[%d]", i), name)
		if err != nil {
			return nil, err
		}
		if slices.Contains(columns, column) {
			return nil, listedTwice("distinctFields", name)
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
		place := fmt.Sprintf("sortFields[%d]", i)
		sort, err := p.sort(place, strings.TrimSpace(field))
		if err != nil {
			return nil, err
		}
		if sort.Column.Cipher != nil {
			return nil, model.Invalid(place, "%s is stored encrypted, so it has no order; sort by another field", model.Quote(sort.Column.Name))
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
