package ruletest

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"crowdpick/internal/model"
)

// Case is a random rule with its answer.
type Case struct {
	Rule model.RuleSpec
	// Rows is the file's records, with NULL as "".
	Rows   [][]string
	Counts model.Counts
}

// people is a set of persons.
type people map[string]bool

// keyless begins the name of a person whose one row has no key.
const keyless = "\x00"

func (t *table) person(r row) string {
	if key := r[t.key]; key != null && key != "" {
		return key
	}
	return keyless + t.name + r["id"]
}

func encode(document any) json.RawMessage {
	data, err := json.Marshal(document)
	if err != nil {
		panic(err)
	}
	return data
}

// NewCase makes the next rule.
func (w *World) NewCase() Case {
	own := pick(w, w.tables[:3])
	made := Case{Rule: model.RuleSpec{QuotaCode: model.QuotaCode(own.name)}, Rows: [][]string{}}
	made.Counts.Dropped = map[model.DropReason]int64{}
	rows := w.normal(&made, own)
	w.sort(&made, own, rows)
	w.write(&made, own, rows)
	made.Counts.Written = int64(len(made.Rows))
	made.Counts.Read = made.Counts.Written + made.Counts.TotalDropped()
	return made
}

// elements makes a list of elements, and gives the people it selects and the ids of own's rows that matched.
func (w *World) elements(own *table) (written []map[string]any, selected people, matched map[string]bool) {
	selected, matched = people{}, map[string]bool{}
	for i := range pick(w, []int{1, 2, 2, 3, 4}) {
		t, operation := pick(w, append([]*table{own, own}, w.tables...)), "UNION"
		if i > 0 {
			operation = pick(w, []string{"UNION", "INTER", "DIFF"})
		}
		element, rows := w.element(t)
		element["type"] = operation
		written = append(written, element)
		members := people{}
		for _, r := range rows {
			members[t.person(r)] = true
			if t == own && operation != "DIFF" {
				matched[r["id"]] = true
			}
		}
		if operation == "UNION" {
			maps.Copy(selected, members)
		} else {
			maps.DeleteFunc(selected, func(person string, _ bool) bool { return members[person] == (operation == "DIFF") })
		}
	}
	return written, selected, matched
}

func (w *World) element(t *table) (written map[string]any, matching []row) {
	written = map[string]any{"quotaCode": t.name}
	if w.chance(8) {
		written["all"] = true
		return written, t.rows
	}
	var holds func(row) bool
	written["conditionMap"], holds = w.conditionMap(t)
	return written, filter(t.rows, holds)
}

func filter(rows []row, keep func(row) bool) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !keep(r) })
}

// normal writes a normal rule's condition, and gives the rows it reads.
func (w *World) normal(made *Case, own *table) (rows []row) {
	written, selected, matched := w.elements(own)
	made.Rule.RuleCondition = encode(written)
	for person := range selected {
		theirs := filter(own.rows, func(r row) bool { return own.person(r) == person })
		if matching := filter(theirs, func(r row) bool { return matched[r["id"]] }); len(matching) > 0 {
			theirs = matching
		}
		if len(theirs) == 0 && !strings.HasPrefix(person, keyless) {
			made.Counts.Dropped[model.DropNoRow]++
		}
		rows = append(rows, theirs...)
	}
	return rows
}

func (w *World) someColumns(t *table, most int) (names []string) {
	for _, i := range w.random.Perm(len(t.columns))[:w.random.IntN(min(most, len(t.columns))+1)] {
		names = append(names, t.columns[i].name)
	}
	return names
}

func (w *World) sort(made *Case, own *table, rows []row) {
	fields := w.someColumns(own, 2)
	signs := []int{1, 1, 1, 1}
	for i, field := range fields {
		direction := pick(w, []string{"", " asc", " desc", " DESC"})
		if made.Rule.SortFields = append(made.Rule.SortFields, field+direction); len(direction) == len(" desc") {
			signs[i] = -1
		}
	}
	fields = append(fields, own.key, "id")
	slices.SortFunc(rows, func(a, b row) (order int) {
		for i, field := range fields {
			switch x, y := a[field], b[field]; {
			case x == y:
			case x == null:
				order = cmp.Or(order, 1)
			case y == null:
				order = cmp.Or(order, -1)
			default:
				order = cmp.Or(order, signs[i]*compareValues(own.column(field).kind, x, y))
			}
		}
		return order
	})
}

// write drops the duplicates among sorted rows, and notes the rest.
func (w *World) write(made *Case, own *table, rows []row) {
	made.Rule.SelectFields, made.Rule.DistinctFields = w.someColumns(own, 4), w.someColumns(own, 2)
	orKey := func(fields []string) []string {
		if len(fields) == 0 {
			return []string{own.key}
		}
		return fields
	}
	seen := map[string]bool{}
	for _, r := range rows {
		var identity, record []string
		for _, field := range orKey(made.Rule.DistinctFields) {
			identity = append(identity, normal(own.column(field).kind, r[field]))
		}
		if strings.Join(identity, "") == "" {
			made.Counts.KeptEmpty++
		} else if seen[string(encode(identity))] {
			made.Counts.Dropped[model.DropDuplicate]++
			continue
		}
		seen[string(encode(identity))] = true
		for _, field := range orKey(made.Rule.SelectFields) {
			record = append(record, normal(text, r[field]))
		}
		made.Rows = append(made.Rows, record)
	}
}
