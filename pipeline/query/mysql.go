package query

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
)

// MySQL is the Dialect of MySQL 8 and MariaDB, on a connection in utf8mb4.
//
// Their collations ignore case, accents and trailing spaces, so text is compared as bytes. That
// cannot use an index, so on an indexed column the looser comparison goes first.
type MySQL struct{}

// field and key have the server spell what the driver would parse and reformat.
func (d MySQL) field(column *Column) string {
	if column.InSeconds && column.Type == model.TypeTimestamp {
		return "UNIX_TIMESTAMP(" + column.quoted() + ")"
	}
	if column.InUTC {
		return "CONVERT_TZ(" + column.quoted() + ", @@session.time_zone, '+00:00')"
	} else if column.Padded {
		return "CONCAT(" + column.quoted() + ")"
	}
	return d.key(column)
}

func (MySQL) key(column *Column) string {
	switch {
	case column.Type == model.TypeFloat || column.Type == model.TypeDouble:
		return "CONCAT(" + column.quoted() + ")"
	case column.Padded || strings.HasPrefix(column.Declared, "bit"):
		return column.quoted() + " + 0"
	}
	return column.quoted()
}

func (MySQL) unicode(column *Column) string {
	if strings.HasPrefix(column.Collation, "utf8mb4_") {
		return column.quoted()
	}
	return "CONVERT(" + column.quoted() + " USING utf8mb4)"
}

func (d MySQL) sortable(column *Column) string {
	if column.Type != model.TypeText || strings.Contains(column.Declared, "binary(") {
		return column.quoted()
	}
	return "CAST(" + d.unicode(column) + " AS BINARY)"
}

func (d MySQL) comparable(column *Column) string {
	if column.Type == model.TypeText && column.Kind == model.KindEmail {
		return "CAST(LOWER(" + d.unicode(column) + ") AS BINARY)"
	}
	return d.sortable(column)
}

func (d MySQL) normal(column *Column, kind model.FieldKind, normalizer dedup.Normalizer) string {
	if column.Type != model.TypeText {
		return normalNumber(d.key(column), column, kind, normalizer)
	}
	return "CAST(" + normalByPatterns(d.unicode(column), kind, normalizer) + " AS BINARY)"
}

// normalNumber cuts the home prefix from a phone that is kept as an integer.
func normalNumber(number string, column *Column, kind model.FieldKind, normalizer dedup.Normalizer) string {
	if kind != model.KindPhone || column.Type != model.TypeInteger || !normalizer.CutsBarePrefix() {
		return number
	}
	return fmt.Sprintf("CASE WHEN %[1]s BETWEEN %[2]s%[3]s AND %[2]s%[4]s THEN %[1]s - %[2]s%[5]s ELSE %[1]s END",
		number, dedup.BarePrefix, dedup.LeastMobile, dedup.GreatestMobile, strings.Repeat("0", len(dedup.LeastMobile)))
}

// normalByPatterns does to text what the Normalizer does, on an engine that has REGEXP_REPLACE.
func normalByPatterns(text string, kind model.FieldKind, normalizer dedup.Normalizer) string {
	without := func(text, pattern string) string { return "REGEXP_REPLACE(" + text + ", '" + pattern + "', '')" }
	switch kind {
	case model.KindEmail:
		return "LOWER(" + without(text, `^[\\s\\p{Z}]+|[\\s\\p{Z}]+$`) + ")"
	case model.KindPhone:
		text = without(text, `[\\s\\p{Z}\\p{Pd}\\p{Ps}\\p{Pe}]`)
		// The config allows only digits here.
		if country, ok := strings.CutPrefix(normalizer.PhonePrefix, "+"); ok {
			prefix := "^([+]|00)" + country
			if normalizer.CutsBarePrefix() {
				prefix += "|^" + dedup.BarePrefix + "(?=" + dedup.MobilePattern + "$)"
			}
			text = without(text, prefix)
		}
	}
	return text
}

