package query

import (
	"cmp"
	"slices"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

// standingList is an [excludes.NAME] section, with its source described.
type standingList struct {
	config.Exclude
	kind model.FieldKind
	// source and column are nil for a file.
	source *Table
	column *Column
	// ofKeys is true if the field is the key of some source.
	ofKeys bool
}

func (p *planner) describeList(place string, written config.Exclude) (list standingList, err error) {
	list = standingList{Exclude: written, kind: p.Config.FieldKind(written.Field)}
	if column := p.own.find(written.Field); column != nil && column.Kind != model.KindPlain {
		list.kind = column.Kind
	}
	if written.Source == "" {
		for _, source := range p.Config.Sources {
			list.ofKeys = list.ofKeys || source.Key == written.Field
		}
		return list, nil
	}
	if list.source, err = p.Table(place+".source", written.Source); err != nil {
		return list, err
	}
	if list.column, err = list.source.Column(place+".field", written.Field); err != nil {
		return list, model.Lasting("source.config", err)
	}
	list.kind, list.ofKeys = cmp.Or(list.column.Kind, list.kind), list.column == list.source.Key
	return list, nil
}

// targets gives the columns of a table that the list is matched against.
func (l standingList) targets(table *Table) (columns []*Column) {
	named := table.find(l.Field)
	switch {
	case l.kind == model.KindPhone || l.kind == model.KindEmail:
		return slices.DeleteFunc(slices.Clone(table.Columns), func(column *Column) bool { return column.Kind != l.kind && column != named })
	case l.ofKeys && l.kind == model.KindPlain && !table.Keyless && (l.source != nil || named == nil):
		return []*Column{table.Key}
	case named != nil:
		return []*Column{named}
	}
	return nil
}

// matches gives the ways in which a row can itself be on the list, by one of these columns.
func (l standingList) matches(columns []*Column) (matches []Match) {
	var set *Set
	for _, column := range columns {
		if path, onFTP := l.FTPPath(); set == nil && l.source == nil {
			set = List{Path: path, Local: !onFTP, Field: l.Field, Kind: l.kind}.against(column)
		} else if set == nil {
			set = &Set{Table: l.source, Column: l.column, Where: Const(true), Kind: cmp.Or(l.kind, column.Kind)}
			set.Integer = set.Kind == model.KindPlain && column.Type == model.TypeInteger && l.column.Type == model.TypeText
		}
		matches = append(matches, Match{column, Member{column, set}})
	}
	return matches
}

// listed is the rows of one table that are themselves on a list.
type listed struct {
	table   *Table
	matches []Match
	people  *Set
}

func (l listed) byKeyAlone() bool { return len(l.matches) == 1 && l.matches[0].Column == l.table.Key }

// named adds to a table's own matches those that make a row a listed person's by its key.
func (l listed) named(all []listed) []Match {
	matches := slices.Clone(l.matches)
	for _, other := range all {
		oneRow := other.table == l.table && algebra{keyKind: other.people.Kind}.onePerPerson(l.table)
		keyed := !l.table.Keyless && !other.table.Keyless
		if len(other.matches) > 0 && keyed && !oneRow && (!l.byKeyAlone() || !other.byKeyAlone()) {
			matches = append(matches, Match{l.table.Key, Member{l.table.Key, other.people}})
		}
	}
	return matches
}

func (p *planner) standing(name model.ExcludeName, written config.Exclude) (Exclusion, error) {
	exclusion := Exclusion{Name: string(name)}
	list, err := p.describeList("excludes."+string(name), written)
	if err != nil {
		return exclusion, err
	}
	base := p.base()
	if exclusion.readHere = list.source == nil || !list.source.Cluster; !exclusion.readHere && !base.Cluster {
		return exclusion, mixedPaths("exclude", base, list.source)
	}
	// A profile may lack a phone or email that another source knows.
	bridged := base.Direct || len(list.targets(base)) == 0 && len(list.targets(p.own)) == 0
	tables, err := p.kindred(bridged)
	if err != nil {
		return exclusion, err
	}
	all := make([]listed, len(tables))
	for i, table := range tables {
		var matches []Match
		if bridged || table == p.own || table == base {
			matches = list.matches(list.targets(table))
		} else if slices.Contains(list.targets(base), base.Key) {
			matches = list.matches([]*Column{table.Key})
		}
		all[i] = listed{table, matches, &Set{Table: table, Column: table.Key, Where: anyMatch(matches), Kind: cmp.Or(base.Key.Kind, table.Key.Kind)}}
	}
	if exclusion.Named = all[0].named(all); len(exclusion.Named) == 0 && !base.Returned {
		return exclusion, model.Invalid("exclude", "the list %s goes by %s, which this rule's rows lack, so its people could slip through; select that column or the key or, in sources.%s, give the field its kind or the key the name that it has in a source with that field",
			name, model.Quote(list.Field), p.own.Source)
	}
	for _, one := range all {
		named, known := one.named(all), (*Column)(nil)
		// The values that put these rows on the list are already matched against all columns of their kind.
		if len(named) == 1 && len(one.matches) == 1 && named[0].Column.Kind == list.kind {
			known = named[0].Column
		}
		exclusion.addContacts(p.own, one.table, anyMatch(named), known)
	}
	if list.source != nil {
		exclusion.addContacts(p.own, list.source, Const(true), list.column)
	}
	return exclusion, nil
}
