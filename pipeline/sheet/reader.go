package sheet

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

	"crowdpick/internal/model"
	"crowdpick/pipeline/rows"
)

const (
	// The look-ahead ends at whichever of these comes first.
	aheadRows  = 200
	aheadBytes = 4 << 20
	// rowsPerCancelCheck keeps the context's lock off the path of each line.
	rowsPerCancelCheck = 1024
)

// NoKey is Reader.Key when no column tells people apart.
const NoKey = -1

// Reader streams the table in a file.
type Reader struct {
	// HeaderLine is 0 if the file has no header.
	HeaderLine int
	// Columns have distinct names, such as "column2" where the file gives none, and proposed kinds.
	// Key is the index of the proposed key, or NoKey. Both may be changed before Each, which checks values by them.
	Columns []model.Column
	Key     int
	// Keys are the columns that the first rows allow as the key, best first.
	Keys []Candidate
	// Doubt is set if Options.Header should have been given, since the file can be read in two ways.
	Doubt *Problem
	// Verbatim makes Each hand over values as they are written, and find fault only with a rounded id or contact.
	Verbatim bool

	source source
	header [][]byte
	ahead  []record
	// The table is cells[first:end] of each record; around it are empty columns.
	first, end int
	// listsCodes is true of a file that is one column of ids.
	listsCodes bool
}

// Open reads as far as is needed to describe the table. An empty file has no columns.
// Errors of content come back unchanged; faults in the file are a *Problem.
func Open(ctx context.Context, content io.Reader, options Options) (*Reader, error) {
	return open(ctx, content, nil, options)
}