func (MySQL) monthDay(column *Column) string {
	return fmt.Sprintf("MONTH(%[1]s) * 100 + DAY(%[1]s)", column.quoted())
}

func (MySQL) total(function string, column *Column) string {
	return function + "(" + column.quoted() + ")"
}

var mysqlTokens = tokenPattern(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|#[^\n]*|--(?:\n|$|[\x00-\x20\x7f][^\n]*)`)

func (MySQL) tokens() *regexp.Regexp { return mysqlTokens }

// isNull avoids IS NULL on dates, where it also finds 0000-00-00 in a NOT NULL column.
func (MySQL) isNull(column *Column) string {
	if column.Type == model.TypeDate || column.Type.HasDayAndTime() {
		return column.quoted() + " <=> NULL"
	}
	return column.quoted() + " IS NULL"
}

func (MySQL) value(column *Column, value Value) SQL {
	switch column.Type {
	case model.TypeInteger:
		if large, err := strconv.ParseUint(value.Text, 10, 64); err == nil && large > math.MaxInt64 {
			return bind(column, large)
		}
		return bindNumber(column, value.Text)
	case model.TypeDecimal:
		_, places, _ := strings.Cut(value.Text, ".")
		return concat(raw("CAST("), bind(column, value.Text), raw(fmt.Sprintf(" AS DECIMAL(%d,%d))", maxDecimalDigits, len(places))))
	case model.TypeFloat, model.TypeDouble:
		return bindNumber(column, value.Text)
	case model.TypeTimestamp:
		// The server compares in the session's zone, whatever that is. No TIMESTAMP lies outside this range.
		if seconds := value.Instant.Unix(); seconds > 0 && seconds <= math.MaxInt32 {
			return concat(raw("FROM_UNIXTIME("), bindNumber(column, strconv.FormatFloat(float64(value.Instant.UnixMicro())/1e6, 'f', -1, 64)), raw(")"))
		}
	}
	return bind(column, value.Text)
}

// indexServes reports whether the column's own comparison finds all that the exact one does, by an index.
func (MySQL) indexServes(column *Column, ignoringCase bool) bool {
	plainText := strings.HasPrefix(column.Declared, "varchar") || strings.HasPrefix(column.Declared, "char") || strings.HasSuffix(column.Declared, "text")
	return column.Indexed && plainText && (!ignoringCase || strings.HasSuffix(column.Collation, "_ci"))
}

// inCharset binds text for the column's own comparison, which refuses letters that its character set lacks.
func (MySQL) inCharset(column *Column, text string) SQL {
	charset, _, _ := strings.Cut(column.Collation, "_")
	if charset == "utf8mb4" {
		return bind(column, text)
	}
	return concat(raw("CONVERT("), bind(column, text), raw(" USING "+quote(charset)+") COLLATE "+quote(column.Collation)))
}

func (d MySQL) in(column *Column, values []Value) SQL {
	exact := inList(d.comparable(column), values, func(value Value) SQL { return d.value(column, value) })
	if !d.indexServes(column, column.Kind == model.KindEmail) {
		return exact
	}
	loose := inList(column.quoted(), values, func(value Value) SQL { return d.inCharset(column, value.Text) })
	return concat(raw("("), loose, raw(" AND "), exact, raw(")"))
}

// like folds only the pattern's own letters, since LOWER would fold more than ASCII.
func (d MySQL) like(column *Column, pattern string) SQL {
	folded := d.unicode(column) + " COLLATE utf8mb4_bin"
	for letter := 'a'; letter <= 'z'; letter++ {
		if strings.ContainsRune(pattern, letter) {
			folded = fmt.Sprintf("REPLACE(%s, '%c', '%c')", folded, letter-'a'+'A', letter)
		}
	}
	exact := likeWith(folded, bind(column, pattern))
	if !d.indexServes(column, strings.ToUpper(pattern) != pattern) {
		return exact
	}
	return concat(raw("("), likeWith(column.quoted(), d.inCharset(column, pattern)), raw(" AND "), exact, raw(")"))
}
