package ledger

import (
	"time"

	"github.com/RoaringBitmap/roaring/v2"
)

// Failure is people who have just failed for one reason.
type Failure struct {
	Reason string
	People *Set
	// Whole is true if their batch failed, or the push could not go on.
	Whole bool
}

// Fate is what a failure leads to for some of its people.
type Fate struct {
	People *Set
	// Waits holds the wait before each automatic retry. Those that a person has had are skipped.
	Waits []time.Duration
	// Paused is true if the channel stands still for the wait, so that the attempt's end does not begin it again.
	Paused bool
	// Ignored people ask for no attention, and GivenUp ones count as rejected.
	Ignored, GivenUp bool
}

// Judge shares out the people of a failure. It is called while the ledger is locked, and may only read rows.
type Judge func(Failure) []Fate

// terms is when some failed people are retried.
type terms struct {
	Wait   time.Duration `json:"wait"`
	Limit  int           `json:"limit"`
	Paused bool          `json:"paused,omitempty"`
}

// promise is an automatic retry that people are owed.
type promise struct {
	terms
	People people `json:"people"`
}

// waiting is those who are owed a retry on the same terms. They go together, when the first is due.
type waiting struct {
	people  *Set
	due     time.Time
	attempt int
}

// rule adds to a step what the Judge makes of a failure. It must follow the move that fails those people.
func (l *Ledger) rule(step *entry, failure Failure) {
	if l.Judge == nil || failure.People.IsEmpty() {
		return
	}
	for _, fate := range l.Judge(failure) {
		switch {
		case fate.GivenUp:
			step.Moves = append(step.Moves, move{rejected, failure.Reason, people{fate.People}})
		case fate.Ignored:
			step.Ignored = append(step.Ignored, people{fate.People})
		}
		left := fate.People
		for had := 0; had < len(fate.Waits) && !left.IsEmpty(); had++ {
			further := roaring.New()
			if had < len(l.retried) {
				further = roaring.And(left, l.retried[had])
			}
			if next := roaring.AndNot(left, further); !next.IsEmpty() {
				step.Owed = append(step.Owed, promise{terms{fate.Waits[had], len(fate.Waits), fate.Paused}, people{next}})
			}
			left = further
		}
	}
}

// applyFates takes up the fates in an entry whose moves have been applied, and forgets those of people who are no longer failed.
func (l *Ledger) applyFates(next entry) {
	for _, m := range next.Moves {
		l.ignored.AndNot(m.People.Bitmap)
		for terms, w := range l.owed {
			if w.people.AndNot(m.People.Bitmap); w.people.IsEmpty() {
				delete(l.owed, terms)
			}
		}
	}
	for _, who := range next.Ignored {
		l.ignored.Or(who.Bitmap)
	}
	for _, owed := range next.Owed {
		who := roaring.AndNot(owed.People.Bitmap, l.doubted)
		if w := l.owed[owed.terms]; w != nil {
			w.people.Or(who)
		} else if !who.IsEmpty() {
			l.owed[owed.terms] = &waiting{who, next.At.Add(owed.Wait), l.attempt}
		}
	}
}

// Retry is the next automatic retry of a push.
type Retry struct {
	// Number is that of the least tried of its people, of Limit, or 0 if nobody is owed one.
	Number, Limit int
	// Due is the earliest time for it. Wait is how long it is put off, if its people failed in the latest attempt.
	Due  time.Time
	Wait time.Duration
}

// retriable gives those of some failed people who may be sent again.
func (l *Ledger) retriable(who *Set) *Set {
	if l.OnlyDoubtful {
		return l.reached(who)
	}
	return who
}

// Spared gives the failed who certainly were not reached, and whom no retry will take.
func (l *Ledger) Spared() *Set {
	l.mu.Lock()
	defer l.mu.Unlock()
	return roaring.AndNot(l.in[failed], l.retriable(l.in[failed]))
}

func (l *Ledger) nextRetry() (next Retry) {
	for terms, w := range l.owed {
		if l.retriable(w.people).IsEmpty() || next.Number > 0 && (w.due.After(next.Due) || w.due.Equal(next.Due) && terms.Limit <= next.Limit) {
			continue
		}
		if next = (Retry{Number: 1, Limit: terms.Limit, Due: w.due}); w.attempt == l.attempt && !terms.Paused {
			next.Wait = terms.Wait
		}
		for _, retried := range l.retried {
			if retried.AndCardinality(w.people) == w.people.GetCardinality() {
				next.Number++
			}
		}
	}
	return next
}

// dueNow gives those whose retry is due or, if an operator has released the push early, is next.
func (l *Ledger) dueNow() people {
	due, now, next := roaring.New(), l.now(), l.nextRetry().Due
	for _, w := range l.owed {
		if !w.due.After(now) || !w.due.After(next) {
			due.Or(w.people)
		}
	}
	return l.among(due, failed)
}
