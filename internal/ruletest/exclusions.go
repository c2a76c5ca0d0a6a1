package ruletest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"crowdpick/internal/model"
)

// list is a standing list: a field of a source or, without one, a file.
type list struct {
	name   model.ExcludeName
	source *table
	field  column
	values []string
	always bool
}

func (l list) path() string { return "/lists/" + string(l.name) + ".csv" }

func (w *World) addLists(always bool) {
	ofSource := func(name model.ExcludeName, source, field string) {
		t := w.table(source)
		w.lists = append(w.lists, list{name: name, source: t, field: t.column(field), values: valuesOf(t.rows, field)})
	}
	ofFile := func(l list) { w.lists, w.files[l.path()] = append(w.lists, l), l.values }
	ofSource("blocked", "blocked", "person")
	ofSource("blocked_phones", "blocked", "mobile")
	ofSource("optouts", "optouts", "holder")
	ofSource("optout_mails", "optouts", "email")
	ofFile(list{name: "do_not_call", field: column{name: "mobile", kind: phone}, values: []string{"+86 138 0000 0002", "13800000003", "139-0000-0011"}})
	ofFile(list{name: "accounts", field: column{name: "person"}, values: []string{w.anyKey(), w.anyKey(), "7"}})
	ofFile(list{name: "recalls", field: column{name: "product"}, values: []string{"ann", "北京"}})
	if always {
		ofFile(list{name: "everywhere", field: column{name: "person"}, values: []string{w.anyKey()}, always: true})
	}
	slices.SortFunc(w.lists, func(a, b list) int { return cmp.Compare(a.name, b.name) })
}

// Excludes is the config's sections for the standing lists.
func (w *World) Excludes() string {
	config := &strings.Builder{}
	for _, l := range w.lists {
		fmt.Fprintf(config, "[excludes.%s]\nfield = %q\nalways = %t\n", l.name, l.field.name, l.always)
		if l.source != nil {
			fmt.Fprintf(config, "source = %q\n", l.source.name)
		} else {
			fmt.Fprintf(config, "file = %q\n", "ftp:"+l.path())
		}
	}
	return config.String()
}

// columnsFor gives the columns of t that a list is matched against.
func (w *World) columnsFor(l list, t *table) []column {
	named := t.columnsWhere(func(c column) bool { return c.name == l.field.name })
	someKey := slices.ContainsFunc(w.all, func(other *table) bool { return other.key == l.field.name })
	switch {
	case l.field.isContact():
		return t.columnsWhere(func(c column) bool { return c.kind == l.field.kind || c.name == l.field.name })
	case l.source != nil && l.field.name == l.source.key, l.source == nil && len(named) == 0 && someKey:
		return []column{t.column(t.key)}
	}
	return named
}

// exclusion names people. Their contacts are looked for in the tables it reads.
type exclusion struct {
	forms []Form
	reads []*table
	named func() people
	// source is the table of a standing list, in which every row is an excluded person's.
	source *table
}

// standing reports false for a list that a rule on own cannot use.
func (w *World) standing(l list, own *table) (exclusion, bool) {
	made, searched := exclusion{forms: []Form{FormFileList}}, []*table{own}
	if l.source != nil {
		made.forms, made.reads, made.source = []Form{FormSourceList}, []*table{l.source}, l.source
	}
	if l.source != nil && l.source.remote != own.remote {
		made.forms = append(made.forms, FormOtherDatabaseList)
	}
	if l.always {
		made.forms = append(made.forms, FormAlways)
	}
	if len(w.columnsFor(l, own)) == 0 {
		searched = filter(w.all, func(t *table) bool { return t.key == own.key && len(w.columnsFor(l, t)) > 0 })
		made.forms, made.reads = append(made.forms, FormBridge), append(made.reads, searched...)
	}
	listed, whole := normalSet(l.field.kind, l.values), map[string]bool{}
	for value := range listed {
		whole[strings.TrimLeft(strings.TrimSpace(value), "0")] = true
	}
	made.named = func() people {
		named := people{}
		for _, t := range w.all {
			var columns []column
			if slices.Contains(searched, t) {
				columns = w.columnsFor(l, t)
			} else if t.key == own.key && slices.Contains(names(w.columnsFor(l, own)), own.key) {
				columns = []column{t.column(t.key)}
			}
			for _, c := range filter(columns, w.isSeen) {
				maps.Copy(named, t.peopleOf(filter(t.rows, func(r row) bool {
					return listed[normal(l.field.kind, r[c.name])] || c.kind == integer && r[c.name] != null && whole[r[c.name]]
				})))
			}
		}
		return named
	}
	return made, len(searched) > 0
}

