package ledger

import (
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"crowdpick/internal/model"
)

// Batch is people who leave together, under a number that no other people ever have.
type Batch struct {
	Number int
	People *Set
	// Doubtful is true if an earlier sending of it may have arrived.
	Doubtful bool
}

// Verdict is an outcome for some people.
type Verdict struct {
	Outcome model.Outcome
	Reason  string
	People  *Set
	// Batch is the one that a late result names, or 0.
	Batch int
}

const (
	reasonUnrepeatable = "no answer came for their batch, and this channel cannot tell a repeat"
	reasonSpoilt       = "their batch may have arrived, and cannot be sent again as somebody in it is no longer to be contacted"
	reasonDoubted      = " (this may be the repeat of an earlier result, so it is retried only by hand)"
	reasonOverdue      = "no result came in time"
	reasonEndedUnsent  = "the push was ended before they were sent"
	reasonEndedFailed  = "the push was ended before they were sent again"
	reasonEndedUnknown = "the push was ended before their result came"
)

// Begin takes up an attempt. A new one queues the failed: all if an operator asks, byHand, or
// else those whose automatic retry is due. A batch that a stop left without
// an answer is queued too or, unless the channel is repeatable, given up.
func (l *Ledger) Begin(attempt int, byHand, repeatable bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if attempt > l.attempt {
		due := l.among(nil, failed)
		if !byHand {
			due = l.dueNow()
		}
		due.Bitmap = l.retriable(due.Bitmap)
		if err := l.record(entry{Attempt: attempt, ByHand: byHand, Moves: []move{{again, "", due}}}); err != nil {
			return err
		}
	}
	if err := l.record(entry{Moves: []move{{again, "", l.among(nil, sending)}}}); err != nil || repeatable {
		return err
	}
	return l.record(l.giveUp(nil, reasonUnrepeatable))
}

// giveUp closes the open batches that hold any of some people, or with nil all. Those who were in
// one that may have arrived become unknown.
func (l *Ledger) giveUp(who *Set, reason string) (step entry) {
	doubtful := roaring.New()
	for number, batch := range l.open {
		if who != nil && !batch.people.Intersects(who) {
			continue
		}
		if step.Done = append(step.Done, number); batch.unanswered > 0 {
			doubtful.Or(batch.unheard)
		}
	}
	step.Moves = []move{{unknown, reason, l.among(doubtful, again, sending, failed)}}
	return step
}

// Queued gives those who are still to be sent, and the failed who may go again with their batch.
func (l *Ledger) Queued() *Set {
	l.mu.Lock()
	defer l.mu.Unlock()
	queued := l.among(nil, fresh, again).Bitmap
	for _, batch := range l.open {
		if batch.unheard.Intersects(l.in[again]) {
			queued.Or(l.among(batch.people, failed).Bitmap)
		}
	}
	return queued
}

// Skip takes people out of the queue for good.
func (l *Ledger) Skip(who *Set, reason string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	queued := l.among(who, fresh, again)
	step := l.giveUp(who, reasonSpoilt)
	queued.AndNot(step.Moves[0].People.Bitmap)
	step.Moves = append(step.Moves, move{skipped, reason, queued})
	return l.record(step)
}

// Repeat is an open batch that is to be sent again as it is.
type Repeat struct {
	Batch
	// Concerned are those of its people who have no final outcome.
	Concerned *Set
}

// Line gives the open batches that are queued, oldest first, and the queued people who are in none.
func (l *Ledger) Line() (repeats []Repeat, loose *Set, _ error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var step entry
	loose = l.among(nil, fresh, again).Bitmap
	for _, number := range slices.Sorted(maps.Keys(l.open)) {
		open := l.open[number]
		queued := open.unheard.AndCardinality(l.in[again])
		if open.unanswered == 0 && queued > 0 && queued < open.people.GetCardinality() {
			// Nobody has seen it, so its people are free to go in another.
			step.Done = append(step.Done, number)
		} else if loose.AndNot(open.unheard); queued > 0 {
			repeats = append(repeats, Repeat{Batch{number, open.people, open.unanswered > 0}, l.among(open.unheard, again, failed).Bitmap})
		}
	}
	return repeats, loose, l.record(step)
}

// Take records that one of the Line's batches leaves or, without a Number, a new one of its loose people. It gives the
// batch, which must wait for a Sync, and those in it who were queued. It gives nil if none of them is any more.
func (l *Ledger) Take(next Batch) (_ *Batch, leaving *Set, _ error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var step entry
	going := l.among(next.People, fresh, again)
	if open := l.open[next.Number]; open != nil {
		going.And(open.unheard)
	} else if next.Number != 0 {
		return nil, nil, nil
	} else {
		next, step.People = Batch{Number: l.batches + 1, People: going.Bitmap}, &going
	}
	if going.IsEmpty() {
		return nil, nil, nil
	}
	step.Sent, step.Moves = next.Number, []move{{sending, "", going}}
	if err := l.record(step); err != nil {
		return nil, nil, err
	}
	return &next, going.Bitmap, nil
}

// TakeNobody gives a batch without people, for a channel that is to get a file even so.
func (l *Ledger) TakeNobody() *Batch {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.batches > 0 {
		return nil
	}
	return &Batch{People: roaring.New()}
}

