package screen

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/builder"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

const (
	plainKind = string(model.SaidPlain)
	noKey     = -1
)

// uploadPreview shows how a file was read, and lets the operator correct its columns and save it.
type uploadPreview struct {
	ui.Still
	desk   *desk
	upload model.Upload
	// columns and key are as the operator wants them. The table's rows number the columns.
	columns []model.Column
	key     int
	table   widget.Table[int]
	pane    widget.Pane
	// again returns to the form that the file was sent from.
	again func()
}

func newUploadPreview(d *desk, upload model.Upload, again func()) *uploadPreview {
	u := &uploadPreview{desk: d, upload: upload, columns: slices.Clone(upload.Columns), again: again}
	u.key = slices.IndexFunc(u.columns, func(column model.Column) bool { return column.Name == upload.KeyField })
	u.table = widget.Table[int]{ID: strconv.Itoa, Columns: []widget.Column[int]{
		{Title: lang.T("COLUMN"), Names: true, Width: 16, Grow: 1, Cell: func(at int) widget.Span { return widget.Plain(u.columns[at].Name) }},
		{Title: lang.T("KIND"), Width: 6, Cell: func(at int) widget.Span { return widget.Plain(cmp.Or(string(u.columns[at].Kind), plainKind)) }},
		{Title: lang.T("KEY"), Width: 3, Grow: 3, Cell: func(at int) widget.Span { return widget.Styled(theme.Accent, unless(at != u.key, lang.T("key"))) }},
	}}
	rows := make([]int, len(u.columns))
	for i := range rows {
		rows[i] = i
	}
	u.table.Set(rows)
	return u
}

func (u *uploadPreview) Title() string { return lang.F("Upload of %s", u.upload.FileName) }

func (u *uploadPreview) Actions() []ui.Action {
	save := helped(lang.T("save the file as a package"), ui.Do(keys.Save, u.askSave))
	change := explained(lang.T("change column"), lang.T("change the column's name or kind, or make it the key"), ui.Do(keys.Open, u.askColumn))
	change.Why = unless(len(u.columns) > 0, lang.T("the file has no column"))
	options := explained(lang.T("read again"), lang.T("read the file again, with another header, encoding or sheet"), ui.Do(keys.Edit, func() { u.desk.Leave(u); u.again() }))
	pages := slices.DeleteFunc(u.pane.Actions(), func(move ui.Action) bool { return move.Key != keys.PageDown && move.Key != keys.PageUp })
	moves := u.table.Moves()
	for _, move := range moves { // The sample's columns lie left and right.
		if sideways := map[*keys.Key]*keys.Key{keys.Up: keys.Left, keys.Down: keys.Right}[move.Key]; sideways != nil {
			moves = append(moves, ui.Action{Key: sideways, Run: move.Run})
		}
	}
	return slices.Concat([]ui.Action{save, change, options}, pages, moves)
}

func (u *uploadPreview) keyField() string {
	if u.key == noKey {
		return ""
	}
	return u.columns[u.key].Name
}

func (u *uploadPreview) askColumn() {
	at, _ := u.table.Current()
	column, others := u.columns[at], slices.Delete(slices.Clone(u.columns), at, at+1)
	kinds := []string{plainKind}
	for _, kind := range model.PersonalKinds {
		kinds = append(kinds, string(kind))
	}
	u.desk.Show(widget.NewForm(u.desk.Env, widget.FormSpec[map[string]string]{
		Title: lang.F("Column %s", model.Quote(column.Name)), About: lang.T("Operations match the columns of packages by name and kind."),
		Fields: []widget.Field{
			{Name: "kind", Label: lang.T("Kind"), Proposed: string(column.Kind), Choices: kinds, Hint: lang.T("all but plain are masked on screen")},
			toggle("key", lang.T("Key"), lang.T("whether it identifies the person"), at == u.key, nil),
			{Name: "name", Label: lang.T("Name"), Proposed: column.Name},
		},
		Submit: func(values map[string]string) ui.Work[map[string]string] {
			return func(context.Context) (map[string]string, error) {
				if values["name"] == "" || slices.ContainsFunc(others, func(other model.Column) bool { return other.Name == values["name"] }) {
					return nil, model.Invalid("name", "%s", lang.T("is empty or taken; give one that no other column has"))
				}
				return values, nil
			}
		},
		Done: func(values map[string]string, _ bool) tea.Cmd {
			u.columns[at].Name, u.columns[at].Kind = values["name"], model.FieldKind(unless(values["kind"] == plainKind, values["kind"]))
			if values["key"] == lang.T(yes) {
				u.key = at
			} else if u.key == at {
				u.key = noKey
			}
			return nil
		},
	}))
}