func (w *World) excludeCondition(own *table) exclusion {
	defer w.reverse(true)()
	elements, written := w.elements(own, []int{1, 1, 2, 3})
	w.made.Rule.ExcludeCondition = encode(written)
	made := exclusion{forms: []Form{FormExcludeCondition}, named: func() people {
		combined := newCombination(own)
		for _, e := range elements {
			combined.add(e)
		}
		return combined.selected
	}}
	for _, e := range elements {
		if e.table != nil {
			made.reads = append(made.reads, e.table)
		}
	}
	return made
}

// exclusions makes those of a rule, in the order in which they apply.
func (w *World) exclusions(own *table) (all []exclusion) {
	asking := w.chance(3)
	for _, l := range w.lists {
		made, usable := w.standing(l, own)
		asked := usable && asking && w.chance(4)
		if asked {
			// Written backwards, since the rule's order must not count.
			w.made.Rule.Exclude = slices.Insert(w.made.Rule.Exclude, 0, l.name)
		}
		if asked || l.always {
			all = append(all, made)
		}
	}
	if w.chance(5) {
		all = append(all, w.excludeCondition(own))
	}
	for i := range all {
		e := &all[i]
		if slices.ContainsFunc(own.columns, column.isContact) {
			e.reads = append(e.reads, filter(w.all, func(t *table) bool { return t.key == own.key && slices.ContainsFunc(t.columns, column.isContact) })...)
		}
		w.use(append(e.forms, FormSharedContact)...)
		for _, t := range append(e.reads, own) {
			w.read(t)
			if slices.ContainsFunc(t.columns, func(c column) bool { return c.isContact() && c.cipher != "" }) {
				w.use(FormEncrypted)
			}
		}
	}
	return all
}

type contact struct {
	kind  kind
	value string
}

func (w *World) contacts(t *table, r row) (all []contact) {
	for _, c := range t.columnsWhere(w.isSeen) {
		if value := normal(c.kind, r[c.name]); c.isContact() && value != "" {
			all = append(all, contact{c.kind, value})
		}
	}
	return all
}

// exclude gives the rows that an exclusion leaves.
func (w *World) exclude(answer *Answer, e exclusion, own *table, rows []row) (left []row) {
	if slices.Contains(e.forms, w.without) {
		return rows
	}
	named, theirs := e.named(), map[contact]bool{}
	for _, t := range append(e.reads, own) {
		for _, r := range filter(t.rows, func(r row) bool { return t == e.source || named[t.person(r)] }) {
			for _, c := range w.contacts(t, r) {
				theirs[c] = w.without != FormSharedContact
			}
		}
	}
	// A query's row without a key cannot be traced to the source's.
	byKeyOnly := w.made.Rule.ConditionType == model.ConditionSQL && e.forms[0] == FormExcludeCondition
	for _, r := range rows {
		switch {
		case named[own.person(r)] && (!byKeyOnly || !strings.HasPrefix(own.person(r), keyless)):
			answer.drop(r[own.key], model.DropExcluded)
		case slices.ContainsFunc(w.contacts(own, r), func(c contact) bool { return theirs[c] }):
			answer.drop(r[own.key], model.DropSharedContact)
		default:
			left = append(left, r)
		}
	}
	answer.step(model.StepExclusion, left)
	return left
}
