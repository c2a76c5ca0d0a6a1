package ruletest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"crowdpick/internal/model"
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

var phoneMarks = strings.NewReplacer(" ", "", "-", "", "(", "", ")", "")

func normal(of kind, value string) string {
	switch {
	case value == null:
		return ""
	case of == phone:
		if value = phoneMarks.Replace(value); len(value) == len("8613800000001") && strings.HasPrefix(value, "8613") {
			return value[len("86"):]
		}
		return strings.TrimPrefix(strings.TrimPrefix(value, "+86"), "0086")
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
	return number(a).Cmp(number(b))
}

// numbers keeps each number once read, since reading them is most of the work of a sort.
var numbers sync.Map

func number(written string) *big.Rat {
	read, ok := numbers.Load(written)
	if !ok {
		read, _ = new(big.Rat).SetString(written)
		numbers.Store(written, read)
	}
	return read.(*big.Rat)
}

func inServerZone(stored string) string {
	at, _ := time.ParseInLocation(time.DateTime, stored, databaseZone)
	return at.In(serverZone).Format(time.DateTime)
}

func (w *World) literal(c column) literal {
	pool := c.pool()
	given := pick(w, pool[:len(pool)-1])
	l := literal{written: given, order: func(stored string) int { return compareValues(c.kind, stored, normal(c.kind, given)) }}
	switch moment := pick(w, moments); {
	case c.kind.isNumber() && !w.chance(4):
		l.written = json.Number(given)
	case c.cipher != "":
		l.equal = func(stored string) bool {
			return normal(c.kind, stored) == normal(c.kind, given) && w.without != FormEncrypted
		}
	case c.kind == email:
		l.order = func(stored string) int { return cmp.Compare(strings.ToLower(stored), normal(email, given)) }
	case c.kind == phone:
		l.equal = func(stored string) bool {
			return slices.Contains([]string{given, normal(phone, given), "+86" + normal(phone, given), "0086" + normal(phone, given), "86" + normal(phone, given)}, stored)
		}
	case c.kind == date:
		l.written, l.order = moment[0], func(stored string) int { return cmp.Compare(stored, moment[1][:len(stored)]) }
	case c.kind == datetime:
		l.written, l.order = moment[0], func(stored string) int { return cmp.Compare(inServerZone(stored)[:len(moment[1])], moment[1]) }
	}
	if c.isContact() && c.cipher == "" && w.keepingOut {
		l.equal = func(stored string) bool { return normal(c.kind, stored) == normal(c.kind, given) }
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

// comparison makes a condition on any column of t, in any form that a conditionMap takes.
func (w *World) comparison(t *table) comparison {
	listable := t.columnsWhere(func(c column) bool { return c.kind <= integer && c.values == nil })
	if w.chance(8) {
		return w.inFile(pick(w, listable))
	}
	return w.databaseComparison(t, t.columns)
}

// databaseComparison needs nothing but the table.
func (w *World) databaseComparison(t *table, columns []column) comparison {
	if dates := t.columnsWhere(func(c column) bool { return c.kind >= date }); len(dates) > 0 && w.chance(8) {
		return w.monthDay(pick(w, dates))
	}
	c := pick(w, columns)
	switch {
	case c.cipher != "":
		w.use(FormEncrypted)
		return w.compare(c, pick(w, []string{"Equal", "In", "In", "NotNull"}))
	case c.kind <= integer && w.chance(4):
		return w.compare(c, "Like")
	}
	return w.compare(c, pick(w, ordered))
}

var ordered = []string{"Equal", "In", "In", "Between", "NotNull", "GreaterThan", "GreaterThanEqual", "LessThan", "LessThanEqual"}

func (w *World) compare(c column, operator string) comparison {
	return w.maybeNegated(comparison{operator: operator, field: c.name}, c, func() (any, func(string) bool) { return w.operand(operator, c) })
}

// reverse turns keepingOut over, if asked, until the result is called.
func (w *World) reverse(asked bool) (restore func()) {
	before := w.keepingOut
	w.keepingOut = before != asked
	return func() { w.keepingOut = before }
}

func (w *World) maybeNegated(made comparison, c column, operand func() (written any, matches func(stored string) bool)) comparison {
	opposite, negated := opposites[made.operator]
	if negated = negated && w.chance(2); negated {
		made.operator = opposite
	}
	defer w.reverse(negated)()
	var matches func(stored string) bool
	made.value, matches = operand()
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
		if c.kind.isNumber() && other.order(fmt.Sprint(one.written)) > 0 {
			one, other = other, one
		}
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
func (w *World) conditionMap(next func() comparison) (written model.ConditionMap, holds func(row) bool) {
	written = model.ConditionMap{}
	var all []comparison
	for range pick(w, []int{1, 1, 2}) {
		c := next()
		if operator := model.Operator(c.operator); written[operator] == nil {
			written[operator] = map[string]json.RawMessage{c.field: encode(c.value)}
			all = append(all, c)
		}
	}
	return written, func(r row) bool {
		return !slices.ContainsFunc(all, func(c comparison) bool { return !c.holds(r) })
	}
}
