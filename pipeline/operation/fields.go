package operation

import (
	"cmp"
	"fmt"
	"slices"

	"crowdpick/internal/model"
)

func findColumn(field string, pkg model.Package, name string) (model.Column, error) {
	if at := Place(pkg.Columns, name); at >= 0 {
		return pkg.Columns[at], nil
	}
	return model.Column{}, model.Invalid(field, "in package %s, %s", model.Quote(pkg.PackageName), model.Unknown("column", name, pkg.ColumnNames()))
}

var contactKinds = []model.FieldKind{model.KindPhone, model.KindEmail}

func ofKind(pkg model.Package, kind model.FieldKind) []model.Column {
	return slices.DeleteFunc(slices.Clone(pkg.Columns), func(column model.Column) bool { return column.Kind != kind })
}

func keyOrOnlyColumn(pkg model.Package) string {
	if len(pkg.Columns) == 1 {
		return cmp.Or(pkg.KeyField, pkg.Columns[0].Name)
	}
	return pkg.KeyField
}

// SharedFields checks that packages can be compared by some fields, which default to the first one's key.
func SharedFields(fields []string, packages []model.Package) ([]string, error) {
	fields, _, err := align(fields, packages)
	return fields, err
}

// align is SharedFields, and also gives copies of the packages in which the compared columns have the fields' names.
func align(fields []string, packages []model.Package) ([]string, []model.Package, error) {
	if key := keyOrOnlyColumn(packages[0]); len(fields) == 0 && key != "" {
		fields = []string{key}
	} else if len(fields) == 0 {
		return nil, nil, model.Invalid("fields", "is missing, and package %s has no key; name the columns that identify a person", model.Quote(packages[0].PackageName))
	}
	aligned := slices.Clone(packages)
	for _, name := range fields {
		owner := packages[max(slices.IndexFunc(packages, func(pkg model.Package) bool { return Place(pkg.Columns, name) >= 0 }), 0)]
		wanted, err := findColumn("fields", owner, name)
		if err != nil {
			return nil, nil, err
		}
		for i, pkg := range aligned {
			if Place(pkg.Columns, name) < 0 {
				at := counterpart(wanted, owner, pkg)
				// A column that an earlier field has claimed cannot stand for this one too.
				if at < 0 || slices.ContainsFunc(fields, func(field string) bool { return Place(pkg.Columns, field) == at }) {
					return nil, nil, model.Invalid("fields", "in package %s, %s%s", model.Quote(pkg.PackageName), model.Unknown("column", name, packages[i].ColumnNames()), contactHint(wanted, owner, pkg))
				}
				aligned[i] = renamed(pkg, at, wanted.Name)
			}
			if err := alike("fields", wanted, owner, aligned[i].Columns[Place(aligned[i].Columns, name)], pkg); err != nil {
				return nil, nil, err
			}
		}
	}
	return fields, aligned, nil
}

// counterpart finds the one column of pkg that can only mean owner's wanted column, or gives -1.
// Two keys are not matched just for being keys: an order's number is not a person's.
func counterpart(wanted model.Column, owner, pkg model.Package) int {
	bareList := func(pkg model.Package) bool { return len(pkg.Columns) == 1 && pkg.QuotaCode == "" }
	var name string
	if same := ofKind(pkg, wanted.Kind); slices.Contains(contactKinds, wanted.Kind) && len(same) == 1 {
		name = same[0].Name
	} else if wanted.Name == keyOrOnlyColumn(owner) && (bareList(owner) || bareList(pkg)) {
		name = keyOrOnlyColumn(pkg)
	}
	at := Place(pkg.Columns, name)
	if at < 0 || pkg.Columns[at].Kind != wanted.Kind || Place(owner.Columns, name) >= 0 {
		return -1
	}
	return at
}

// contactHint proposes a phone or email where two packages share no key.
func contactHint(wanted model.Column, owner, pkg model.Package) string {
	for _, kind := range contactKinds {
		if own := ofKind(owner, kind); wanted.Kind == model.KindPlain && len(own) > 0 && len(ofKind(pkg, kind)) == 1 {
			return "; or compare by " + model.Quote(own[0].Name)
		}
	}
	return ""
}

func renamed(pkg model.Package, at int, name string) model.Package {
	if Place(pkg.Columns, pkg.KeyField) == at {
		pkg.KeyField = name
	}
	pkg.Columns = slices.Clone(pkg.Columns)
	pkg.Columns[at].Name = name
	return pkg
}

func alike(field string, one model.Column, in model.Package, other model.Column, otherIn model.Package) error {
	if one.Kind == other.Kind && one.Hash == other.Hash {
		return nil
	}
	describe := func(column model.Column) string {
		kind := string(cmp.Or(column.Kind, "plain"))
		if column.Hash == "" {
			return kind
		}
		return fmt.Sprintf("%s hashed with %s", kind, column.Hash)
	}
	return model.Invalid(field, "%s is %s in package %s and %s in %s, so the same person would not match; use another field, or make the package again",
		model.Quote(one.Name), describe(one), model.Quote(in.PackageName), describe(other), model.Quote(otherIn.PackageName))
}

// mergedColumns gives the first package's columns, and after them those that only others have.
func mergedColumns(inputs []model.Package) (Output, error) {
	merged := like(inputs[0], "")
	merged.From, merged.Columns = inputs, slices.Clone(merged.Columns)
	owners := slices.Repeat(inputs[:1], len(merged.Columns))
	for _, input := range inputs[1:] {
		// A key that some rows lack would let them through every later comparison.
		if Place(input.Columns, merged.KeyField) < 0 {
			merged.KeyField = ""
		}
		for _, column := range input.Columns {
			if at := Place(merged.Columns, column.Name); at < 0 {
				merged.Columns, owners = append(merged.Columns, column), append(owners, input)
			} else if err := alike("packageCodes", merged.Columns[at], owners[at], column, input); err != nil {
				return merged, err
			}
		}
	}
	return merged, nil
}
