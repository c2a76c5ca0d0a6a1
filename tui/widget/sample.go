package widget

import (
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/theme"
)

// Sample adds a sample's rows from the column numbered from, and reports whether more columns follow.
func (d *Doc) Sample(sample model.Sample, from int) (more bool) {
	from = min(from, len(sample.Columns))
	var header []string
	for _, column := range sample.Columns[from:] {
		header = append(header, column.Name)
	}
	rows := make([][]string, len(sample.Rows))
	for i, row := range sample.Rows {
		rows[i] = row[min(from, len(row)):]
	}
	grid, shown := Grid(header, rows, d.Width)
	state, part := Faint(lang.T("  masked")), ""
	if sample.Revealed {
		state = Styled(theme.Warning, lang.T("  revealed, and recorded in the audit log"))
	}
	if shown < len(sample.Columns) {
		part = lang.F("  ←→ columns %d–%d of %d", from+1, from+shown, len(sample.Columns))
	}
	d.Add(Styled(theme.Heading, lang.T("Sample")), state, Faint(part))
	d.Lines = append(d.Lines, grid...)
	if len(rows) == 0 {
		d.Add(Faint(lang.T("There is nobody in it.")))
	}
	return shown < len(header)
}
