package ledger

import (
	"time"

	"github.com/RoaringBitmap/roaring/v2"
)

// Watcher is told which of some people have been, or may have been, reached. It is called while the ledger is locked.
type Watcher func(among, reached *Set)

// Watch tells a Watcher about everyone, and from then on about those whom each step concerns.
func (l *Ledger) Watch(watcher Watcher) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.watcher = watcher
	watcher(l.among(nil, states...).Bitmap, l.reached(nil))
}

// reached gives those of some people, or with nil of all, who have been or may have been reached.
func (l *Ledger) reached(who *Set) *Set {
	reached := l.among(who, sending, awaiting, delivered, unknown).Bitmap
	for _, batch := range l.open {
		if batch.unanswered > 0 && who == nil {
			reached.Or(l.among(batch.unheard, again, failed).Bitmap)
		} else if batch.unanswered > 0 {
			reached.Or(l.among(roaring.And(who, batch.unheard), again, failed).Bitmap)
		}
	}
	return reached
}

// concerned gives those whose standing an entry may change, before it is applied.
func (l *Ledger) concerned(next entry) *Set {
	who := roaring.New()
	for _, m := range next.Moves {
		who.Or(m.People.Bitmap)
	}
	for _, number := range append([]int{next.Sent, next.Untaken}, next.Done...) {
		if batch := l.open[number]; batch != nil {
			who.Or(batch.people)
		}
	}
	if next.Heard != nil {
		who.Or(next.Heard.Bitmap)
	}
	return who
}

// Sending is people who left at one time.
type Sending struct {
	At     time.Time
	People *Set
}

// SendingsSince gives each time that a batch left at or after a time, whatever came of it.
func (l *Ledger) SendingsSince(since time.Time) (sendings []Sending, _ error) {
	_, err := replay(l.journal.file, l.written(), func(step entry) {
		if step.Sent > 0 && len(step.Moves) > 0 && !step.At.Before(since) {
			sendings = append(sendings, Sending{step.At, step.Moves[0].People.Bitmap})
		}
	})
	return sendings, err
}

// ReachedSince gives those who were sent at or after a time, and have been or may have been reached.
func (l *Ledger) ReachedSince(since time.Time) (*Set, error) {
	sent := roaring.New()
	sendings, err := l.SendingsSince(since)
	for _, sending := range sendings {
		sent.Or(sending.People)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.reached(sent), err
}