func open(ctx context.Context, content io.Reader, wanted *Field, options Options) (*Reader, error) {
	from, err := openSource(ctx, content, options)
	if err != nil {
		return nil, err
	}
	r := &Reader{source: from, Key: NoKey}
	if err = r.lookAhead(); err == nil && len(r.ahead) > 0 {
		err = r.describe(findTop(r.ahead, wanted, options.Header))
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	r.listsCodes = len(r.Columns) == 1 && (wanted == nil || idName.MatchString(wanted.Name)) && areCodes(r.first, r.ahead)
	if wanted == nil && options.Header == HeaderAuto && len(r.Columns) > 0 {
		r.Doubt = r.doubt()
	}
	return r, nil
}

// Close deletes what was spooled. It does not close the content.
func (r *Reader) Close() error { return r.source.close() }

func (r *Reader) lookAhead() error {
	for size := 0; len(r.ahead) < aheadRows && size < aheadBytes; {
		next, err := r.source.next()
		if isEnd(err) {
			break
		} else if err != nil {
			return err
		}
		kept := *next
		kept.cells = make([][]byte, len(next.cells))
		for at, cell := range next.cells {
			kept.cells[at], size = bytes.Clone(cell), size+len(cell)
		}
		r.ahead = append(r.ahead, kept)
	}
	return nil
}

func (r *Reader) describe(found top) error {
	table := r.ahead[found.titles:]
	written := commonest(table, func(row record) int { return row.written })
	if r.ahead = table; found.hasHeader {
		if table[0].fault != nil {
			return table[0].fault
		}
		r.HeaderLine, r.header, r.ahead, written = table[0].line, table[0].cells, table[1:], table[0].written
	}
	r.first = MaxColumns
	for _, row := range table {
		if at := slices.IndexFunc(row.cells, isFilled); at >= 0 {
			r.first, r.end = min(r.first, at), max(r.end, min(len(row.cells), written))
		}
	}
	if r.end <= r.first {
		r.first, r.end = 0, 1
	}
	taken := map[string]bool{}
	for at := r.first; at < r.end; at++ {
		given := r.nameAt(at)
		name := given
		for suffix := at - r.first + 1; name == "" || taken[FoldName(name)]; suffix++ {
			if name = fmt.Sprintf("%s_%d", given, suffix); given == "" {
				name = fmt.Sprintf("column%d", suffix)
			}
		}
		taken[FoldName(name)] = true
		r.Columns = append(r.Columns, model.Column{Name: name, Kind: proposeKind(given, at, r.ahead)})
	}
	if r.Keys = proposeKeys(r.Columns, r.first, r.ahead); len(r.Keys) > 0 {
		r.Key = r.Keys[0].At
	}
	return nil
}

// HasGaps reports whether a column is empty in any of the rows by which the table was judged. Call it before Each.
func (r *Reader) HasGaps(column int) bool {
	return slices.ContainsFunc(r.ahead, func(row record) bool { return row.written >= r.end && len(row.cell(r.first+column)) == 0 })
}

func isFilled(cell []byte) bool { return len(cell) > 0 }

func (r *Reader) nameAt(cell int) string {
	if cell >= len(r.header) {
		return ""
	}
	return string(r.header[cell])
}

// Each hands use every sound row, which is valid only during the call and has nil for an empty cell.
// It hands skip the fault of every other row, and goes on if skip returns nil. A fault that spoils
// the rest of the file is returned, as are the errors of use, skip and the content. Call it once.
func (r *Reader) Each(ctx context.Context, use func(line int, row rows.Row) error, skip func(*Problem) error) error {
	row := make(rows.Row, len(r.Columns))
	return r.eachRecord(ctx, func(next *record) error {
		for at, column := range r.Columns {
			value := next.cell(r.first + at)
			identifies := at == r.Key || isContact(column.Kind)
			if identifies && !r.Verbatim || isRounded(value) && (identifies || isLostID(column.Name, value)) {
				var fault string
				if value, fault = identifyPerson(value, column.Kind); fault != "" {
					return skip(problemAt(next.line, "in column %s, %s", quoted(column.Name), fault))
				}
			} else if !r.Verbatim {
				value = unwrap(value)
			}
			if row[at] = value[:len(value):len(value)]; len(value) == 0 {
				row[at] = nil
			}
		}
		return use(next.line, row)
	}, skip)
}

// eachRecord hands use the records that fit the table.
func (r *Reader) eachRecord(ctx context.Context, use func(*record) error, skip func(*Problem) error) error {
	for count := 0; ; count++ {
		if count%rowsPerCancelCheck == 0 && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		next, err := r.next()
		switch {
		case isEnd(err):
			return nil
		case err != nil:
		case next.fault != nil:
			err = skip(next.fault)
		case r.isRemark(next) && !slices.EqualFunc(next.cells, r.header, bytes.Equal):
			err = skip(problemAt(next.line, "it looks like a title or a footer, and no person; delete it"))
		case len(next.cells) > r.end || next.written < r.end || slices.ContainsFunc(next.cells[:min(r.first, len(next.cells))], isFilled):
			err = skip(r.ragged(next))
		case len(next.cells) > r.first+1 && isTotal(next.cells[r.first:]):
			err = skip(problemAt(next.line, "it looks like a row of totals; delete it, or if it is a person, put another column first"))
		case !slices.EqualFunc(next.cells, r.header, bytes.Equal): // Files that were joined repeat their header.
			err = use(next)
		}
		if err != nil {
			return err
		}
	}
}

func (r *Reader) next() (*record, error) {
	if len(r.ahead) == 0 {
		return r.source.next()
	}
	next := &r.ahead[0]
	r.ahead = r.ahead[1:]
	return next, nil
}

func (r *Reader) ragged(row *record) *Problem {
	switch {
	case row.written < r.end:
		return problemAt(row.line, "it has only %d of the table's %d columns; add the missing separators, or delete the line if it is no person", row.written, r.end)
	case len(row.cells) > r.end:
		return problemAt(row.line, "it has %d columns where the table has %d; write one person a line, and put a value that holds a separator in quotes", len(row.cells), r.end)
	}
	return problemAt(row.line, "it has a value left of the table; move it into its column or delete it")
}
