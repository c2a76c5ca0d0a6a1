package rows

import (
	"context"
	"slices"
	"sync"
)

const (
	batchRows  = 512
	batchBytes = 64 << 10
	// batchesInFlight lets either side run on while the other waits for a core.
	batchesInFlight = 16
)

// batch holds copies of rows, without a pointer for the collector to follow.
type batch struct {
	text []byte
	// lengths has each field's length, or null, and endOfRow after a row's last.
	lengths []int32
	rows    int
}

const (
	null     = -1
	endOfRow = -2
)

func (b *batch) add(row Row) (full bool) {
	text, lengths := b.text, b.lengths
	for _, field := range row {
		if field == nil {
			lengths = append(lengths, null)
		} else {
			text, lengths = append(text, field...), append(lengths, int32(len(field)))
		}
	}
	lengths = append(lengths, endOfRow)
	b.text, b.lengths = text, lengths
	b.rows++
	return b.rows == batchRows || len(text) >= batchBytes
}

// view shows one batch after another as rows.
type view struct {
	fields Row
	rows   []Row
}

func (v *view) of(b *batch) []Row {
	fields, rows := slices.Grow(v.fields[:0], len(b.lengths)), v.rows[:0]
	text, first := b.text, 0
	for _, length := range b.lengths {
		switch length {
		case endOfRow:
			rows, first = append(rows, fields[first:len(fields):len(fields)]), len(fields)
		case null:
			fields = append(fields, nil)
		default:
			fields, text = append(fields, text[:length:length]), text[length:]
		}
	}
	v.fields, v.rows = fields, rows
	return rows
}

// Producer hands each of its rows to use, and stops when use fails or ctx ends.
type Producer func(ctx context.Context, use func(Row) error) error

// InBatches runs produce on a core of its own, and hands its rows, in order, to consume, which may
// change them. It returns when both have ended, with the error of the first to fail.
func InBatches(ctx context.Context, produce Producer, consume func([]Row) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	var producer sync.WaitGroup
	defer producer.Wait()
	defer stop(nil)
	filled, free := make(chan *batch, batchesInFlight), make(chan *batch, batchesInFlight)
	for range batchesInFlight {
		free <- &batch{text: []byte{}}
	}
	var produced error
	producer.Go(func() {
		defer close(filled)
		current := <-free
		produced = produce(ctx, func(row Row) error {
			if !current.add(row) {
				return nil
			}
			filled <- current
			select {
			case current = <-free:
				return nil
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		})
		if produced == nil {
			filled <- current
		}
	})
	var shown view
	for next := range filled {
		if err := consume(shown.of(next)); err != nil {
			stop(err)
			return err
		}
		next.text, next.lengths, next.rows = next.text[:0], next.lengths[:0], 0
		free <- next
	}
	return produced
}
