package ledger

import (
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"crowdpick/internal/model"
)

// With gives the people who have any of the outcomes, or with none everyone, and, unless it is empty, the reason.
func (l *Ledger) With(outcomes []model.Outcome, reason string) *Set {
	l.mu.Lock()
	defer l.mu.Unlock()
	var who *Set
	if reason != "" {
		who = roaring.New()
		for group, members := range l.groups {
			if group.reason == reason {
				who.Or(members)
			}
		}
	}
	return l.among(who, slices.DeleteFunc(slices.Clone(states), func(state state) bool {
		return len(outcomes) > 0 && !slices.Contains(outcomes, state.outcome())
	})...).Bitmap
}

// written says how much of the journal can be read while more is added.
func (l *Ledger) written() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.journal.size
}

// Trace is what has happened to one person.
type Trace struct {
	Outcome model.Outcome
	Reason  string
	Tries   int
	At      time.Time
}

// Traces gives a Trace for each of some rows, which are in order. It reads the whole journal.
func (l *Ledger) Traces(rows []uint32) ([]Trace, error) {
	traces, wanted := slices.Repeat([]Trace{{Outcome: model.OutcomePending}}, len(rows)), roaring.BitmapOf(rows...)
	_, err := replay(l.journal.file, l.written(), func(step entry) {
		for _, m := range step.Moves {
			outcome := m.To.outcome()
			roaring.And(wanted, m.People.Bitmap).Iterate(func(row uint32) bool {
				at, _ := slices.BinarySearch(rows, row)
				trace := &traces[at]
				if trace.Outcome, trace.Reason, trace.At = outcome, m.Reason, step.At; m.To == sending {
					trace.Tries++
				}
				return true
			})
		}
	})
	return traces, err
}
