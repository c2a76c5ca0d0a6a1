package query

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"crowdpick/internal/model"
)

// Exclusion is people who must not be written.
type Exclusion struct {
	Name string
	// Named holds the ways in which a row of the plan's table can belong to one of them.
	Named []Match
	// Contacts finds their phones and emails, which are in the Keys of each scan.
	Contacts []Scan
	// Shared lists the columns of the plan's table that must hold none of those.
	Shared []*Column
	// readHere is true for a standing list that is not on the cluster.
	readHere bool
}

// Match is a condition on a row, with the column whose value makes it hold.
type Match struct {
	Column *Column
	Node   Node
}

func anyMatch(matches []Match) Node {
	nodes := make([]Node, len(matches))
	for i, match := range matches {
		nodes[i] = match.Node
	}
	return AnyOf(nodes...)
}

// UnreadExclusion says which exclusion a fault of an outside system was met in.
func UnreadExclusion(name string, err error) error {
	if failure, ok := errors.AsType[*model.Failure](err); ok {
		if failure.Passing && !strings.HasSuffix(err.Error(), model.MayPass) {
			err = fmt.Errorf("%w%s", err, model.MayPass)
		}
		return &model.Failure{Code: "exclude.read", Passing: failure.Passing, Cause: fmt.Errorf("the exclusion %s cannot be read, so nobody is let through: %w", model.Quote(name), err)}
	}
	return err
}

func (p *planner) planExclusions(plan *Plan, rule model.RuleSpec) error {
	for i, name := range rule.Exclude {
		if err := model.OneOf(fmt.Sprintf("exclude[%d]", i), "list", name, p.Config.ExcludeNames()); err != nil {
			return err
		}
		plan.Words += fmt.Sprintf("; excluding the list %s", name)
	}
	for _, name := range p.Config.ExcludeNames() {
		if list := p.Config.Excludes[name]; list.Always || slices.Contains(rule.Exclude, name) {
			exclusion, err := p.standing(name, list)
			if err != nil {
				return UnreadExclusion(string(name), err)
			}
			plan.Exclusions = append(plan.Exclusions, exclusion)
		}
	}
	if written := string(rule.ExcludeCondition); written == "" || written == "null" || written == "[]" {
		return nil
	}
	const place = "excludeCondition"
	if p.own.Keyless {
		return model.Invalid(place, "goes by key, which the query leaves out; select %s too", model.Quote(p.base().Key.Name))
	}
	// Its elements are on the source itself, also where a query stands in for that.
	own := p.own
	p.own = p.base()
	defer p.reversed(true)()
	people, err := p.elements(place, rule.ExcludeCondition)
	if p.own = own; err != nil {
		return UnreadExclusion(place, err)
	}
	tables, err := p.kindred(false)
	if err != nil {
		return UnreadExclusion(place, err)
	}
	plan.Exclusions = append(plan.Exclusions, p.byCondition(place, people, tables))
	plan.Words += "; excluding (" + people.words() + ")"
	return nil
}

// base is the rule's source as the database has it.
func (p *planner) base() *Table {
	if p.own.Query != nil {
		return p.own.Query.Source
	}
	return p.own
}

// kindred gives the rule's own table, and after it the sources about the same people that could know
// a phone or email in it or, if all, every one.
func (p *planner) kindred(all bool) ([]*Table, error) {
	base := p.base()
	tables := slices.Compact([]*Table{p.own, base})
	key := cmp.Or(p.keyName, p.Config.PeopleKey(base.Source))
	for _, name := range p.Config.SourceNames() {
		source, useful := p.Config.Sources[name], all
		for _, field := range source.Fields {
			useful = useful || slices.ContainsFunc(p.own.Columns, func(column *Column) bool { return column.isContact() && column.Kind == field.Kind })
		}
		if !useful || name == base.Source || source.Key != key || source.Flow != "" && !base.Cluster {
			continue
		}
		table, err := p.Table("exclude", name)
		if err != nil {
			return nil, err
		}
		tables = append(tables, table)
	}
	if !p.Profiles || base.Direct || key != p.Config.PeopleKey(model.ProfileSource) {
		return tables, nil
	}
	profiles, err := p.Table("exclude", model.ProfileSource)
	if err == nil && (all || len(profiles.Contacts()) > 0) {
		tables = append(tables, profiles)
	}
	return tables, err
}

func (p *planner) byCondition(name string, people algebra, tables []*Table) Exclusion {
	rowsOf := func(table *Table) Node {
		return people.fold(func(_ int, element element) Node { return people.includes(table, element) })
	}
	exclusion := Exclusion{Name: name, Named: []Match{{p.own.Key, rowsOf(p.own)}}}
	for _, element := range people.elements {
		tables = append(tables, element.table)
	}
	for i, table := range tables {
		if !slices.Contains(tables[:i], table) {
			exclusion.addContacts(p.own, table, rowsOf(table), nil)
		}
	}
	return exclusion
}

// addContacts adds the phones and emails of some rows, as far as own could share them. Those in
// the column known are left out.
func (e *Exclusion) addContacts(own, table *Table, where Node, known *Column) {
	scan := Scan{Table: table, Where: where}
	for _, column := range table.Columns {
		if column == known || !column.isContact() {
			continue
		}
		for _, shared := range own.Columns {
			if shared.Kind == column.Kind && !slices.Contains(scan.Keys, column) {
				scan.Keys = append(scan.Keys, column)
			}
			if shared.Kind == column.Kind && !slices.Contains(e.Shared, shared) {
				e.Shared = append(e.Shared, shared)
			}
		}
	}
	if len(scan.Keys) > 0 && !isConst(where, false) {
		e.Contacts = append(e.Contacts, scan)
	}
}
