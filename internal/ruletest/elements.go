package ruletest

import (
	"maps"
	"slices"
	"strings"

	"crowdpick/internal/model"
)

// element is one set of people: those of some rows of a table or, without a table, an earlier package's keys.
type element struct {
	written model.Element
	table   *table
	rows    func() []row
	keys    func() people
}

func (w *World) elements(own *table, counts []int) (elements []element, written []model.Element) {
	for i := range pick(w, counts) {
		operation := model.Union
		if i > 0 {
			operation = pick(w, model.SetOperations)
		}
		restore := w.reverse(operation == model.Diff)
		made := w.element(pick(w, append([]*table{own, own}, w.tables...)))
		made.written.Type = operation
		restore()
		elements, written = append(elements, made), append(written, made.written)
	}
	return elements, written
}

func (w *World) element(t *table) element {
	if w.chance(7) {
		return w.packageElement(t)
	}
	w.read(t)
	made := element{written: model.Element{QuotaCode: model.QuotaCode(t.name)}, table: t}
	holds, narrow := func(row) bool { return true }, func(rows []row) []row { return rows }
	switch {
	case w.chance(5):
		made.written.Having, narrow = w.having(t)
		if plain := t.columnsWhere(func(c column) bool { return c.cipher == "" }); w.chance(2) {
			made.written.ConditionMap, holds = w.conditionMap(func() comparison { return w.databaseComparison(t, plain) })
		}
	case w.chance(8):
		made.written.All = true
	default:
		made.written.ConditionMap, holds = w.conditionMap(func() comparison { return w.comparison(t) })
	}
	made.rows = func() []row { return narrow(filter(t.rows, holds)) }
	return made
}

func (w *World) packageElement(t *table) element {
	p := pick(w, w.packages)
	contacts := t.columnsWhere(func(c column) bool { return c.isContact() && c.cipher == "" })
	if len(contacts) == 0 || w.chance(2) {
		w.use(FormPackageByKey)
		return element{written: model.Element{PackageCode: p.code}, keys: func() people {
			if w.without == FormPackageByKey {
				return nil
			}
			return normalSet(text, valuesOf(p.rows, "person"))
		}}
	}
	w.use(FormPackageByField)
	w.read(t)
	c := pick(w, contacts)
	held := normalSet(c.kind, valuesOf(p.rows, c.name))
	return element{written: model.Element{QuotaCode: model.QuotaCode(t.name), PackageCode: p.code, Field: c.name}, table: t, rows: func() []row {
		return filter(t.rows, func(r row) bool { return w.without != FormPackageByField && held[normal(c.kind, r[c.name])] })
	}}
}

// combination is the people whom some elements select, and the ids of the rows of the rule's source that matched.
type combination struct {
	own      *table
	selected people
	matched  map[string]bool
}

func newCombination(own *table) combination { return combination{own, people{}, map[string]bool{}} }

func (c combination) add(e element) {
	var members people
	if e.table == nil {
		members = e.keys()
	} else {
		rows := e.rows()
		members = e.table.peopleOf(rows)
		if e.table == c.own && e.written.Type != model.Diff {
			maps.Copy(c.matched, normalSet(text, valuesOf(rows, "id")))
		}
	}
	if e.written.Type == model.Union {
		maps.Copy(c.selected, members)
	} else {
		maps.DeleteFunc(c.selected, func(person string, _ bool) bool { return members[person] == (e.written.Type == model.Diff) })
	}
}

// read gives the rows that a pick reads, and the keys of the selected people who have none.
func (c combination) read() (rows []row, rowless []string) {
	byPerson := map[string][]row{}
	for _, r := range c.own.rows {
		byPerson[c.own.person(r)] = append(byPerson[c.own.person(r)], r)
	}
	for _, person := range slices.Sorted(maps.Keys(c.selected)) {
		theirs := byPerson[person]
		if matching := filter(theirs, func(r row) bool { return c.matched[r["id"]] }); len(matching) > 0 {
			theirs = matching
		}
		if len(theirs) == 0 && !strings.HasPrefix(person, keyless) {
			rowless = append(rowless, person)
		}
		rows = append(rows, theirs...)
	}
	return rows, rowless
}

func (w *World) normalRule(own *table) selector {
	w.use(FormElements)
	elements, written := w.elements(own, []int{1, 2, 2, 3, 4})
	w.made.Rule.RuleCondition = encode(written)
	return func(answer *Answer) (rows []row) {
		combined, rowless := newCombination(own), []string(nil)
		for _, e := range elements {
			combined.add(e)
			rows, rowless = combined.read()
			answer.step(model.StepElement, rows)
		}
		for _, key := range rowless {
			answer.drop(key, model.DropNoRow)
		}
		return rows
	}
}
