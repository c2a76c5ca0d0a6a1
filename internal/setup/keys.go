package setup

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"crowdpick/internal/model"
	"crowdpick/pipeline/sheet"
	"crowdpick/pipeline/source"
)

var (
	// thirdParty is a column that points to somebody other than whom the row is about.
	thirdParty = regexp.MustCompile(`(?i)owner|agent|manager|assign|creat|updat|sales|operator|staff|employee|refer|invit`)
	// contactList is a table whose rows are phones or emails, and whose own numbers are nobody's.
	contactList = regexp.MustCompile(`(?i)black|block|unsub|opt.?out|do.?not|dnc|suppress|黑名单|退订`)
)

// SetKey makes a column the key. A name like "id" would tie the table to every other with an id, so it gets the table's before it.
func (t *Table) SetKey(column string) {
	t.Key, t.KeyName = column, cmp.Or(t.points[column], column)
	if sheet.NamesAnyID(t.KeyName) {
		t.KeyName = oddLetters.ReplaceAllString(singular(t.Name), "_") + "_id"
	}
	for t.Hides(t.KeyName) {
		t.KeyName += "_key"
	}
}

// Hides reports whether a name for the key is that of another column.
func (t Table) Hides(name string) bool {
	return slices.ContainsFunc(t.Columns, func(column string) bool { return column != t.Key && strings.EqualFold(column, name) })
}

func singular(table string) string {
	if stem, cut := strings.CutSuffix(table, "ies"); cut {
		return stem + "y"
	}
	return strings.TrimSuffix(table, "s")
}

// namesPeople holds for a table such as "users".
func namesPeople(table string) bool { return sheet.NamesPerson(singular(table) + "id") }

func ownKey(found source.Surveyed) string {
	if len(found.PrimaryKey) == 1 {
		return found.PrimaryKey[0].Name
	} else if len(found.Unique) > 0 {
		return found.Unique[0].Name
	}
	return ""
}

// personColumn finds the column that says whom a row is about: by the table that it points to, or else by its name.
func personColumn(found source.Surveyed) string {
	for _, column := range found.Columns {
		is := sheet.NamesPerson(column.Name)
		if at := slices.IndexFunc(found.References, func(to source.Reference) bool { return to.Column == column.Name }); at >= 0 {
			is = namesPeople(found.References[at].Table)
		}
		if is && !thirdParty.MatchString(column.Name) {
			return column.Name
		}
	}
	return ""
}

func proposeKeys(tables []Table, surveyed []source.Surveyed) {
	var people []Table
	for i, found := range surveyed {
		table, own, person := &tables[i], ownKey(found), personColumn(found)
		contacts := slices.Concat(table.Named(model.KindPhone), table.Named(model.KindEmail))
		switch {
		case len(contacts) > 0 && person == "" && contactList.MatchString(table.Name):
			table.Key = contacts[0]
		// An order that has a phone on it is still a record of the person that it points to.
		case len(contacts) > 0 && own != "" && (person == "" || sheet.NamesPerson(own) || namesPeople(table.Name)):
			table.SetKey(own)
			people = append(people, *table)
		default:
			table.Key = person
		}
	}
	for i, found := range surveyed {
		table := &tables[i]
		table.points = map[string]string{}
		for _, column := range table.Columns {
			table.points[column] = pointedTo(people, found, column)
			if table.Key == "" && table.points[column] != "" && !thirdParty.MatchString(column) {
				table.Key = column
			}
		}
		table.SetKey(table.Key)
	}
}

// pointedTo gives the key of the people whom a column points to, by its foreign key or else by its name.
func pointedTo(people []Table, found source.Surveyed, column string) string {
	for _, table := range people {
		if slices.ContainsFunc(found.References, func(to source.Reference) bool {
			return to.Column == column && strings.EqualFold(to.Table, table.Name) && strings.EqualFold(cmp.Or(to.Target, table.Key), table.Key)
		}) {
			return table.KeyName
		}
	}
	if at := slices.IndexFunc(people, func(table Table) bool { return sheet.SameName(table.KeyName, column) }); at >= 0 {
		return people[at].KeyName
	}
	return ""
}

// ByKey groups the tables that have a key by its name, the largest group first.
func ByKey(tables []Table) (groups [][]*Table) {
	for i, table := range tables {
		if at := slices.IndexFunc(groups, func(group []*Table) bool { return group[0].KeyName == table.KeyName }); at >= 0 {
			groups[at] = append(groups[at], &tables[i])
		} else if table.Key != "" {
			groups = append(groups, []*Table{&tables[i]})
		}
	}
	slices.SortStableFunc(groups, func(a, b []*Table) int { return len(b) - len(a) })
	return groups
}
