// Package ledger keeps what a push has done for each person, in a folder of its own: a copy of the
// package, and a journal. People are known by their row, from 0, and held in compressed sets.
package ledger

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"crowdpick/internal/disk"
	"crowdpick/internal/model"
)

// Set is some people of a push.
type Set = roaring.Bitmap

// state is an Outcome, with the pending told apart.
type state string

const (
	// fresh has never been sent, and again is to be sent once more.
	fresh state = "fresh"
	again state = "again"
	// sending is in a batch that has had no answer, and awaiting in one that was taken.
	sending   state = "sending"
	awaiting  state = "awaiting"
	delivered       = state(model.OutcomeDelivered)
	failed          = state(model.OutcomeFailed)
	rejected        = state(model.OutcomeRejected)
	skipped         = state(model.OutcomeSkipped)
	unknown         = state(model.OutcomeUnknown)
)

var states = []state{fresh, again, sending, awaiting, delivered, failed, rejected, skipped, unknown}

func (s state) outcome() model.Outcome {
	if outcome := model.Outcome(s); slices.Contains(model.Outcomes, outcome) {
		return outcome
	}
	return model.OutcomePending
}

const (
	maxGroups    = 100
	otherReasons = "other reasons"
)

type group struct {
	state  state
	reason string
}

// openBatch is a batch that may have to be sent again.
type openBatch struct {
	people *Set
	// unheard are those for whom its answer still counts.
	unheard *Set
	// unanswered counts its sendings that may have arrived.
	unanswered int
}

// Ledger is one push's folder. It is safe for concurrent use.
type Ledger struct {
	// Judge is set before the first step. Without one, the failed are retried only by hand.
	Judge Judge
	// OnlyDoubtful, set with it, lets nobody be retried but in a batch that may have arrived.
	OnlyDoubtful bool

	dir   string
	total int64
	now   func() time.Time

	copying sync.Mutex
	copy    *packageCopy

	mu      sync.Mutex
	journal journal
	watcher Watcher
	in      map[state]*Set
	groups  map[group]*Set
	open    map[int]*openBatch
	// resent holds, by batch, those who had been in an earlier one.
	resent map[int]*Set
	// retried[n] holds those who have had over n automatic retries since an operator last asked.
	retried []*Set
	// reported have had a late failure. Of those, the doubted are retried only if an operator asks.
	reported, doubted *Set
	// owed and ignored hold some of the failed.
	owed             map[terms]*waiting
	ignored          *Set
	attempt, batches int
	last             time.Time
}

// Open opens or creates the ledger of a push with the stored counts. One that has lost entries is
// refused as damaged, since it would contact people again.
func Open(dir string, stored model.PushCounts, now func() time.Time) (*Ledger, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, diskFailure(err)
	}
	if err := checkJournalKept(dir, stored); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, journalFile), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, diskFailure(err)
	}
	l := blank(stored.Total)
	l.dir, l.now, l.journal.file = dir, now, file
	if l.journal.size, err = replay(file, wholeFile, l.apply); err == nil {
		err = l.checkKnows(dir, stored)
	}
	if err == nil {
		err = diskFailure(file.Truncate(l.journal.size))
	}
	if err == nil && l.journal.size == 0 {
		err = diskFailure(errors.Join(disk.Sync(dir), disk.Sync(filepath.Dir(dir))))
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return l, nil
}

// blank is the ledger of a push that has done nothing yet, without its files.
func blank(total int64) *Ledger {
	l := &Ledger{
		total: total, in: map[state]*Set{}, groups: map[group]*Set{}, open: map[int]*openBatch{}, resent: map[int]*Set{},
		reported: roaring.New(), doubted: roaring.New(), owed: map[terms]*waiting{}, ignored: roaring.New(),
	}
	for _, state := range states {
		l.in[state] = roaring.New()
	}
	l.in[fresh].AddRange(0, uint64(total))
	return l
}

// Close has nothing to report: what matters has been synced.
func (l *Ledger) Close() {
	_ = l.journal.file.Close()
	if l.copy != nil {
		l.copy.close()
	}
}

// Sync makes all that has been recorded outlast a power cut. It outlasts a kill at once.
func (l *Ledger) Sync() error { return diskFailure(l.journal.file.Sync()) }

// record writes an entry, less its moves of nobody, and then applies it.
func (l *Ledger) record(next entry) error {
	next.Moves = slices.DeleteFunc(next.Moves, func(m move) bool { return m.People.IsEmpty() })
	if len(next.Moves)+len(next.Done)+next.Attempt+next.Sent+next.Untaken == 0 && next.Heard == nil {
		return nil
	}
	next.At = l.now()
	if err := l.journal.append(next); err != nil {
		return err
	}
	concerned := l.concerned(next)
	if l.apply(next); l.watcher != nil {
		l.watcher(concerned, l.reached(concerned))
	}
	return nil
}

