package sheet

import (
	"context"
	"io"
	"slices"
	"strings"
	"unicode"

	"crowdpick/internal/model"
)

// These bound the headers that a message names.
const (
	maxListedNames = 12
	maxNameLetters = 60
)

// Field is the column that a caller wants.
type Field struct {
	Name string
	Kind model.FieldKind
}

// EachValue hands use each non-empty, space-trimmed value of the wanted field. The value is valid only
// during the call. Errors of content and of use come back unchanged; the first fault in the file is a *Problem.
func EachValue(ctx context.Context, content io.Reader, field Field, options Options, use func(value []byte) error) error {
	r, err := open(ctx, content, &field, options)
	if err != nil {
		return err
	}
	defer r.Close()
	if len(r.Columns) == 0 {
		return nil
	}
	column, err := r.find(field)
	if err != nil {
		return err
	}
	column += r.first
	read := identify
	if idName.MatchString(field.Name) {
		read = identifyPerson
	}
	return r.eachRecord(ctx, func(row *record) error {
		value, fault := read(row.cell(column), field.Kind)
		if fault != "" {
			return &Problem{Line: row.line, Message: fault}
		}
		if len(value) == 0 {
			return nil
		}
		return use(value)
	}, func(problem *Problem) error { return problem })
}

// find gives the index of the one column that holds the field.
func (r *Reader) find(field Field) (int, error) {
	var named, alike []int
	for at, column := range r.Columns {
		if name := r.nameAt(r.first + at); name != "" && SameName(name, field.Name) {
			named = append(named, at)
		}
		if isContact(field.Kind) && column.Kind == field.Kind {
			alike = append(alike, at)
		}
	}
	line, name := r.HeaderLine, model.Quote(field.Name)
	if line == 0 {
		line = r.ahead[0].line
	}
	switch {
	case len(named) == 1:
		return named[0], nil
	case len(named) > 1:
		return 0, problemAt(line, "columns %d and %d are both named %s; rename or delete one", r.first+named[0]+1, r.first+named[1]+1, name)
	case len(alike) == 1:
		return alike[0], nil
	case len(alike) > 1:
		return 0, problemAt(line, "no column is named %s, and both %s and %s look like %ss; name the right one %s in a header",
			name, quoted(r.Columns[alike[0]].Name), quoted(r.Columns[alike[1]].Name), field.Kind, name)
	case len(r.Columns) == 1:
		return 0, r.checkList(field, line)
	case r.HeaderLine == 0:
		return 0, problemAt(line, "the file has %d columns and no header; add a first line that names one of them %s, or write one value a line", len(r.Columns), name)
	}
	names := make([]string, len(r.Columns))
	for at, column := range r.Columns {
		names[at] = model.Shorten(model.MaskText(column.Name), maxNameLetters)
	}
	return 0, problemAt(line, "the header has %s: %s (rename the right column to %s)", listNames(names), model.Unknown("column", field.Name, names), name)
}

// checkList refuses a file of one column that is plainly no list of the field.
func (r *Reader) checkList(field Field, line int) error {
	if header := r.nameAt(r.first); isContact(field.Kind) && idName.MatchString(header) {
		return problemAt(line, "the only column is named %s and does not look like %ss; if it is the right list, name it %s", quoted(header), field.Kind, model.Quote(field.Name))
	}
	if r.HeaderLine > 0 {
		return nil
	}
	words := strings.FieldsFunc(string(r.ahead[0].cell(r.first)), func(letter rune) bool {
		return unicode.IsSpace(letter) || strings.ContainsRune("|:，；、", letter)
	})
	if len(words) > 1 && slices.ContainsFunc(words, func(word string) bool { return SameName(word, field.Name) }) {
		return problemAt(line, "it names %s among other words; separate columns by commas, semicolons or tabs, or leave the name alone on its line", model.Quote(field.Name))
	}
	return nil
}

func listNames(names []string) string {
	var shown []string
	for _, name := range names[:min(len(names), maxListedNames)] {
		shown = append(shown, quoted(name))
	}
	if len(names) > len(shown) {
		shown = append(shown, "…")
	}
	return strings.Join(shown, ", ")
}
