package query

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
)

// The functions that a SQLite connection must offer.
const (
	// SQLiteLower puts text in lower case. SQLite's own folds only ASCII.
	SQLiteLower = "unicode_lower"
	// SQLiteNormal takes a value, its kind and the phone prefix, and does what the Normalizer does.
	SQLiteNormal = "normal_spelling"
)

// SQLite is the Dialect of SQLite, which holds dates as ISO 8601 text.
type SQLite struct{}

// field hides the declared type of a date, which the driver would parse and reformat.
func (SQLite) field(column *Column) string {
	if column.Type == model.TypeDate || column.Type == model.TypeTime || column.Type.HasDayAndTime() {
		return "+" + column.quoted()
	}
	return column.quoted()
}

func (d SQLite) key(column *Column) string { return d.field(column) }

const (
	sqliteDateTime = "strftime('%Y-%m-%d %H:%M:%f', "
	sqliteTime     = "strftime('%H:%M:%f', "
)

func (SQLite) sortable(column *Column) string {
	name := column.quoted()
	switch {
	case column.Type == model.TypeText && column.Declared == "":
		return "CAST(" + name + " AS TEXT) COLLATE BINARY"
	case column.Type == model.TypeText:
		return name + " COLLATE BINARY"
	case column.Type == model.TypeDate:
		return "date(" + name + ")"
	case column.Type == model.TypeTime:
		return sqliteTime + name + ")"
	case column.Type.HasDayAndTime():
		return sqliteDateTime + name + ")"
	}
	return name
}

func (d SQLite) comparable(column *Column) string {
	if column.Type == model.TypeText && column.Kind == model.KindEmail {
		return SQLiteLower + "(" + column.quoted() + ")"
	}
	return d.sortable(column)
}

func (d SQLite) normal(column *Column, kind model.FieldKind, normalizer dedup.Normalizer) string {
	switch {
	case column.Type != model.TypeText:
		return normalNumber(d.key(column), column, kind, normalizer)
	case kind == model.KindPhone || kind == model.KindEmail:
		return fmt.Sprintf("%s(%s, '%s', '%s')", SQLiteNormal, column.quoted(), kind, normalizer.PhonePrefix)
	}
	return d.sortable(column)
}

func (SQLite) monthDay(column *Column) string {
	return "CAST(strftime('%m%d', " + column.quoted() + ") AS INTEGER)"
}

// total rounds a sum of decimals, which SQLite holds in binary.
func (d SQLite) total(function string, column *Column) string {
	if function == "SUM" && column.Type == model.TypeDecimal {
		return "ROUND(SUM(" + column.quoted() + "), 8)"
	}
	return function + "(" + d.sortable(column) + ")"
}

var sqliteTokens = tokenPattern(`'[^']*'|"[^"]*"|\[[^\]]*\]|--[^\n]*`)

func (SQLite) tokens() *regexp.Regexp { return sqliteTokens }

func (SQLite) isNull(column *Column) string { return column.quoted() + " IS NULL" }

func (d SQLite) value(column *Column, value Value) SQL {
	switch column.Type {
	case model.TypeInteger, model.TypeDecimal, model.TypeFloat, model.TypeDouble:
		return bindNumber(column, value.Text)
	}
	return d.spelt(column, bind(column, value.Text))
}

// spelt gives a time the spelling that sortable gives its column.
func (SQLite) spelt(column *Column, value SQL) SQL {
	switch {
	case column.Type == model.TypeTime:
		return concat(raw(sqliteTime), value, raw(")"))
	case column.Type.HasDayAndTime():
		return concat(raw(sqliteDateTime), value, raw(")"))
	}
	return value
}

// in binds a long list as one JSON value, since a statement takes at most 32,766.
func (d SQLite) in(column *Column, values []Value) SQL {
	if len(values) <= shownValues {
		return inList(d.comparable(column), values, func(value Value) SQL { return d.value(column, value) })
	}
	items := make([]any, len(values))
	for i, value := range values {
		items[i] = d.value(column, value).Args[0]
	}
	encoded, _ := json.Marshal(items) // Strings and finite numbers always encode.
	list := SQL{Text: "?", Args: bind(column, string(encoded)).Args, Shown: fmt.Sprintf("/* %d values */", len(values))}
	return concat(raw(d.comparable(column)+" IN (SELECT "), d.spelt(column, raw("value")), raw(" FROM json_each("), list, raw("))"))
}

func (SQLite) like(column *Column, pattern string) SQL {
	return likeWith(column.quoted(), bind(column, pattern))
}

// The rest lets SQLite stand in for a cluster.

func (SQLite) asText(expression string) string { return "CAST(" + expression + " AS TEXT)" }

func (SQLite) rowNumber() string { return "ROW_NUMBER() OVER ()" }

func (SQLite) literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func (SQLite) contains(node Contains) SQL {
	list, least := node.list(), 1
	if node.All {
		least = len(list.Args)
	}
	const item = "CASE WHEN type IN ('true', 'false') THEN type ELSE CAST(atom AS TEXT) END"
	array := fmt.Sprintf("CASE WHEN NOT json_valid(%[1]s) THEN '[]' WHEN json_type(%[1]s) = 'array' THEN %[1]s ELSE '[]' END", node.Column.quoted())
	return concat(raw("(SELECT COUNT(DISTINCT "+item+") FROM json_each("+array+") WHERE "+item+" IN ("), list, raw(fmt.Sprint(")) >= ", least)))
}
