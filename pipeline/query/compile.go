package query

import (
	"fmt"
	"strings"
)

func (c *compiler) from(where Node) SQL {
	from := raw(" FROM " + QuoteTable(c.table.Name))
	if query := c.table.Query; query != nil {
		from = concat(raw(" FROM "), query.SQL())
		if query.Ordered && c.table.Cluster {
			from = concat(raw(" FROM (SELECT *, "+c.cluster().rowNumber()+" AS "+rowNumberColumn), from, raw(") AS numbered"))
		}
	} else if list := c.table.List; list != nil {
		view := c.view(&Set{Table: c.table, Column: c.table.Key, Where: Const(true), Kind: list.Kind})
		from = raw(" FROM (SELECT `value` AS " + quote(list.Field) + " FROM " + view + ") AS listed")
	} else if groups := c.table.Groups; groups != nil {
		from = concat(raw(" FROM ("), groups.sql(c), raw(") AS totals"))
	}
	if isConst(where, true) {
		return from
	}
	return concat(from, raw(" WHERE "), c.condition(where))
}

func (c *compiler) orderBy(order []Sort) SQL {
	var terms []string
	for _, sort := range order {
		if sort.Column.Nullable {
			terms = append(terms, c.dialect.isNull(sort.Column))
		}
		term := c.dialect.sortable(sort.Column)
		if sort.Descending {
			term += " DESC"
		}
		terms = append(terms, term)
	}
	if len(terms) == 0 {
		return SQL{}
	}
	return raw(" ORDER BY " + strings.Join(terms, ", "))
}

// condition writes a node that is not local. Where SQL would say unknown, the node is false, so
// only Not has to turn that into true.
func (c *compiler) condition(node Node) SQL {
	switch node := node.(type) {
	case And:
		return c.group(node, " AND ")
	case Or:
		return c.group(node, " OR ")
	case Not:
		return concat(raw("("), c.condition(node.Node), raw(") IS NOT TRUE"))
	case IsNull:
		return raw(c.dialect.isNull(node.Column))
	case In:
		if node.Normal {
			normal := c.dialect.normal(node.Column, node.Column.Kind, c.table.Normalizer)
			return inList(normal, node.Values, func(value Value) SQL { return bind(node.Column, value.Text) })
		}
		return c.dialect.in(node.Column, node.Values)
	case Compare:
		return concat(raw(c.dialect.comparable(node.Column)+" "+string(node.Relation)+" "), c.dialect.value(node.Column, node.Value))
	case Like:
		return c.dialect.like(node.Column, node.Pattern)
	case MonthDay:
		return raw(fmt.Sprintf("%s BETWEEN %d AND %d", c.dialect.monthDay(node.Column), node.From, node.To))
	case Contains:
		return c.cluster().contains(node)
	case Member:
		if c.shipped != nil {
			return c.clusterMember(node)
		}
		inner := c.on(node.Set.Table)
		return concat(raw(node.Column.quoted()+" IN (SELECT "+node.Set.Column.quoted()), inner.from(node.Set.Where), raw(")"))
	}
	if isConst(node, true) {
		return raw("1 = 1")
	}
	return raw("1 = 0")
}

// flag writes a condition as a value, 1 or 0.
func (c *compiler) flag(node Node) SQL {
	return concat(raw("CASE WHEN "), c.condition(node), raw(" THEN 1 ELSE 0 END"))
}

func (c *compiler) group(nodes []Node, operator string) SQL {
	// SQLite parses a long chain as a deep tree, and refuses one over 1,000 levels.
	const longestChain = 64
	if half := len(nodes) / 2; len(nodes) > longestChain {
		return concat(raw("("), c.group(nodes[:half], operator), raw(")"+operator+"("), c.group(nodes[half:], operator), raw(")"))
	}
	parts := make([]SQL, len(nodes))
	for i, node := range nodes {
		parts[i] = c.condition(node)
		switch node.(type) {
		case And, Or:
			parts[i] = concat(raw("("), parts[i], raw(")"))
		}
	}
	return joinSQL(parts, operator)
}
