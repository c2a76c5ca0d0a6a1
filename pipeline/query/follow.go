package query

import (
	"encoding/json"
	"strconv"
	"time"

	"crowdpick/internal/model"
)

// AmongKeys is the condition that a row's key is one of some. One that cannot be a key is not looked for.
func AmongKeys(env Env, table *Table, keys []string) Node {
	p := &planner{Env: env, own: table}
	var points []Value
	for _, key := range keys {
		written, _ := json.Marshal(key) // Text always can be.
		if value, err := p.span(clause{table: table, column: table.Key, value: written}); err == nil {
			points = append(append(points, value.from), value.spellings...)
		}
	}
	if len(points) == 0 {
		return Const(false)
	}
	return In{table.Key, points, p.normalises(table.Key)}
}

// LooseTime reports whether a column of times may hold any text, in any zone, so that its order cannot be trusted.
func LooseTime(table *Table, column *Column) bool {
	_, loose := table.Dialect.(SQLite)
	return loose && column.Type != model.TypeInteger
}

// From is the condition that a whole number, or a time as Unix milliseconds, is at least floor or is missing.
// Of a LooseTime it lets more rows through.
func From(table *Table, column *Column, floor int64) Node {
	if LooseTime(table, column) {
		return Not{Compare{column, Below, Value{Text: time.UnixMilli(floor).UTC().AddDate(0, 0, -1).Format(dateTimeLayout)}}}
	}
	value := Value{Text: strconv.FormatInt(floor, 10)}
	if column.Type != model.TypeInteger {
		value.Instant = time.UnixMilli(floor)
		value.Text = value.Instant.In(table.Zone).Format(dateTimeLayout)
	}
	return Or{Compare{column, AtLeast, value}, IsNull{column}}
}