// Taken records that a batch was taken, but for those with a verdict. If later, results are to follow.
func (l *Ledger) Taken(batch *Batch, later bool, verdicts []Verdict) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	step, rest := entry{Done: []int{batch.Number}}, batch.People.Clone()
	if open := l.open[batch.Number]; open != nil {
		rest.And(open.unheard)
	}
	for _, verdict := range verdicts {
		l.judge(&step, verdict, roaring.And(rest, verdict.People))
		rest.AndNot(verdict.People)
	}
	if later {
		step.Moves = append(step.Moves, move{awaiting, "", l.among(rest, sending)})
	} else {
		l.judge(&step, Verdict{Outcome: model.OutcomeDelivered}, rest)
	}
	return l.record(step)
}

// overrules lists the states that each outcome of a sending replaces. That makes the order of results harmless.
var overrules = map[model.Outcome][]state{
	model.OutcomeDelivered: {sending, awaiting, unknown, failed, again, rejected},
	model.OutcomeRejected:  {sending, awaiting, unknown, failed, again},
	model.OutcomeFailed:    {sending, awaiting, unknown},
	model.OutcomeUnknown:   {sending},
	model.OutcomeSkipped:   {sending},
}

func (l *Ledger) judge(step *entry, verdict Verdict, who *Set) {
	moved := l.among(who, overrules[verdict.Outcome]...)
	if step.Moves = append(step.Moves, move{state(verdict.Outcome), verdict.Reason, moved}); verdict.Outcome == model.OutcomeFailed {
		l.rule(step, Failure{Reason: verdict.Reason, People: moved.Bitmap})
	}
}

// NotTaken records that a batch has failed as a whole: certainly, if untaken, or else perhaps.
// With no reason it has only been put off, and is queued again.
func (l *Ledger) NotTaken(batch *Batch, untaken bool, reason string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	step := entry{Moves: []move{{failed, reason, l.among(batch.People, sending)}}}
	if reason == "" {
		step.Moves[0].To = again
	} else {
		l.rule(&step, Failure{Reason: reason, People: step.Moves[0].People.Bitmap, Whole: true})
	}
	if untaken {
		step.Untaken = batch.Number
	}
	return l.record(step)
}

// FailQueued fails all who are still to be sent. What that leads to goes by its cause.
func (l *Ledger) FailQueued(reason, cause string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	step := entry{Moves: []move{{failed, reason, l.among(nil, fresh, again, sending)}}}
	l.rule(&step, Failure{Reason: cause, People: step.Moves[0].People.Bitmap, Whole: true})
	return l.record(step)
}

// Results records late results.
func (l *Ledger) Results(verdicts []Verdict) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	step, judged, doubted := entry{Late: true}, roaring.New(), roaring.New()
	for _, outcome := range []model.Outcome{model.OutcomeDelivered, model.OutcomeRejected, model.OutcomeFailed} {
		for _, verdict := range verdicts {
			if verdict.Outcome != outcome {
				continue
			}
			who := roaring.AndNot(verdict.People, judged)
			if outcome == model.OutcomeFailed {
				unsure := l.sift(who, verdict.Batch)
				step.Moves = append(step.Moves, move{failed, verdict.Reason + reasonDoubted, unsure})
				doubted.Or(unsure.Bitmap)
			}
			l.judge(&step, verdict, roaring.AndNot(who, doubted))
			judged.Or(who)
		}
	}
	if !doubted.IsEmpty() {
		step.Doubted = &people{doubted}
	}
	for _, batch := range l.open {
		if batch.unanswered > 0 && batch.unheard.Intersects(judged) {
			step.Heard = &people{judged}
		}
	}
	return l.record(step)
}

// sift takes from those who are reported as failed in a batch all who have been in a later one. If no
// batch is named, it gives those for whom the report may be the repeat of one that led to a retry.
func (l *Ledger) sift(who *Set, batch int) (unsure people) {
	if batch == 0 {
		return l.among(roaring.And(who, l.reported), overrules[model.OutcomeFailed]...)
	}
	for later, resent := range l.resent {
		if later > batch {
			who.AndNot(resent)
		}
	}
	return people{roaring.New()}
}

// GiveUpWaiting makes those who wait for a result unknown.
func (l *Ledger) GiveUpWaiting() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.record(entry{Moves: []move{{unknown, reasonOverdue, l.among(nil, awaiting)}}})
}

// End leaves nobody pending.
func (l *Ledger) End() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	step := l.giveUp(nil, reasonEndedUnknown)
	unresolved, due := step.Moves[0].People, l.among(nil, again)
	unresolved.Or(l.among(nil, sending, awaiting).Bitmap)
	due.AndNot(unresolved.Bitmap)
	step.Moves = append(step.Moves, move{failed, reasonEndedFailed, due}, move{skipped, reasonEndedUnsent, l.among(nil, fresh)})
	return l.record(step)
}

// MayHaveSent makes unknown all who could have been sent without this journal hearing of it. They count as sent now.
func (l *Ledger) MayHaveSent(reason string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	who, number := l.among(nil, fresh, again, failed), l.batches+1
	if who.IsEmpty() {
		return nil
	}
	return l.record(entry{Sent: number, People: &people{who.Clone()}, Done: []int{number}, Moves: []move{{unknown, reason, who}}})
}
