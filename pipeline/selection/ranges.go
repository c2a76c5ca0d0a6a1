package selection

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"crowdpick/internal/clock"
	"crowdpick/internal/model"
	"crowdpick/pipeline/query"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/source"
)

const (
	// leastRanges keeps all readers busy on a condition that few rows meet.
	leastRanges = 16
	// A range is at most so many times wider or narrower than the one that it learns from.
	widthStep = 4

	firstReconnectWait, longestReconnectWait = 100 * time.Millisecond, 5 * time.Second
)

// byKey reads a scan in the order of a unique integer key. Such a read can be divided into ranges, and
// can go on after any row. The rows, and so the file, do not depend on where it is divided.
type byKey struct {
	*Selection
	scan  query.Scan
	keyAt int
	// sessions holds those that no reader is using.
	sessions         chan *source.Session
	read, reconnects atomic.Int64

	mu sync.Mutex
	// next is the key after which the next range begins. Those above highest go with the last range.
	next, highest int64
	width, widest float64
	begun, done   bool
}

// inKeyOrder reports whether the plan's rows come in the order of a unique integer key.
func (s *Selection) inKeyOrder() bool {
	table := s.Plan.Table
	return table.KeyUnique && table.Key.Type == model.TypeInteger && s.Plan.Order[0] == (query.Sort{Column: table.Key})
}

// readByKey makes a reader of the main scan go by key, if it can. Call end after reading.
func (f *funnel) readByKey(ctx context.Context, r *reader, scan query.Scan) (end func(), err error) {
	s := f.Selection
	table, settings := scan.Table, s.selector.config.Pick
	if !s.inKeyOrder() || table.Key.Nullable || table.Returned || table.Query != nil {
		return func() {}, nil
	}
	b := &byKey{Selection: s, scan: scan, keyAt: f.keyAt, sessions: make(chan *source.Session, settings.Readers)}
	// A join would be worked out again for each range, and only a primary key has its rows side by side.
	if table.EstimatedRows >= 2*int64(settings.RangeRows) && slices.Equal(table.PrimaryKey, []*query.Column{table.Key}) && !scan.Joins() {
		if b.next, b.highest, err = s.KeyRange(ctx); err != nil {
			return nil, err
		}
		span := float64(b.highest) - float64(b.next)
		lowest := float64(b.next)
		f.share = func(key []byte) float64 {
			reached, _ := strconv.ParseFloat(string(key), 64)
			return max(reached-lowest, 1) / span
		}
		b.widest = span / leastRanges
		b.width = span * float64(settings.RangeRows) / float64(table.EstimatedRows)
	}
	b.sessions <- s.session
	for len(b.sessions) < cap(b.sessions) {
		b.sessions <- s.session.Another()
	}
	r.parts, r.readers = b.nextRange, settings.Readers
	return func() {
		s.counts.Reconnects = b.reconnects.Load()
		for len(b.sessions) > 0 {
			if session := <-b.sessions; session != s.session {
				session.Close()
			}
		}
	}, nil
}

// nextRange gives the reading of the next range, or nil. The first and the last are open-ended.
func (b *byKey) nextRange() rows.Producer {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.done {
		return nil
	}
	var after, upTo string
	if b.begun {
		after = strconv.FormatInt(b.next, 10)
	}
	width := max(min(b.width, b.widest), 1)
	if b.begun, b.done = true, float64(uint64(b.highest-b.next)) <= width; !b.done {
		b.next += int64(width)
		upTo = strconv.FormatInt(b.next, 10)
	}
	return func(ctx context.Context, use func(rows.Row) error) error {
		session := <-b.sessions
		defer func() { b.sessions <- session }()
		count, err := b.readRange(ctx, session, []byte(after), upTo, use)
		b.mu.Lock()
		defer b.mu.Unlock()
		b.width = width * min(max(float64(b.selector.config.Pick.RangeRows)/float64(max(count, 1)), 1.0/widthStep), widthStep)
		return err
	}
}

// readRange goes on after the last key whenever the connection is lost, once enough has been read to be worth keeping.
func (b *byKey) readRange(ctx context.Context, session *source.Session, after []byte, upTo string, use func(rows.Row) error) (count int64, _ error) {
	var lostAt time.Time
	for wait := time.Duration(0); ; wait = min(max(2*wait, firstReconnectWait), longestReconnectWait) {
		before := count
		err := session.Stream(ctx, b.scan.Table, b.scan.Within(string(after), upTo).Compile().SQL, func(row rows.Row) error {
			after, count = append(after[:0], row[b.keyAt]...), count+1
			return use(row)
		})
		read := b.read.Add(count - before)
		if count > before || lostAt.IsZero() {
			lostAt, wait = time.Now(), 0
		}
		if !model.IsPassing(err) || read < int64(b.selector.config.Pick.RangeRows) || time.Since(lostAt) >= b.selector.config.Pick.ReconnectFor.Duration {
			return count, err
		}
		b.reconnects.Add(1)
		if clock.Pause(ctx, wait); ctx.Err() != nil {
			return count, context.Cause(ctx)
		}
	}
}

// KeyRange gives the lowest and highest key if the rows come in the order of an integer key and
// an index has the answer, and else zeros. The key reached then tells how far the selection is.
func (s *Selection) KeyRange(ctx context.Context) (lowest, highest int64, err error) {
	if !s.inKeyOrder() {
		return 0, 0, nil
	}
	err = s.session.Stream(ctx, s.Plan.Table, query.KeyRange(s.Plan.Table), func(row rows.Row) error {
		low, lowErr := strconv.ParseInt(string(row[0]), 10, 64)
		if high, highErr := strconv.ParseInt(string(row[1]), 10, 64); lowErr == nil && highErr == nil {
			lowest, highest = low, high
		}
		return nil
	})
	return lowest, highest, err
}
