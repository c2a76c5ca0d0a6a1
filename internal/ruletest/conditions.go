package ruletest

import (
	"cmp"
	"encoding/json"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"
)

// comparison is one random condition: as a rule writes it, and as a test of a row.
type comparison struct {
	operator, field string
	value           any
	holds           func(row) bool
}

// literal is a value as a rule writes it. order says whether a stored value is below, within or above it.
type literal struct {
	written any
	order   func(stored string) int
	equal   func(stored string) bool
}

// moments pairs each written date with what it means in the server's zone at Now, worked out by hand.
var moments = [][2]string{
	{"today", "2028-02-27"}, {"today-30d", "2028-01-28"}, {"today-1d", "2028-02-26"}, {"2028-02-27", "2028-02-27"}, {"1990/3/1", "1990-03-01"},
	{"now", "2028-02-27 02:30:00"}, {"now-2h", "2028-02-27 00:30:00"}, {"2028-02-27 00:00:00", "2028-02-27 00:00:00"}, {"2028-02-26T15:59:59Z", "2028-02-26 23:59:59"},
}

var patterns = []string{"a%", "A%", "%N_", "a_", "_nn", "ÁN%", `a\_n`, `50\%`, `a\\b`, "a!b", "%'%", "%京", "%", "", "138%", "%@EXAMPLE.com", "%7"}

func normal(of kind, value string) string {
	switch {
	case value == null:
		return ""
	case of == phone:
		return strings.TrimPrefix(strings.NewReplacer(" ", "", "-", "", "(", "", ")", "").Replace(value), "+86")
	case of == email:
		return strings.ToLower(strings.TrimSpace(value))
	}
	return value
}

func (k kind) isNumber() bool { return k == integer || k == decimal || k == double }

func compareValues(of kind, a, b string) int {
	if !of.isNumber() {
		return cmp.Compare(a, b)
	}
	x, _ := new(big.Rat).SetString(a)
	y, _ := new(big.Rat).SetString(b)
	return x.Cmp(y)
}

func inServerZone(stored string) string {
	at, _ := time.ParseInLocation(time.DateTime, stored, databaseZone)
	return at.In(serverZone).Format(time.DateTime)
}

func (w *World) literal(c column) literal {
	pool := pools[c.kind]
	given := pick(w, pool[:len(pool)-1])
	l := literal{written: given, order: func(stored string) int { return compareValues(c.kind, stored, normal(c.kind, given)) }}
	switch moment := pick(w, moments); {
	case c.kind.isNumber() && !w.chance(4):
		l.written = json.Number(given)
	case c.kind == email:
		l.order = func(stored string) int { return cmp.Compare(strings.ToLower(stored), normal(email, given)) }
	case c.kind == phone:
		l.equal = func(stored string) bool {
			return slices.Contains([]string{given, normal(phone, given), "+86" + normal(phone, given)}, stored)
		}
	case c.kind == date:
		l.written, l.order = moment[0], func(stored string) int { return cmp.Compare(stored, moment[1][:len(stored)]) }
	case c.kind == datetime:
		l.written, l.order = moment[0], func(stored string) int { return cmp.Compare(inServerZone(stored)[:len(moment[1])], moment[1]) }
	}
	if l.equal == nil {
		l.equal = func(stored string) bool { return l.order(stored) == 0 }
	}
	return l
}

func likeRegexp(pattern string) *regexp.Regexp {
	expression := regexp.MustCompile(`\\.|.`).ReplaceAllStringFunc(pattern, func(part string) string {
		switch letter := strings.TrimPrefix(part, `\`); {
		case part == "%":
			return ".*"
		case part == "_":
			return "."
		case len(letter) == 1:
			return "(?i:" + regexp.QuoteMeta(letter) + ")"
		default:
			return regexp.QuoteMeta(letter)
		}
	})
	return regexp.MustCompile("(?s)^" + expression + "$")
}

var (
	opposites = map[string]string{"Equal": "NotEqual", "In": "NotIn", "Like": "NotLike", "NotNull": "IsNull"}
	orders    = map[string][]int{"GreaterThan": {1}, "GreaterThanEqual": {0, 1}, "LessThan": {-1}, "LessThanEqual": {-1, 0}}
)

func (w *World) comparison(t *table) comparison {
	c := pick(w, t.columns)
	operators := []string{"Equal", "In", "In", "Between", "NotNull", "GreaterThan", "GreaterThanEqual", "LessThan", "LessThanEqual"}
	if c.kind <= integer {
		operators = append(operators, "Like", "Like", "Like")
	}
	made := comparison{operator: pick(w, operators), field: c.name}
	var matches func(stored string) bool
	made.value, matches = w.operand(made.operator, c)
	opposite, negated := opposites[made.operator]
	if negated = negated && w.chance(2); negated {
		made.operator = opposite
	}
	made.holds = func(r row) bool { return (r[c.name] != null && matches(r[c.name])) != negated }
	return made
}

func (w *World) operand(operator string, c column) (written any, matches func(stored string) bool) {
	one, other := w.literal(c), w.literal(c)
	switch operator {
	case "Equal":
		return one.written, one.equal
	case "NotNull":
		return true, func(string) bool { return true }
	case "Between":
		return []any{one.written, other.written}, func(stored string) bool { return one.order(stored) >= 0 && other.order(stored) <= 0 }
	case "Like":
		pattern := pick(w, patterns)
		return pattern, likeRegexp(pattern).MatchString
	case "In":
		values, list := make([]literal, pick(w, []int{0, 1, 2, 3, 4, 12})), []any{}
		for i := range values {
			values[i] = w.literal(c)
			list = append(list, values[i].written)
		}
		return list, func(stored string) bool {
			return slices.ContainsFunc(values, func(value literal) bool { return value.equal(stored) })
		}
	}
	return one.written, func(stored string) bool { return slices.Contains(orders[operator], one.order(stored)) }
}

// conditionMap makes one or two conditions that must all hold.
func (w *World) conditionMap(t *table) (written map[string]map[string]any, holds func(row) bool) {
	written = map[string]map[string]any{}
	var all []comparison
	for range pick(w, []int{1, 1, 2}) {
		c := w.comparison(t)
		if written[c.operator] == nil {
			written[c.operator] = map[string]any{c.field: c.value}
			all = append(all, c)
		}
	}
	return written, func(r row) bool {
		return !slices.ContainsFunc(all, func(c comparison) bool { return !c.holds(r) })
	}
}
