package sheet

import (
	"slices"
	"strings"

	"crowdpick/internal/model"
)

// ProposeKind judges a column from elsewhere as that of a file is judged.
func ProposeKind(name string, values []string) model.FieldKind {
	body := make([]record, len(values))
	for i, value := range values {
		body[i].cells = [][]byte{[]byte(strings.TrimSpace(value))}
	}
	return proposeKind(name, 0, body)
}

// NamesPerson reports whether a column's name says that it identifies a person, as user_id does.
func NamesPerson(name string) bool { return personID.MatchString(FoldName(name)) }

// NamesAnyID reports whether a column's name says that it is an id, and not of what.
func NamesAnyID(name string) bool {
	return slices.Contains([]string{"id", "no", "pk", "key", "code", "编号", "序号"}, FoldName(name))
}
