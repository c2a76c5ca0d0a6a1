package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"crowdpick/internal/model"
	"crowdpick/pipeline/rows"
	"crowdpick/store"
)

const (
	bulkRows        = 16 << 10
	batchBytes      = 8 << 20
	maxFaultLetters = 300
)

// pipe takes a reader's rows through the mapping to a writer, and records a checkpoint after each batch.
type pipe struct {
	mapping
	habits
	reader reader
	writer writer
	save   func(store.Checkpoint, model.LoadProgress) error

	checkpoint store.Checkpoint
	// progress counts a row once it is written or known to be bad.
	progress model.LoadProgress
	batch    batch
	mapped   rows.Row
}

func (p *pipe) extract(row rows.Row) rows.Row {
	p.mapped = p.mapped[:0]
	for _, at := range p.from {
		p.mapped = append(p.mapped, row[at])
	}
	return p.mapped
}

// row takes a row that is valid only during the call.
func (p *pipe) row(ctx context.Context, from origin, row rows.Row) error {
	p.batch.Add(p.extract(row))
	p.batch.origins = append(p.batch.origins, from)
	if count, size := p.batch.Size(); count < p.batchRows && size < batchBytes {
		return nil
	}
	return p.flush(ctx)
}

// again takes a row that an earlier attempt has written.
func (p *pipe) again(row rows.Row) {
	if p.recall != nil {
		p.recall(p.extract(row))
	}
}

// drop counts a line that is not loaded.
func (p *pipe) drop(reason model.DropReason, from origin, message string) {
	p.progress.Counts.Read++
	p.progress.Counts.Dropped[reason]++
	if len(p.progress.Faults) < model.KeptLoadFaults {
		p.progress.Faults = append(p.progress.Faults, model.LoadFault{Line: from.line, Of: from.of, Message: model.Shorten(message, maxFaultLetters)})
	}
}

// flush writes what is gathered. On return all that was handed in is durable, and counted.
func (p *pipe) flush(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if count := len(p.batch.origins); count > 0 {
		refusals, err := p.writer.write(ctx, &p.batch)
		if err != nil {
			return err
		}
		p.count(refusals)
		p.batch.Reset()
		p.batch.origins = p.batch.origins[:0]
	}
	p.checkpoint.Cursor, p.progress.Fraction = p.reader.position()
	return p.commit()
}

func (p *pipe) count(refusals []refusal) {
	taken := int64(len(p.batch.origins) - len(refusals))
	p.progress.Counts.Read, p.progress.Counts.Written = p.progress.Counts.Read+taken, p.progress.Counts.Written+taken
	if len(refusals) == 0 {
		return
	}
	written, keyAt := p.batch.Rows(), p.written.at(p.written.key)
	for _, refused := range refusals {
		from := p.batch.origins[refused.index]
		if _, isTable := p.reader.(*tableReader); isTable && keyAt >= 0 {
			from.of = "key " + model.MaskText(p.written.fields[keyAt].Kind.Mask(string(written[refused.index][keyAt])))
		}
		p.drop(model.DropRefused, from, refused.reason)
	}
}

func (p *pipe) commit() error {
	progress := p.progress
	progress.Counts.Dropped, progress.Faults = maps.Clone(progress.Counts.Dropped), slices.Clone(progress.Faults)
	slices.SortStableFunc(progress.Faults, byLine)
	return p.save(p.checkpoint, progress)
}

func byLine(a, b model.LoadFault) int { return cmp.Compare(a.Line, b.Line) }

// errChanged says that an attempt cannot go on from its checkpoint, and must begin again.
var errChanged = errors.New("what was loaded before the checkpoint has changed")

// replay resumes a medium that can only be read from its start: it passes over the records that were
// written, and holds them to the digest in the cursor.
type replay struct {
	records int64
	digest  xxh3.Hasher
	scratch []byte
}

func (r *replay) cursor() string { return fmt.Sprintf("%d:%016x", r.records, r.digest.Sum64()) }

// lines is what a replayed medium hands its records to.
type lines struct {
	row func(line int64, row rows.Row) error
	bad func(line int64, message string) error
}

func (r *replay) through(ctx context.Context, to *pipe, each func(lines) error) error {
	var done int64
	wanted := to.checkpoint.Cursor
	_, _ = fmt.Sscanf(wanted, "%d:", &done) // Without a cursor, nothing is done.
	isOld := func(row rows.Row) (bool, error) {
		r.scratch = r.scratch[:0]
		for _, value := range row {
			r.scratch = append(append(r.scratch, value...), 0)
		}
		_, _ = r.digest.Write(append(r.scratch, '\n'))
		if r.records++; r.records == done && r.cursor() != wanted {
			return true, errChanged
		}
		return r.records <= done, nil
	}
	err := each(lines{
		row: func(line int64, row rows.Row) error {
			if old, err := isOld(row); old {
				to.again(row)
				return err
			}
			return to.row(ctx, origin{line: line}, row)
		},
		bad: func(line int64, message string) error {
			old, err := isOld(nil)
			if !old {
				to.drop(model.DropUnreadable, origin{line: line}, message)
			}
			return err
		},
	})
	if err == nil && r.records < done {
		return errChanged
	}
	return err
}
