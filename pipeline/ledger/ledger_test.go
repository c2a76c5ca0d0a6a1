package ledger

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"crowdpick/internal/model"
)

const everyone = 12

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) *Ledger {
	t.Helper()
	l, err := Open(dir, model.PushCounts{Total: everyone, Pending: everyone}, func() time.Time { return time.Unix(0, 0).UTC() })
	check(t, err)
	t.Cleanup(l.Close)
	return l
}

// receiver honours a batch's number, and knows for itself whom it has reached.
type receiver struct {
	*testing.T
	random  *rand.Rand
	batches map[int]*Set
	// refused holds, for each batch that it has acted on, those whom it did not reach.
	refused         map[int]*Set
	reached, listed *Set
}

func (r *receiver) somebody() *Set { return roaring.BitmapOf(r.random.Uint32N(everyone)) }

// answer reports false if the sender is to crash before it hears anything.
func (r *receiver) answer(l *Ledger, batch *Batch) bool {
	if before := r.batches[batch.Number]; before != nil && !before.Equals(batch.People) {
		r.Fatalf("batch %d was %v and is now %v", batch.Number, before, batch.People)
	} else if batch.People.Intersects(r.listed) {
		r.Fatalf("batch %v holds somebody of the list %v", batch.People, r.listed)
	}
	r.batches[batch.Number] = batch.People.Clone()
	fate := r.random.IntN(7)
	if fate < 2 {
		check(r.T, l.NotTaken(batch, fate == 0, "down"))
		return true
	}
	if r.refused[batch.Number] == nil {
		r.refused[batch.Number] = roaring.And(batch.People, r.somebody())
		taken := roaring.AndNot(batch.People, r.refused[batch.Number])
		if taken.Intersects(r.reached) {
			r.Fatalf("some of %v are reached twice", taken)
		}
		r.reached.Or(taken)
	}
	if fate == 2 {
		check(r.T, l.NotTaken(batch, false, "timeout"))
	} else if fate > 3 {
		check(r.T, l.Taken(batch, false, []Verdict{{Outcome: model.OutcomeFailed, Reason: "busy", People: r.refused[batch.Number]}}))
	}
	return fate != 3
}

func TestNobodyIsReachedTwiceOrMisreportedWhateverHappens(t *testing.T) {
	for seed := range uint64(40) {
		dir, attempt := t.TempDir(), 1
		r := &receiver{t, rand.New(rand.NewPCG(seed, 1)), map[int]*Set{}, map[int]*Set{}, roaring.New(), roaring.New()}
		l := open(t, dir)
		for range 3 + r.random.IntN(20) {
			check(t, l.Begin(attempt, true, true))
			if r.random.IntN(6) == 0 {
				r.listed.Or(r.somebody())
			}
			check(t, l.Skip(roaring.And(l.Queued(), r.listed), "listed"))
			batch, err := takeNext(l, 3, r.random.IntN(2) == 0)
			check(t, err)
			if batch == nil {
				attempt++
			} else if !r.answer(l, batch) {
				l = open(t, dir)
			}
		}
		check(t, l.End())
		delivered, perhaps := l.With([]model.Outcome{model.OutcomeDelivered}, ""), l.With([]model.Outcome{model.OutcomeUnknown}, "")
		if counts := l.Counts(); !counts.Balanced() || counts.Pending > 0 || !roaring.AndNot(r.reached, perhaps).Equals(delivered) {
			t.Fatalf("seed %d: %s; reached %v, delivered %v, unknown %v", seed, counts, r.reached, delivered, perhaps)
		}
		if again := open(t, dir).Standing(); !reflect.DeepEqual(again, l.Standing()) {
			t.Fatalf("seed %d: reopened as %+v, and was %+v", seed, again, l.Standing())
		}
	}
}

func TestATornEndIsDroppedAndOtherDamageRefused(t *testing.T) {
	dir := t.TempDir()
	l := open(t, dir)
	for row := range uint32(3) {
		check(t, l.Skip(roaring.BitmapOf(row), "listed"))
	}
	path := filepath.Join(dir, "journal")
	whole, err := os.ReadFile(path)
	check(t, err)
	check(t, os.WriteFile(path, whole[:len(whole)-5], 0o600))
	if skipped := open(t, dir).Counts().Skipped; skipped != 2 {
		t.Errorf("%d are skipped after the last entry was torn", skipped)
	}
	check(t, os.WriteFile(path, bytes.Replace(whole, []byte("listed"), []byte("lasted"), 1), 0o600))
	if _, err := Open(dir, model.PushCounts{Total: everyone, Pending: everyone}, time.Now); !IsDamaged(err) {
		t.Errorf("a changed entry gives %v", err)
	}
}

// takeNext takes an open batch or, if there is none or newFirst, a new one.
func takeNext(l *Ledger, size int, newFirst bool) (batch *Batch, _ error) {
	repeats, loose, err := l.Line()
	if first := loose.ToArray(); err == nil && len(first) > 0 && (newFirst || len(repeats) == 0) {
		batch, _, err = l.Take(Batch{People: roaring.BitmapOf(first[:min(size, len(first))]...)})
	} else if err == nil && len(repeats) > 0 {
		batch, _, err = l.Take(repeats[0].Batch)
	}
	return batch, err
}