func (l *Ledger) apply(next entry) {
	l.last, l.attempt = next.At, max(l.attempt, next.Attempt)
	if next.ByHand {
		l.retried = nil
		l.doubted.Clear()
	}
	if next.Doubted != nil {
		l.doubted.Or(next.Doubted.Bitmap)
	}
	if next.Heard != nil {
		for _, batch := range l.open {
			batch.unheard.AndNot(next.Heard.Bitmap)
		}
	}
	if next.People != nil {
		l.batches, l.open[next.Sent] = next.Sent, &openBatch{people: next.People.Bitmap, unheard: next.People.Clone()}
		if resent := roaring.And(next.People.Bitmap, l.in[again]); !resent.IsEmpty() {
			l.resent[next.Sent] = resent
		}
	}
	if batch := l.open[next.Sent]; batch != nil {
		batch.unanswered++
	}
	if batch := l.open[next.Untaken]; batch != nil {
		batch.unanswered--
	}
	for _, number := range next.Done {
		delete(l.open, number)
	}
	for _, m := range next.Moves {
		if next.Late && m.To == failed {
			l.reported.Or(m.People.Bitmap)
		}
		if l.move(m); next.Attempt > 0 && !next.ByHand {
			l.charge(m.People.Bitmap)
		}
	}
	l.applyFates(next)
}

func (l *Ledger) move(m move) {
	for state, set := range l.in {
		if !set.Intersects(m.People.Bitmap) {
			continue
		}
		set.AndNot(m.People.Bitmap)
		for group, members := range l.groups {
			if group.state != state {
				continue
			}
			if members.AndNot(m.People.Bitmap); members.IsEmpty() {
				delete(l.groups, group)
			}
		}
	}
	if l.in[m.To].Or(m.People.Bitmap); m.Reason == "" {
		return
	}
	own := group{m.To, m.Reason}
	if l.groups[own] == nil && len(l.groups) >= maxGroups {
		// A funnel counts by the stage that a reason begins with.
		if own.reason = otherReasons; m.To == skipped && model.StageOf(m.Reason) != model.StageOther {
			own.reason = model.StageOf(m.Reason).Reason(otherReasons)
		}
	}
	if l.groups[own] == nil {
		l.groups[own] = roaring.New()
	}
	l.groups[own].Or(m.People.Bitmap)
}

// charge counts one more automatic retry for some people.
func (l *Ledger) charge(who *Set) {
	for level := 0; !who.IsEmpty(); level++ {
		if level == len(l.retried) {
			l.retried = append(l.retried, roaring.New())
		}
		further := roaring.And(who, l.retried[level])
		l.retried[level].Or(who)
		who = further
	}
}

// among gives those of some people, or with nil of all, who are in any of the states.
func (l *Ledger) among(who *Set, states ...state) people {
	found := roaring.New()
	for _, state := range states {
		if who == nil {
			found.Or(l.in[state])
		} else {
			found.Or(roaring.And(who, l.in[state]))
		}
	}
	return people{found}
}

// Counts counts the people by outcome.
func (l *Ledger) Counts() model.PushCounts {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.counts()
}

func (l *Ledger) counts() model.PushCounts {
	count := func(state state) int64 { return int64(l.in[state].GetCardinality()) }
	return model.PushCounts{
		Total: l.total, Delivered: count(delivered), Failed: count(failed), Rejected: count(rejected), Skipped: count(skipped), Unknown: count(unknown),
		Pending: count(fresh) + count(again) + count(sending) + count(awaiting), Awaiting: count(awaiting),
	}
}

// Standing is a ledger at one moment.
type Standing struct {
	Counts model.PushCounts
	// Reasons has the commonest first.
	Reasons []model.ReasonCount
	Retry   Retry
	// Ignored counts those of the failed who ask for no attention.
	Ignored int64
	// Last is when anything was last recorded.
	Last time.Time
}

// Standing sums the ledger up.
func (l *Ledger) Standing() Standing {
	l.mu.Lock()
	defer l.mu.Unlock()
	standing := Standing{Counts: l.counts(), Reasons: []model.ReasonCount{}, Last: l.last}
	for group, members := range l.groups {
		standing.Reasons = append(standing.Reasons, model.ReasonCount{Outcome: group.state.outcome(), Reason: group.reason, People: int64(members.GetCardinality())})
	}
	slices.SortFunc(standing.Reasons, func(a, b model.ReasonCount) int {
		return cmp.Or(cmp.Compare(b.People, a.People), strings.Compare(a.Reason, b.Reason), cmp.Compare(a.Outcome, b.Outcome))
	})
	standing.Retry, standing.Ignored = l.nextRetry(), int64(l.ignored.GetCardinality())
	return standing
}
