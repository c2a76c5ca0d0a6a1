package query

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"crowdpick/internal/model"
)

// planScala plans a scala rule as an sql rule on the value of its code.
func (p *planner) planScala(plan *Plan, rule model.RuleSpec) error {
	switch {
	case !p.own.Cluster:
		return model.Invalid("conditionType", "a scala rule runs on Spark, and %s is picked here; choose a source with a flow, or write an sql rule", p.own.Source)
	case p.own.Dialect != (Spark{}):
		return model.Invalid("conditionType", "a scala rule runs on Spark, and SQLite stands in for that in the flow of %s; write an sql rule", p.own.Source)
	case json.Unmarshal(rule.RuleCondition, &p.code) != nil || strings.TrimSpace(p.code) == "":
		return refuseQuery(`must be Scala whose value is a DataFrame, as text in quotes, like "spark.table(\"dw.events\")"`)
	case len(p.code) > maxQueryBytes:
		return refuseQuery("is over the limit of %d MiB for code; shorten it", maxQueryBytes>>20)
	}
	const text = "SELECT * FROM " + model.CodeView
	p.own = p.assume(&Query{Source: p.own, Text: text, shown: text}, rule, nil)
	plan.fromCode("the code", model.MaskCode(p.code, p.Config.FieldKind))
	return nil
}

func (p *Plan) fromCode(label, shown string) {
	p.Where, p.Words = Const(true), "the rows of "+model.Shorten(strings.Join(strings.Fields(shown), " "), 300)
	p.Steps = []Step{{model.StepElement, label, func() Node { return Const(true) }}}
}

// plainlySelected lists the source's columns that a query's outer tokens select by name or by a star.
func plainlySelected(source *Table, outer []string) (names []string) {
	from := slices.Index(outer, "FROM")
	if from < 0 {
		return nil
	}
	is := func(token, name string) bool { return strings.EqualFold(strings.Trim(token, "`"), name) }
	star := strings.EqualFold(strings.Join(outer[:from], " "), "SELECT *") &&
		slices.ContainsFunc(outer[from:min(from+4, len(outer))], func(token string) bool { return is(token, source.Name[strings.LastIndexByte(source.Name, '.')+1:]) })
	for _, column := range source.Columns {
		selected := star
		for i, token := range outer[:from] {
			selected = selected || is(token, column.Name) && (outer[i+1] == "," || i+1 == from) && slices.Contains([]string{"SELECT", "DISTINCT", ",", ".", "AS"}, outer[i-1])
		}
		if selected {
			names = append(names, column.Name)
		}
	}
	return names
}

// assume gives a query's result the columns that the rule names and those that are known to be
// selected, since nobody can look into the cluster. Those that the source has are taken to be of its types.
func (p *planner) assume(query *Query, rule model.RuleSpec, selected []string) *Table {
	source := p.own
	names := slices.Concat(rule.SelectFields, rule.DistinctFields)
	if len(rule.SelectFields) == 0 {
		names = append(names, source.Key.Name)
	}
	for _, field := range rule.SortFields {
		if words := strings.Fields(field); len(words) > 1 && source.find(field) == nil {
			field = strings.Join(words[:len(words)-1], " ")
		}
		names = append(names, strings.TrimSpace(field))
	}
	for _, operator := range slices.Sorted(maps.Keys(rule.PreCondition)) {
		names = append(names, slices.Sorted(maps.Keys(rule.PreCondition[operator]))...)
	}
	var columns []*Column
	for _, name := range append(names, selected...) {
		if source.find(name) == nil {
			_, name, _ = SplitCall(name)
		}
		column := &Column{Name: name, Type: model.TypeText}
		if known := source.find(name); known != nil {
			column = new(*known)
		}
		if !slices.ContainsFunc(columns, func(earlier *Column) bool { return earlier.Name == name }) {
			columns = append(columns, column)
		}
	}
	return query.Table(columns, p.Config)
}
