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

// SharedFields checks that packages can be compared by some fields, which default to the first one's key.
func SharedFields(fields []string, packages []model.Package) ([]string, error) {
	if first := packages[0]; len(fields) == 0 && first.KeyField != "" {
		fields = []string{first.KeyField}
	} else if len(fields) == 0 && len(first.Columns) == 1 {
		fields = first.ColumnNames()
	} else if len(fields) == 0 {
		return nil, model.Invalid("fields", "is missing, and package %s has no key; name the columns that identify a person", model.Quote(first.PackageName))
	}
	for _, name := range fields {
		var first model.Column
		for i, pkg := range packages {
			column, err := findColumn("fields", pkg, name)
			if i == 0 {
				first = column
			}
			if err = cmp.Or(err, alike("fields", first, packages[0], column, pkg)); err != nil {
				return nil, err
			}
		}
	}
	return fields, nil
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
