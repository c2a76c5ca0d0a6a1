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
	// batchesAhead lets a part be read whole while the one before it is consumed.
	batchesAhead = 128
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

// One gives the parts of a whole that has only one.
func One(produce Producer) func() Producer {
	return func() (next Producer) {
		next, produce = produce, nil
		return next
	}
}

// InBatches runs produce on a core of its own, and hands its rows, in order, to consume, which may
// change them. It returns when both have ended, with the error of the first to fail.
func InBatches(ctx context.Context, produce Producer, consume func([]Row) error) error {
	return InOrder(ctx, One(produce), 1, consume)
}

// InOrder is InBatches for rows that come in parts, of which so many are read at once. next gives nil after the last.
func InOrder(ctx context.Context, next func() Producer, readers int, consume func([]Row) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	var producers sync.WaitGroup
	defer producers.Wait()
	defer stop(nil)
	depth := batchesInFlight
	if readers > 1 {
		depth = batchesAhead
	}
	parts, reading, free := make(chan chan *batch, readers), make(chan struct{}, readers), make(spares, (readers+2)*(depth+1))
	producers.Go(func() {
		defer close(parts)
		for send(ctx, reading, struct{}{}) {
			produce, filled := next(), make(chan *batch, depth)
			if produce == nil || !send(ctx, parts, filled) {
				return
			}
			producers.Go(func() {
				if err := fill(ctx, produce, filled, free); err != nil {
					stop(err)
				}
				close(filled)
				<-reading
			})
		}
	})
	var shown view
	for filled := range parts {
		for next := range filled {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			} else if err := consume(shown.of(next)); err != nil {
				stop(err)
				return err
			}
			next.text, next.lengths, next.rows = next.text[:0], next.lengths[:0], 0
			free <- next
		}
	}
	return context.Cause(ctx)
}

func send[T any](ctx context.Context, to chan<- T, value T) bool {
	select {
	case to <- value:
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// spares has room for every batch that can be in use at once.
type spares chan *batch

func (s spares) take() *batch {
	select {
	case spare := <-s:
		return spare
	default:
		return &batch{text: []byte{}}
	}
}

func fill(ctx context.Context, produce Producer, filled chan<- *batch, free spares) error {
	current := free.take()
	err := produce(ctx, func(row Row) error {
		if !current.add(row) {
			return nil
		} else if !send(ctx, filled, current) {
			return context.Cause(ctx)
		}
		current = free.take()
		return nil
	})
	if err == nil {
		send(ctx, filled, current)
	}
	return err
}

// Kept gathers copies of rows.
type Kept struct {
	batch batch
	view  view
}

// Add copies a row.
func (k *Kept) Add(row Row) {
	if k.batch.text == nil {
		k.batch.text = []byte{} // An empty field must not pass for NULL.
	}
	k.batch.add(row)
}

// Size gives the number of rows, and their bytes.
func (k *Kept) Size() (rows, bytes int) { return k.batch.rows, len(k.batch.text) }

// Rows are valid until the next call of any method.
func (k *Kept) Rows() []Row { return k.view.of(&k.batch) }

// Reset forgets the rows, and keeps their space.
func (k *Kept) Reset() { k.batch = batch{text: k.batch.text[:0], lengths: k.batch.lengths[:0]} }
