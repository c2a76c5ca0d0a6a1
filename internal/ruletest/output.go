package ruletest

import (
	"cmp"
	"crypto/md5"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"crowdpick/internal/model"
)

func (w *World) some(columns []column, most int) (chosen []column) {
	for _, i := range w.random.Perm(len(columns))[:w.random.IntN(min(most, len(columns))+1)] {
		chosen = append(chosen, columns[i])
	}
	return chosen
}

// sortField is a column with its direction, 1 or -1.
type sortField struct {
	column
	sign int
}

// order writes the rule's sortFields, and gives the whole order. An sql rule has no primary key to end ties, so it gets a last field.
func (w *World) order(t *table, sql *query) (fields []sortField) {
	rule, id := &w.made.Rule, t.column("id")
	chosen := w.some(t.columnsWhere(func(c column) bool { return c.cipher == "" }), 2)
	if sql != nil && sql.ordered && w.chance(2) {
		return []sortField{{id, -1}}
	}
	if sql != nil && !slices.Contains(names(chosen), "id") && (t.key != "id" || sql.ordered) {
		chosen = append(chosen, id)
	}
	for _, c := range chosen {
		direction := pick(w, []string{"", " asc", " desc", " DESC"})
		rule.SortFields = append(rule.SortFields, c.name+direction)
		fields = append(fields, sortField{c, map[bool]int{false: 1, true: -1}[strings.EqualFold(direction, " desc")]})
	}
	for _, key := range t.columnsWhere(func(c column) bool { return c.name == t.key }) {
		fields = append(fields, sortField{key, 1})
	}
	fields = append(fields, sortField{id, 1})
	for _, tie := range fields[len(chosen):] {
		if w.cluster && !slices.Contains(names(chosen), tie.name) && !slices.Contains(rule.SortFields, tie.name) {
			rule.SortFields = append(rule.SortFields, tie.name)
		}
	}
	return fields
}

func sortRows(rows []row, fields []sortField) {
	slices.SortFunc(rows, func(a, b row) int {
		for _, field := range fields {
			switch x, y := a[field.name], b[field.name]; {
			case x == y:
			case x == null:
				return 1
			case y == null:
				return -1
			default:
				return field.sign * compareValues(field.kind, x, y)
			}
		}
		return 0
	})
}

// output is a column of the file.
type output struct {
	column
	hash model.HashName
}

// layout says which rows are duplicates, and what is written of the others.
type layout struct {
	key      string
	outputs  []output
	distinct []column
	limit    int
}

func (w *World) layout(t *table, isSQL bool) layout {
	rule, key := &w.made.Rule, t.columnsWhere(func(c column) bool { return c.name == t.key })
	made := layout{key: t.key, distinct: w.some(t.columns, 2), limit: len(t.rows)}
	rule.DistinctFields = names(made.distinct)
	selected := w.some(t.columns, 4)
	if isSQL && w.cluster && len(selected) > 0 && !slices.Contains(names(selected), t.key) {
		selected = append(selected, key...)
	}
	for _, c := range selected {
		field := output{column: c}
		if rule.SelectFields = append(rule.SelectFields, c.name); c.kind <= integer && w.chance(8) {
			w.use(FormHash)
			field.hash = pick(w, model.HashNames)
			rule.SelectFields[len(made.outputs)] = fmt.Sprintf("%s(%s)", field.hash, c.name)
		}
		made.outputs = append(made.outputs, field)
	}
	if len(selected) == 0 {
		selected = map[bool][]column{false: key, true: t.columns}[isSQL]
		for _, c := range selected {
			made.outputs = append(made.outputs, output{column: c})
		}
		if isSQL && w.cluster {
			rule.SelectFields = names(selected)
		}
	}
	if len(made.distinct) == 0 {
		made.distinct = map[bool][]column{true: key, false: selected}[len(key) > 0]
	}
	if slices.ContainsFunc(slices.Concat(selected, made.distinct), func(c column) bool { return c.cipher != "" }) {
		w.use(FormEncrypted)
	}
	if w.chance(6) {
		w.use(FormLimit)
		made.limit = pick(w, []int{1, 3, 10})
		rule.Limit = new(int64(made.limit))
	}
	return made
}

func (w *World) show(field output, value string) string {
	compared := normal(field.kind, value)
	switch {
	case field.cipher != "" && w.without == FormEncrypted:
		return ""
	case field.hash == "" || w.without == FormHash:
		return normal(text, value)
	case compared == "":
		return ""
	case field.hash == model.HashMD5:
		return fmt.Sprintf("%x", md5.Sum([]byte(compared)))
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(compared)))
}

func (l layout) identity(r row) (identity string, empty bool) {
	var values []string
	for _, c := range l.distinct {
		values = append(values, normal(c.kind, r[c.name]))
	}
	return strings.Join(values, null), cmp.Or(values...) == ""
}

// write drops the duplicates among sorted rows and those past the limit, and notes the rest.
func (w *World) write(answer *Answer, l layout, rows []row) {
	seen := map[string]bool{}
	rows = filter(rows, func(r row) bool {
		identity, empty := l.identity(r)
		duplicate := seen[identity] && !empty
		if seen[identity] = true; duplicate {
			answer.drop(r[l.key], model.DropDuplicate)
		}
		return !duplicate
	})
	answer.step(model.StepDedup, rows)
	if kept := min(l.limit, len(rows)); w.made.Rule.Limit != nil && w.without != FormLimit {
		for _, r := range rows[kept:] {
			answer.drop(r[l.key], model.DropLimit)
		}
		rows = rows[:kept]
		answer.step(model.StepLimit, rows)
	}
	for _, r := range rows {
		var record []string
		for _, field := range l.outputs {
			record = append(record, w.show(field, r[field.name]))
		}
		if _, empty := l.identity(r); empty {
			answer.Counts.KeptEmpty++
		}
		answer.Rows = append(answer.Rows, record)
	}
}
