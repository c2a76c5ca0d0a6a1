package query

import (
	"database/sql/driver"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
)

// Dialect is one engine's way to say each thing, with the same meaning on all.
type Dialect interface {
	// field reads a column as the database shows it, and key as sets compare it.
	field(*Column) string
	key(*Column) string
	// sortable is the column in its exact order, and comparable as conditions see it.
	sortable(*Column) string
	comparable(*Column) string
	// normal is the column as duplicates of that kind are compared.
	normal(*Column, model.FieldKind, dedup.Normalizer) string
	monthDay(*Column) string
	// total applies SUM, MIN or MAX.
	total(function string, column *Column) string
	// tokens splits a statement as the engine does.
	tokens() *regexp.Regexp
	isNull(*Column) string
	value(*Column, Value) SQL
	in(*Column, []Value) SQL
	like(column *Column, pattern string) SQL
}

// SQL is a statement or a part of one. Values are only ever in Args.
type SQL struct {
	Text string
	Args []driver.Value
	// Shown is Text for people to read: values filled in, personal ones masked, long lists cut.
	Shown string
	// Direct is set on a whole statement about the profiles, and says the same.
	Direct *Direct
}

func raw(text string) SQL { return SQL{Text: text, Shown: text} }

// Statementf makes SQL that has no values, from constant text and names that are already quoted.
func Statementf(format string, names ...any) SQL { return raw(fmt.Sprintf(format, names...)) }

// First asks for only the first rows.
func (s SQL) First(rows int) SQL {
	first := concat(s, raw(fmt.Sprint(" LIMIT ", rows)))
	if s.Direct != nil {
		first.Direct = new(*s.Direct)
		first.Direct.Limit = rows
	}
	return first
}

// bind makes a placeholder for a value of a column.
func bind(column *Column, value driver.Value) SQL {
	const longest = 200
	shown := model.Shorten(column.Kind.Mask(fmt.Sprint(value)), longest)
	if _, isText := value.(string); isText {
		shown = "'" + strings.ReplaceAll(shown, "'", "''") + "'"
	}
	return SQL{Text: "?", Args: []driver.Value{value}, Shown: shown}
}

// bindNumber binds an integer exactly and any other number as a double.
func bindNumber(column *Column, text string) SQL {
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return bind(column, whole)
	}
	nearest, _ := strconv.ParseFloat(text, 64)
	return bind(column, nearest)
}

func concat(parts ...SQL) SQL { return joinSQL(parts, "") }

func joinSQL(parts []SQL, separator string) SQL {
	var text, shown strings.Builder
	var args []driver.Value
	for i, part := range parts {
		if i > 0 {
			text.WriteString(separator)
			shown.WriteString(separator)
		}
		text.WriteString(part.Text)
		shown.WriteString(part.Shown)
		args = append(args, part.Args...)
	}
	return SQL{Text: text.String(), Args: args, Shown: shown.String()}
}

const shownValues = 10

// inList writes "expression IN (values)", or "=" for one value.
func inList(expression string, values []Value, write func(Value) SQL) SQL {
	parts := make([]SQL, len(values))
	for i, value := range values {
		parts[i] = write(value)
	}
	if len(parts) == 1 {
		return concat(raw(expression+" = "), parts[0])
	}
	list := joinSQL(parts, ", ")
	if more := len(parts) - shownValues; more > 0 {
		list.Shown = fmt.Sprintf("%s /* and %d more */", joinSQL(parts[:shownValues], ", ").Shown, more)
	}
	return concat(raw(expression+" IN ("), list, raw(")"))
}

func likeWith(expression string, pattern SQL) SQL {
	return concat(raw(expression+" LIKE "), pattern, raw(" ESCAPE '"+string(likeEscape)+"'"))
}

// quote uses backticks, which every engine takes. SQLite would read an unknown name in double
// quotes as a string.
func quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// QuoteTable quotes a table's name, which may begin with a schema and a dot.
func QuoteTable(name string) string {
	if schema, table, ok := strings.Cut(name, "."); ok {
		return quote(schema) + "." + quote(table)
	}
	return quote(name)
}
