package push

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"crowdpick/internal/model"
	"crowdpick/pipeline/ledger"
	"crowdpick/pipeline/operation"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/strategy"
	"crowdpick/store"
)

// maxUntold rulings are gathered before a run stores them.
const maxUntold = 500

// untold holds the rulings that the ledger has, and the store has not yet.
type untold struct {
	mu   sync.Mutex
	list []store.Ruled
	at   map[untoldKey]int
	// lastWhole is the action for the latest batch that failed.
	lastWhole model.Action
}

type untoldKey struct {
	reason   string
	strategy model.StrategyID
	whole    bool
}

func (u *untold) add(rulings ...store.Ruled) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, ruled := range rulings {
		if ruled.Whole {
			u.lastWhole = ruled.Action
		}
		key := untoldKey{ruled.Reason, ruled.StrategyID, ruled.Whole}
		if at, known := u.at[key]; known {
			u.list[at].People += ruled.People
			continue
		} else if u.at == nil {
			u.at = map[untoldKey]int{}
		}
		u.at[key], u.list = len(u.list), append(u.list, ruled)
	}
}

func (u *untold) take() (list []store.Ruled) {
	u.mu.Lock()
	defer u.mu.Unlock()
	list, u.list, u.at = u.list, nil, nil
	return list
}

// state gives how many rulings wait, and the action for the latest batch that failed.
func (u *untold) state() (int, model.Action) {
	u.mu.Lock()
	defer u.mu.Unlock()
	return len(u.list), u.lastWhole
}

// judge asks the strategies about each failure in a push's ledger.
func (p *Pushes) judge(push model.Push, f *folder) ledger.Judge {
	return func(failure ledger.Failure) (fates []ledger.Fate) {
		question := strategy.Question{Scope: push.Channel.Scope(), Reason: failure.Reason, Own: failure.Whole}
		if failure.Whole {
			question.Key = fmt.Sprint(push.PushID)
		}
		matched := p.Strategies.Open(question)
		shares := map[*strategy.Ruling]*ledger.Set{matched.Rule(question.Key): failure.People}
		if !failure.Whole && matched.NeedsKey() {
			var err error
			if shares, err = p.shareOut(push, f, matched, failure.People); err != nil {
				p.Log.Error("cannot read whom a strategy is for, so they stay failed", "push", push.PushID, "cause", err)
				return nil
			}
		}
		for ruling, who := range shares {
			fates = append(fates, fateOf(ruling, who, failure.Whole))
			ruled := store.Ruled{PastFailure: ruling.Record, Whole: failure.Whole, Pause: ruling.Pause}
			ruled.People = int64(who.GetCardinality())
			f.untold.add(ruled)
		}
		return fates
	}
}

// afterRelease lets an interrupted batch go again however often an operator releases its push.
var afterRelease = make([]time.Duration, 1000)

func fateOf(ruling *strategy.Ruling, who *ledger.Set, whole bool) ledger.Fate {
	// A batch that failed whole may have arrived, so its people are not given up one by one: its push is ended.
	fate := ledger.Fate{People: who, Waits: ruling.Waits, Ignored: ruling.Action == model.ActionIgnore, GivenUp: ruling.Action == model.ActionCancel && !whole}
	if fate.Paused = whole && ruling.Pause > 0; whole && ruling.Action == model.ActionInterrupt {
		fate.Waits = afterRelease
	}
	return fate
}

// shareOut rules on each person by their key or, if the package has none, their first phone or email, or else their first column.
func (p *Pushes) shareOut(push model.Push, f *folder, matched *strategy.Case, who *ledger.Set) (map[*strategy.Ruling]*ledger.Set, error) {
	keyAt := operation.Place(push.Columns, push.KeyField)
	if keyAt < 0 {
		keyAt = max(slices.IndexFunc(push.Columns, func(column model.Column) bool {
			return column.Kind == model.KindPhone || column.Kind == model.KindEmail
		}), 0)
	}
	people, err := p.reader(context.Background(), push, f)
	if err != nil {
		return nil, err
	}
	shares := map[*strategy.Ruling]*ledger.Set{}
	return shares, people.Each(who, func(at uint32, row rows.Row) error {
		ruling := matched.Rule(string(row[keyAt]))
		if shares[ruling] == nil {
			shares[ruling] = roaring.New()
		}
		shares[ruling].Add(at)
		return nil
	})
}

// tell stores the rulings that have gathered, and so carries out one that stops the push or its channel.
func (r *run) tell() error {
	_, err := r.settle(r.push.PushID, r.folder, store.Tally{})
	return err
}
