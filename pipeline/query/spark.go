package query

import (
	"database/sql/driver"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
)

// ClusterDialect is the Dialect of an engine that is sent one statement and does the whole selection.
type ClusterDialect interface {
	Dialect
	asText(expression string) string
	contains(Contains) SQL
	// rowNumber rises along the rows of an ordered query.
	rowNumber() string
	literal(text string) string
}

// Spark is the Dialect of Spark SQL, whose strings compare as bytes.
type Spark struct{}

func (Spark) field(column *Column) string     { return quote(column.Name) }
func (Spark) key(column *Column) string       { return quote(column.Name) }
func (Spark) sortable(column *Column) string  { return quote(column.Name) }
func (Spark) isNull(column *Column) string    { return quote(column.Name) + " IS NULL" }
func (Spark) asText(expression string) string { return "CAST(" + expression + " AS STRING)" }
func (Spark) rowNumber() string               { return "monotonically_increasing_id()" }

func (Spark) monthDay(column *Column) string { return MySQL{}.monthDay(column) }

func (Spark) total(function string, column *Column) string { return MySQL{}.total(function, column) }

func (Spark) comparable(column *Column) string {
	switch {
	case column.Type == model.TypeText && column.Kind == model.KindEmail:
		return "LOWER(" + quote(column.Name) + ")"
	case column.Declared == "boolean":
		return "CAST(" + quote(column.Name) + " AS INT)"
	}
	return quote(column.Name)
}

func (Spark) normal(column *Column, kind model.FieldKind, normalizer dedup.Normalizer) string {
	if column.Type != model.TypeText {
		return normalNumber(quote(column.Name), column, kind, normalizer)
	}
	return normalByPatterns(quote(column.Name), kind, normalizer)
}

func (Spark) value(column *Column, value Value) SQL {
	switch {
	case column.Type == model.TypeInteger || column.Type == model.TypeDecimal:
		// The planner has spelt it in digits, which Spark reads exactly.
		return SQL{Text: value.Text, Shown: column.Kind.Mask(value.Text)}
	case column.Type.IsNumber():
		return bindNumber(column, value.Text)
	case column.Type == model.TypeDate:
		return concat(raw("DATE "), bind(column, value.Text))
	case column.Type.HasDayAndTime():
		return concat(raw("TIMESTAMP "), bind(column, value.Text))
	}
	return bind(column, value.Text)
}

func (d Spark) in(column *Column, values []Value) SQL {
	return inList(d.comparable(column), values, func(value Value) SQL { return d.value(column, value) })
}

// like folds by hand, since LOWER and ILIKE would fold more than ASCII.
func (d Spark) like(column *Column, pattern string) SQL {
	const capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	text := d.asText(quote(column.Name))
	if strings.ToUpper(pattern) != pattern {
		text = fmt.Sprintf("TRANSLATE(%s, '%s', '%s')", text, capitals, strings.ToLower(capitals))
	}
	return likeWith(text, bind(column, pattern))
}

func (Spark) contains(node Contains) SQL {
	held := "FROM_JSON(" + quote(node.Column.Name) + ", 'array<string>')"
	if strings.HasPrefix(node.Column.Declared, "array") {
		held = "CAST(" + quote(node.Column.Name) + " AS ARRAY<STRING>)"
	}
	wanted := concat(raw("ARRAY("), node.list(), raw(")"))
	if node.All {
		return concat(raw("SIZE(ARRAY_EXCEPT("), wanted, raw(", "+held+")) = 0"))
	}
	return concat(raw("ARRAYS_OVERLAP("+held+", "), wanted, raw(")"))
}

// literal also hides what an executor's tools would act on: ${name}, a semicolon and line ends.
func (Spark) literal(text string) string {
	var written strings.Builder
	for at, letter := range text {
		switch {
		case letter == '\'' || letter == '\\':
			written.WriteString(`\` + string(letter))
		case letter == ';' || unicode.IsControl(letter) || strings.HasPrefix(text[at:], "${"):
			fmt.Fprintf(&written, `\u%04X`, letter)
		default:
			written.WriteRune(letter)
		}
	}
	return "'" + written.String() + "'"
}

var sparkTokens = tokenPattern(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|--[^\n]*`)

func (Spark) tokens() *regexp.Regexp { return sparkTokens }

// inline writes a statement's values into its text, since a payload has no other place for them.
func inline(dialect ClusterDialect, statement SQL) string {
	args := statement.Args
	return dialect.tokens().ReplaceAllStringFunc(statement.Text, func(token string) string {
		if token != "?" {
			return token
		}
		var value driver.Value
		value, args = args[0], args[1:]
		switch value := value.(type) {
		case string:
			return dialect.literal(value)
		case float64:
			return strconv.FormatFloat(value, 'e', -1, 64)
		}
		return fmt.Sprint(value)
	})
}
