package policy

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"crowdpick/internal/model"
	"crowdpick/internal/turns"
	"crowdpick/pipeline/rate"
	"crowdpick/pipeline/rows"
)

// Set is some rows of a Book.
type Set = roaring.Bitmap

// Book stands in the contact history for one sender of numbered rows, such as a push. It is safe for concurrent use.
type Book struct {
	number uint32
	// underWay has the rows of the batches that have had no answer. It is guarded by the mutex of Policies.
	underWay Set

	mu      sync.Mutex
	reached Set
}

// Book gives the book of a name, which is the same for as long as the server runs.
func (p *Policies) Book(name string) *Book {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.named[name] == nil {
		p.named[name] = &Book{number: uint32(len(p.books))}
		p.books = append(p.books, p.named[name])
	}
	return p.named[name]
}

// Forget takes a book, whose sender's records are gone, out of the history.
func (p *Policies) Forget(name string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if book := p.named[name]; book != nil {
		book.Update(book.snapshot(), roaring.New())
		delete(p.named, name)
	}
}

// Update says which of some rows have been, or may have been, reached. The others give their places back.
func (b *Book) Update(among, reached *Set) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reached.AndNot(among)
	b.reached.Or(reached)
}

func (b *Book) holds(row uint32) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.reached.Contains(row)
}

func (b *Book) snapshot() *Set {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.reached.Clone()
}

// Past is what one sender has sent.
type Past struct {
	Request
	// Each hands use every row as often as it has left since a time. By then the Book must be up to date.
	Each func(ctx context.Context, since time.Time, use func(left time.Time, at uint32, row rows.Row) error) error
}

// Archive lists the senders that may have sent anything since a time.
type Archive func(since time.Time) ([]Past, error)

// AddArchive makes what some senders keep on disk a part of the contact history. Call it before anything is sent.
func (p *Policies) AddArchive(archive Archive) { p.archives = append(p.archives, archive) }

// loading is work that must succeed once.
type loading struct {
	turn turns.Limit
	done bool
}

func newLoading() *loading { return &loading{turn: make(turns.Limit, 1)} }

func (l *loading) do(ctx context.Context, work func() error) (err error) {
	if err := l.turn.Take(ctx); err != nil {
		return err
	}
	defer l.turn.Release()
	if !l.done {
		err = work()
		l.done = err == nil
	}
	return err
}

// history is the contact history by one identity. All but loaded is guarded by the mutex of Policies.
type history struct {
	*index
	key    viewKey
	keep   time.Duration
	loaded *loading
	// follows is true from when loading begins. From then on, all that leaves is added.
	follows, closed bool
}

func newHistory(key viewKey, keep time.Duration) *history {
	return &history{index: newIndex(), key: key, keep: keep, loaded: newLoading()}
}

func (h *history) close() {
	h.closed = true
	h.release()
}

// departed is a row of a book that has left.
type departed struct {
	contact
	book *Book
	row  uint32
	left time.Time
}

// departedAtOnce is how many are entered together, so that their cache misses overlap.
const departedAtOnce = 256

func (h *history) add(messages []departed) error {
	if h.closed {
		return nil
	}
	h.warm(messages)
	for _, m := range messages {
		if m.nobody {
			continue
		} else if err := h.put(entry{who: m.who, at: m.left.UnixMilli(), book: m.book.number, row: m.row, facet: h.number(m.facet)}); err != nil {
			return err
		}
	}
	return nil
}

// gathering hands messages on some at a time.
type gathering struct {
	some []departed
	use  func([]departed) error
}

func (g *gathering) add(message departed) error {
	if g.some = append(g.some, message); len(g.some) < departedAtOnce {
		return nil
	}
	return g.flush()
}

func (g *gathering) flush() error {
	some := g.some
	g.some = some[:0]
	return g.use(some)
}

// replay hands use, under the mutex, all that the chosen senders have sent within a length of time.
func (p *Policies) replay(ctx context.Context, within time.Duration, key viewKey, chosen func(Past) bool, use func([]departed) error) error {
	since := p.Store.Now().Add(-within)
	gathered := gathering{use: func(some []departed) error {
		p.mu.Lock()
		defer p.mu.Unlock()
		return use(some)
	}}
	for _, archive := range p.archives {
		senders, err := archive(since)
		for i := 0; i < len(senders) && err == nil; i++ {
			if view, known := p.viewOf(key, senders[i].Request); known && chosen(senders[i]) {
				err = senders[i].Each(ctx, since, func(left time.Time, at uint32, row rows.Row) error {
					return gathered.add(departed{view.contact(row), senders[i].Book, at, left})
				})
			}
		}
		if err != nil {
			return err
		}
	}
	return gathered.flush()
}

// loadHistory runs beside batches that leave: one that it misses is added by its Turn.
func (p *Policies) loadHistory(ctx context.Context, h *history) error {
	return h.loaded.do(ctx, func() error {
		p.mu.Lock()
		h.follows = true
		p.mu.Unlock()
		return p.replay(ctx, h.keep, h.key, func(Past) bool { return true }, h.add)
	})
}

// loadMeters runs while nothing can leave under the policy: this version waits for it, and earlier ones are refused.
func (p *Policies) loadMeters(ctx context.Context, r *rules) error {
	return r.metered.do(ctx, func() error {
		var longest time.Duration
		p.mu.Lock()
		for _, m := range r.meters {
			m.left, longest = rate.Window{}, max(longest, m.per)
		}
		p.mu.Unlock()
		now := p.Store.Now()
		under := func(past Past) bool { return slices.Contains(past.Policies, r.Name) }
		return p.replay(ctx, longest, r.key(), under, func(messages []departed) error {
			for _, message := range messages {
				r.charge(message.domain, message.left, now)
			}
			return nil
		})
	})
}

// arrange keeps a history for each identity that a policy counts by, as long as the longest of them looks back.
func (p *Policies) arrange() {
	wanted := map[viewKey]time.Duration{}
	for _, r := range p.saved {
		if r.counts() {
			wanted[r.key()] = max(wanted[r.key()], r.lookBack)
		}
	}
	for key, h := range p.histories {
		if keep := wanted[key]; keep == 0 || keep > h.keep {
			h.close()
			delete(p.histories, key)
		}
	}
	for key, keep := range wanted {
		if p.histories[key] == nil {
			p.histories[key] = newHistory(key, keep)
		}
	}
	p.generation.Add(1)
}

// Reread has the history read from the archives again, after one has gained sendings that passed no gate.
func (p *Policies) Reread() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, h := range p.histories {
		h.close()
	}
	clear(p.histories)
	p.arrange()
}

// unreadable words a fault in the history, without which nothing may be sent.
func unreadable(ctx context.Context, name model.PolicyName, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	return model.Passing("policy.history", fmt.Errorf("the contact history of policy %s cannot be read, so nothing is sent: %w", name, err))
}