func (u *uploadPreview) askSave() {
	const distinctField = "distinctFields"
	skip := lang.T("drop those lines")
	d, upload := u.desk, u.upload
	request := model.SaveUpload{UploadID: upload.UploadID, Columns: slices.Clone(u.columns), KeyField: new(u.keyField())}
	for at, column := range u.columns {
		if column.Kind != upload.Columns[at].Kind {
			request.Columns[at].Kind = cmp.Or(column.Kind, model.SaidPlain)
		}
	}
	d.Show(widget.NewForm(d.Env, widget.FormSpec[model.Package]{
		Title: lang.F("Save %s", upload.FileName), About: u.size() + ".",
		Fields: []widget.Field{
			nameInput(strings.TrimSuffix(upload.FileName, filepath.Ext(upload.FileName))),
			{Name: "skipProblems", Label: lang.T("Problems"), Choices: []string{lang.T("refuse the file"), skip}, Hint: lang.T("a person on a dropped line is not in the package"),
				When: func(map[string]string) bool { return upload.ProblemCount > 0 }},
			{Name: tagsField, Label: lang.T("Tags"), Hint: lang.T(commas)},
			{Name: distinctField, Label: lang.T("Distinct"), Hint: lang.T("of rows that agree on these columns the first is kept; empty for the key")},
		},
		Submit: func(values map[string]string) ui.Work[model.Package] {
			request := request
			request.PackageName, request.SkipProblems = values[nameField], values["skipProblems"] == skip
			request.Tags, request.DistinctFields = builder.Split(values[tagsField]), builder.Split(values[distinctField])
			return func(ctx context.Context) (model.Package, error) {
				if upload.ProblemCount > 0 && !request.SkipProblems {
					return model.Package{}, model.Invalid("skipProblems", lang.T("%s cannot be read; mend the file, or press → to drop them"), plural(upload.ProblemCount, "line", "lines"))
				}
				return d.API.SaveUpload(ctx, request)
			}
		},
		Done: func(pkg model.Package, stillOpen bool) tea.Cmd {
			d.Leave(u)
			return d.announce(pkg, stillOpen, lang.F("Saved %s with %s.", model.Quote(pkg.PackageName), people(pkg.PeopleNumber)))
		},
	}))
}

func (u *uploadPreview) size() string {
	return plural(u.upload.Records, "row", "rows") + ", " + cmp.Or(unless(u.key == noKey, lang.F("key %s", u.keyField())), lang.T("no key")) + u.drops() + unless(u.upload.HasHead, lang.T(", no header")) +
		unless(u.upload.ProblemCount == 0, ", "+plural(u.upload.ProblemCount, "problem", "problems"))
}

// drops is known only for the key that the file was read by.
func (u *uploadPreview) drops() string {
	switch {
	case u.key == noKey:
		return ""
	case u.upload.Columns[u.key].Name != u.upload.KeyField || u.upload.Columns[u.key].Kind != u.columns[u.key].Kind:
		return lang.T(" drops any repeats")
	}
	return unless(u.upload.Duplicates == 0, lang.F(" drops %s", plural(u.upload.Duplicates, "duplicate", "duplicates")))
}

// sample also masks the columns that the operator has called personal.
func (u *uploadPreview) sample() model.Sample {
	sample := model.Sample{Columns: u.columns}
	for _, row := range u.upload.Sample.Rows {
		row = slices.Clone(row)
		for i := range min(len(row), len(u.columns)) {
			if u.upload.Columns[i].Kind == model.KindPlain {
				row[i] = u.columns[i].Kind.Mask(row[i])
			}
		}
		sample.Rows = append(sample.Rows, row)
	}
	return sample
}

func (u *uploadPreview) Click(window []string, x, y int) (tea.Cmd, bool) {
	return u.table.Click(window, x, y)
}

func (u *uploadPreview) View(width, height int) []string {
	top, style := min(len(u.columns)+3, height*2/5), theme.Good
	doc := widget.Doc{Width: widget.Inner(width)}
	if problems := u.upload.Problems; len(problems) > 0 {
		style = theme.Warning
		doc.Heading(lang.T("Problems"), unless(int64(len(problems)) == u.upload.ProblemCount, lang.F("the first %d of %s", len(problems), display.Count(u.upload.ProblemCount))))
		for _, problem := range problems {
			doc.Hang(widget.Line(widget.Styled(theme.Bad, lang.F("✗ line %d  ", problem.Line))), widget.Plain(problem.Message))
		}
		doc.Gap()
	}
	// A sample that is too wide follows the cursor.
	sample, from := u.sample(), 0
	if (&widget.Doc{Width: doc.Width}).Sample(sample, 0) {
		from, _ = u.table.Current()
	}
	doc.Sample(sample, from)
	return append(
		widget.Box(u.Title(), widget.Styled(style, u.size()), u.table.View(doc.Width, top-2), width, top),
		u.pane.View(lang.F("Not saved yet%s", unless(len(doc.Lines) <= height-top-2, lang.T("; pgdn scrolls"))), doc.Lines, width, height-top)...)
}
