package ruletest

import (
	"fmt"
	"slices"
	"strings"

	"crowdpick/internal/model"
)

// query is the shape of an sql rule's result.
type query struct {
	// result is the source with only the columns selected.
	result *table
	// ordered is true if the query ends with "ORDER BY id DESC".
	ordered bool
}

// sqlRule keeps to SQL that every engine reads alike. Unless whole, it may leave out columns, even the key.
func (w *World) sqlRule(own *table, whole bool) (selector, query) {
	w.use(FormSQL)
	made, columns := query{result: own, ordered: w.chance(2)}, "*"
	if !whole && w.chance(2) {
		narrowed := *own
		narrowed.columns = own.columnsWhere(func(c column) bool { return c.name == "id" || w.cluster && c.name == own.key || w.chance(2) })
		made.result, columns = &narrowed, "`"+strings.Join(names(narrowed.columns), "`, `")+"`"
	}
	where, holds := w.where(own)
	statement := fmt.Sprintf("SELECT %s FROM %s WHERE %s", columns, own.name, where)
	if made.ordered {
		statement += " ORDER BY id DESC"
	}
	w.made.Rule.ConditionType, w.made.Rule.RuleCondition = model.ConditionSQL, encode(statement+pick(w, []string{"", ";", " -- why"}))
	return func(answer *Answer) []row {
		rows := filter(own.rows, holds)
		answer.step(model.StepElement, rows)
		return rows
	}, made
}

func (w *World) where(own *table) (string, func(row) bool) {
	if orders := w.table("orders"); !own.remote && w.chance(3) {
		w.read(orders)
		buyers := valuesOf(filter(orders.rows, func(r row) bool { return r["amount"] != null && compareValues(decimal, r["amount"], "100") > 0 }), "person")
		return "id IN (SELECT person FROM orders WHERE amount > 100)", func(r row) bool { return slices.Contains(buyers, r["id"]) }
	}
	c, least := pick(w, own.columnsWhere(func(c column) bool { return c.kind == integer })), fmt.Sprint(w.random.IntN(20))
	return fmt.Sprintf("%s IS NULL OR %[1]s >= %s", c.name, least), func(r row) bool { return r[c.name] == null || compareValues(integer, r[c.name], least) >= 0 }
}

func names(columns []column) (all []string) {
	for _, c := range columns {
		all = append(all, c.name)
	}
	return all
}
