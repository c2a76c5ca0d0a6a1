package query

import (
	"cmp"
	"slices"

	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
)

// List is the values of one field in a file: a package's, or else the one at Path.
type List struct {
	Package *model.Package
	Path    string
	// Local is true if Path is on this machine, and not on the FTP server.
	Local bool
	Field string
	Kind  model.FieldKind
	// Integer is true if the values are matched against whole numbers, which have no leading zeros.
	Integer bool
}

// Title names the list for people.
func (l *List) Title() string {
	if l.Package != nil {
		return "package " + model.Quote(l.Package.PackageName)
	}
	return "the file " + model.Quote(l.Path)
}

// against gives the list's values as a set for a column to be looked up in.
func (l List) against(column *Column) *Set {
	l.Kind = cmp.Or(l.Kind, column.Kind)
	l.Integer = l.Kind == model.KindPlain && column.Type == model.TypeInteger
	value := &Column{Name: l.Field, Type: model.TypeText, Kind: l.Kind}
	return &Set{Table: &Table{List: &l, Columns: []*Column{value}, Key: value}, Column: value, Where: Const(true), Kind: l.Kind}
}

func (*planner) inFile(c clause) (Node, error) {
	path, err := c.text()
	if err != nil || c.value[0] != '"' || files.CheckPath(path) != nil {
		return nil, model.Invalid(c.place, `%s is not a path on the FTP server; write it like "/packages/in/carrier.csv"`, model.MaskText(model.Shorten(string(c.value), 80)))
	}
	return Member{c.column, List{Path: path, Field: c.column.Name}.against(c.column)}, nil
}

func (p *planner) packageElement(place string, written model.Element, bound element) (element, error) {
	if written.All || len(written.ConditionMap) > 0 || written.Having != nil {
		return bound, model.Invalid(place, "has both a package and conditions; put the conditions in an INTER element of their own")
	}
	pkg, err := p.Package(written.PackageCode)
	if model.CodeOf(err) == model.CodeNotFound {
		return bound, model.Invalid(place+".packageCode", "%v", err)
	} else if err != nil {
		return bound, err
	}
	if !pkg.PullStatus.Ready() {
		return bound, model.Invalid(place+".packageCode", "package %s is at status %d (%s) and has no people yet; wait until it is picked", model.Quote(pkg.PackageName), pkg.PullStatus, pkg.PullStatus)
	}
	list := List{Package: &pkg, Field: cmp.Or(written.Field, pkg.KeyField)}
	var names []string
	for _, column := range pkg.Columns {
		if column.Hash == "" {
			names = append(names, column.Name)
		}
		if column.Name == list.Field {
			list.Kind = column.Kind
		}
	}
	bound.words = "the people of " + list.Title()
	switch {
	case len(names) == 0:
		return bound, model.Invalid(place+".packageCode", "package %s holds only hashed fields, which match nothing; use a package with the key", model.Quote(pkg.PackageName))
	case list.Field == "":
		return bound, model.Invalid(place+".field", "is missing, and package %s holds no key; name the column to match by", model.Quote(pkg.PackageName))
	case !slices.Contains(names, list.Field):
		return bound, model.Invalid(place+".field", "in package %s, %s", model.Quote(pkg.PackageName), model.Unknown("column", list.Field, names))
	case written.Field == "":
		bound.table = list.against(p.own.Key).Table
		return bound, p.count()
	}
	column, err := bound.table.Column(place+".field", list.Field)
	if err != nil {
		return bound, err
	}
	bound.where, bound.words = Member{column, list.against(column)}, bound.words+" by "+list.Field
	return bound, p.count()
}
