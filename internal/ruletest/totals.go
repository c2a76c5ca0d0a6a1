package ruletest

import (
	"fmt"
	"math/big"
	"slices"

	"crowdpick/internal/model"
)

var (
	smallCounts = []string{"0", "1", "2", "2", "3", null}
	// No sum or average comes near one of these, so an engine that adds in floating point gives the same answer.
	betweenSums = []string{"0.1113", "2.6171", "12.3457", "250.1237", "500.0031", null}
)

// total is a field of a having. Its column says which values to compare it with.
type total struct {
	column
	of func(values []string) string
	// over is the column whose values, less the NULLs, are added up.
	over string
}

func (w *World) total(t *table) total {
	plain := t.columnsWhere(func(c column) bool { return c.cipher == "" })
	count := func(name, over string, of func([]string) int) total {
		return total{column{name: name, kind: integer, values: smallCounts}, func(values []string) string { return fmt.Sprint(of(values)) }, over}
	}
	switch c := pick(w, plain); w.random.IntN(5) {
	case 0:
		return count("count(*)", "id", func(values []string) int { return len(values) })
	case 1:
		return count("count("+c.name+")", c.name, func(values []string) int { return len(values) })
	case 2:
		return count("count(distinct "+c.name+")", c.name, func(values []string) int {
			different := map[string]bool{}
			for _, value := range values {
				different[normal(c.kind, value)] = true
			}
			return len(different)
		})
	case 3:
		return w.sum(pick(w, filter(plain, func(c column) bool { return c.kind.isNumber() })))
	}
	return w.extreme(pick(w, filter(plain, func(c column) bool { return c.kind >= integer })))
}

func (w *World) sum(c column) total {
	function := pick(w, []string{"sum", "avg"})
	compared := column{name: function + "(" + c.name + ")", kind: decimal, values: betweenSums}
	if function == "sum" && c.kind == integer {
		compared.kind, compared.values = integer, nil
	}
	return total{compared, nullIfNone(func(values []string) string {
		sum := new(big.Rat)
		for _, value := range values {
			sum.Add(sum, number(value))
		}
		if function == "avg" {
			sum.Quo(sum, big.NewRat(int64(len(values)), 1))
		}
		return sum.String()
	}), c.name}
}

func (w *World) extreme(c column) total {
	function, choose := "min", slices.MinFunc[[]string]
	if w.chance(2) {
		function, choose = "max", slices.MaxFunc[[]string]
	}
	return total{column{name: function + "(" + c.name + ")", kind: c.kind}, nullIfNone(func(values []string) string {
		return choose(values, func(a, b string) int { return compareValues(c.kind, a, b) })
	}), c.name}
}

func nullIfNone(of func([]string) string) func([]string) string {
	return func(values []string) string {
		if len(values) == 0 {
			return null
		}
		return of(values)
	}
}

// having makes a condition on totals. narrow keeps the rows of the people whose rows, among those given, meet it.
func (w *World) having(t *table) (written model.ConditionMap, narrow func([]row) []row) {
	w.use(FormHaving)
	var totals []total
	written, holds := w.conditionMap(func() comparison {
		totals = append(totals, w.total(t))
		return w.compare(totals[len(totals)-1].column, pick(w, ordered))
	})
	return written, func(rows []row) []row {
		if w.without == FormHaving {
			return rows
		}
		return filter(rows, func(r row) bool {
			theirs, sums := filter(rows, func(other row) bool { return other[t.key] == r[t.key] }), row{}
			for _, total := range totals {
				sums[total.name] = total.of(filter(valuesOf(theirs, total.over), func(value string) bool { return value != null }))
			}
			return normal(text, r[t.key]) != "" && holds(sums)
		})
	}
}
