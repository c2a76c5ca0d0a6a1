package query

import (
	"cmp"
	"fmt"
	"strings"

	"crowdpick/internal/model"
)

// Groups is one row a person, with totals over their rows that meet a condition.
type Groups struct {
	rows  *Table
	where Node
	// expressions gives each of the table's columns.
	expressions []string
}

// having narrows an element to the people whose totals meet a condition.
func (p *planner) having(place string, written model.ConditionMap, bound element) (element, error) {
	rows := bound.table
	if len(written) == 0 {
		return bound, model.Invalid(place, `is empty; give a condition, such as {"GreaterThanEqual":{"count(*)":3}}, or remove it`)
	}
	if newCompiler(rows).within(rows).local(bound.where) || rows.Key.Cipher != nil {
		return bound, model.Invalid(place, "the database adds up totals, and cannot see into a file or an encrypted field; move that condition to an INTER element of its own")
	}
	kind := cmp.Or(rows.Key.Kind, p.own.Key.Kind)
	person := &Column{Name: "person", Type: rows.Key.Type, Kind: rows.Key.Kind, Nullable: true}
	table := &Table{
		Source: rows.Source, Database: rows.Database, Dialect: rows.Dialect, Cluster: rows.Cluster, Zone: rows.Zone, Normalizer: rows.Normalizer,
		Columns: []*Column{person}, Key: person,
		Groups: &Groups{rows: rows, where: bound.where, expressions: []string{rows.Dialect.normal(rows.Key, kind, rows.Normalizer)}},
	}
	if _, byFile := written[model.OpFileURL]; byFile {
		return bound, model.Invalid(place, "fileurl matches a row's field and not a total; move it to an element of its own")
	}
	totals, err := p.conditionMap(place, table, written)
	if err != nil {
		return bound, err
	}
	bound.totals = &Set{Table: table, Column: person, Where: totals.node, Kind: kind}
	bound.where = allOf(bound.where, Member{rows.Key, bound.totals})
	bound.words += ", having " + totals.words
	return bound, nil
}

var totalFunctions = []string{"count", "sum", "avg", "min", "max"}

// total adds a column to a table of Groups.
func (t *Table) total(place, function, argument string) (*Column, error) {
	if function == "" {
		return nil, model.Invalid(place, "%s is not a total; write count(*), or count, sum, avg, min or max of a field, like sum(amount)", model.Quote(argument))
	}
	if err := model.OneOf(place, "total", function, totalFunctions); err != nil {
		return nil, err
	}
	expression, result, err := t.Groups.total(place, function, argument)
	if err != nil {
		return nil, err
	}
	column := &Column{Name: fmt.Sprint("total", len(t.Columns)), Type: result, Nullable: true}
	t.Columns, t.Groups.expressions = append(t.Columns, column), append(t.Groups.expressions, expression)
	return column, nil
}

func (g *Groups) total(place, function, argument string) (expression string, result model.ColumnType, err error) {
	if function == "count" && argument == "*" {
		return "COUNT(*)", model.TypeInteger, nil
	}
	word, rest, _ := strings.Cut(argument, " ")
	distinct := function == "count" && strings.EqualFold(word, "distinct") && g.rows.find(argument) == nil
	if distinct {
		argument = strings.TrimSpace(rest)
	}
	column, err := g.rows.Column(place, argument)
	if err != nil {
		return "", "", err
	}
	dialect, count := g.rows.Dialect, "COUNT("+column.quoted()+")"
	switch extreme := function == "min" || function == "max"; {
	case function == "count" && !distinct:
		return count, model.TypeInteger, nil
	case column.Cipher != nil:
		return "", "", model.Invalid(place, "%s is stored encrypted, so the database can only count it", model.Quote(argument))
	case distinct:
		return "COUNT(DISTINCT " + dialect.normal(column, column.Kind, g.rows.Normalizer) + ")", model.TypeInteger, nil
	case extreme && (column.Type.IsNumber() || column.Type.HasDay()):
		return dialect.total(strings.ToUpper(function), column), column.Type, nil
	case !column.Type.IsNumber():
		return "", "", model.Invalid(place, "%s is a %s column, which has no %s; count it instead", model.Quote(argument), column.Type, function)
	case function == "avg":
		// Each engine rounds its own AVG differently.
		return dialect.total("SUM", column) + " * 1e0 / NULLIF(" + count + ", 0)", model.TypeDouble, nil
	case column.Type == model.TypeInteger || column.Type == model.TypeDecimal:
		return dialect.total("SUM", column), model.TypeDecimal, nil
	}
	return dialect.total("SUM", column), model.TypeDouble, nil
}

func (g *Groups) sql(outer *compiler) SQL {
	columns := outer.table.Columns
	named := make([]string, len(columns))
	for i, column := range columns {
		named[i] = g.expressions[i] + " AS " + quote(column.Name)
	}
	return concat(raw("SELECT "+strings.Join(named, ", ")), outer.within(g.rows).from(g.where), raw(" GROUP BY 1"))
}

// within gives the compiler of the rows that are added up.
func (c *compiler) within(rows *Table) *compiler {
	inner := c.on(rows)
	inner.totalling = true
	return inner
}
