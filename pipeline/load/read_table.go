package load

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"crowdpick/internal/model"
	"crowdpick/pipeline/query"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/selection"
)

// keyCursor opens a cursor that is a key, since a table may gain or lose its key order between attempts.
const keyCursor = "key "

type tableReader struct {
	*attempt
	table *selection.Table
	// replay serves a table that has no key order.
	replay          replay
	key             []byte
	lowest, highest int64
}

func (a *attempt) openTable(ctx context.Context) (reader, error) {
	table, err := a.Selector().OpenTable(ctx, a.spec.From.Source, []byte(a.spec.Where), a.record.Run.QueuedAt)
	return &tableReader{attempt: a, table: table}, err
}

func (r *tableReader) close() { r.table.Close() }

func (r *tableReader) layout() layout {
	read := layout{key: r.table.Key.Name}
	for _, column := range r.table.Columns {
		f := field{model.Column{Name: column.Name, Kind: column.Kind}, column.Type, r.table.Zone}
		if r.inUTC(column) {
			f.zone = time.UTC
		}
		if column.Cipher != nil || column.Padded || column.Kind != model.KindPlain {
			f.Type = model.TypeText
		}
		read.fields = append(read.fields, f)
	}
	return read
}

// inUTC is true of an instant that becomes a tag. A file or a channel gets it as the database shows it.
func (r *tableReader) inUTC(column *query.Column) bool {
	return column.Type == model.TypeTimestamp && r.table.Dialect == query.MySQL{} && r.spec.To.Profiles()
}

func (r *tableReader) position() (string, float64) {
	if !r.table.InKeyOrder() {
		return r.replay.cursor(), share(r.replay.records, r.table.EstimatedRows)
	}
	key, _ := strconv.ParseInt(string(r.key), 10, 64)
	return keyCursor + string(r.key), share(key-r.lowest, r.highest-r.lowest)
}

func share(part, whole int64) float64 {
	if whole <= 0 {
		return 0
	}
	return min(max(float64(part)/float64(whole), 0), 1)
}

// narrow takes the next watermark before any row is read: a row that changes during the read then lies above it.
func (r *tableReader) narrow(ctx context.Context, to *pipe) error {
	if r.spec.UpdatedAt == "" {
		return nil
	}
	watermark, err := query.NewWatermark(r.table.Table, "updated_at", r.spec.UpdatedAt)
	if err != nil {
		return err
	}
	if r.record.Watermark != "" && !r.record.Run.All {
		r.table.Narrow(watermark.Since(r.record.Watermark, r.spec.Overlap.Duration))
	}
	if to.checkpoint.Cursor != "" {
		return nil
	}
	highest, err := r.table.Value(ctx, watermark.Highest())
	if err == nil {
		to.checkpoint.Watermark, err = watermark.Mark(highest, r.Clock.Now())
	}
	return err
}

func (r *tableReader) read(ctx context.Context, to *pipe) (err error) {
	after, byKey := strings.CutPrefix(to.checkpoint.Cursor, keyCursor)
	if to.checkpoint.Cursor != "" && byKey != r.table.InKeyOrder() {
		return errChanged
	} else if err := r.narrow(ctx, to); err != nil {
		return err
	}
	// Only the mapped columns are asked for, and the key after them.
	var columns []*query.Column
	for i, at := range to.from {
		column := r.table.Columns[at]
		if r.inUTC(column) {
			column = new(*column)
			column.InUTC = true
		}
		columns, to.from[i] = append(columns, column), i
	}
	if !r.table.InKeyOrder() {
		return r.replay.through(ctx, to, func(lines lines) error {
			return r.table.Each(ctx, columns, "", "", func(row rows.Row) error { return lines.row(r.replay.records+1, row) })
		})
	}
	if r.lowest, r.highest, err = r.table.KeyRange(ctx); err != nil {
		return err
	}
	return r.readByKey(ctx, to, append(slices.Clip(columns), r.table.Key), after)
}

func (r *tableReader) readByKey(ctx context.Context, to *pipe, columns []*query.Column, after string) error {
	if r.key = []byte(after); after != "" && to.recall != nil {
		err := r.table.Each(ctx, columns, "", after, func(row rows.Row) error {
			to.again(row)
			return nil
		})
		if err != nil {
			return err
		}
	}
	number := to.progress.Counts.Read
	return r.table.Each(ctx, columns, after, "", func(row rows.Row) error {
		r.key, number = append(r.key[:0], row[len(row)-1]...), number+1
		return to.row(ctx, origin{line: number}, row)
	})
}
