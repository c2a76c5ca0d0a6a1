package profile

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"crowdpick/internal/model"
)

// quickLeaves is the most conditions that are counted while updates wait.
const quickLeaves = 64

// Count says how many people meet a user_domain tree. What the bitmaps cannot answer at once is counted on a frozen view.
func (p *Profiles) Count(ctx context.Context, tree json.RawMessage) (count model.ProfileCount, _ error) {
	on := func(v *View, condition *Condition) error {
		people, err := v.selectUntil(ctx, condition.root)
		count = model.ProfileCount{Count: int64(people.GetCardinality()), People: int64(v.everyone.GetCardinality()), Words: condition.Words}
		return err
	}
	if quick, err := p.ifQuick(tree, on); quick || err != nil {
		return count, err
	}
	frozen := p.Freeze()
	condition, err := frozen.Compile(tree)
	if err == nil {
		err = on(frozen, condition)
	}
	return count, err
}

// FreezeWith is Freeze, and also gives who meets a tree in that view.
func (p *Profiles) FreezeWith(ctx context.Context, tree json.RawMessage) (frozen *View, people *roaring.Bitmap, _ error) {
	// Only the living profiles have indexes. Their answer is the frozen ones' unless a change came between.
	var seq uint64
	var at time.Time
	quick, err := p.ifQuick(tree, func(v *View, condition *Condition) error {
		people, seq, at = v.Select(condition), v.seq, v.now
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	if frozen = p.Freeze(); quick && frozen.seq == seq {
		frozen.now = at
		return frozen, people, nil
	}
	condition, err := frozen.Compile(tree)
	if err == nil {
		people, err = frozen.selectUntil(ctx, condition.root)
	}
	return frozen, people, err
}

// ifQuick lends the living profiles to use, if their indexes can answer a tree while updates wait.
func (p *Profiles) ifQuick(tree json.RawMessage, use func(*View, *Condition) error) (quick bool, err error) {
	p.warmTree(tree)
	err = p.Read(func(v *View) error {
		condition, err := v.Compile(tree)
		if quick = err == nil && v.isQuick(condition.root); quick {
			return use(v, condition)
		}
		return err
	})
	return quick, err
}

// isQuick reports whether a test has few leaves, and none that must be scanned.
func (v *View) isQuick(t test) bool {
	leaves := appendLeaves(nil, t)
	return len(leaves) <= quickLeaves && !slices.ContainsFunc(leaves, func(l *leaf) bool { return l.passes != nil && l.index(v.tag(l.tag)) == nil })
}

func (v *View) selectUntil(ctx context.Context, t test) (*roaring.Bitmap, error) {
	if people := v.byIndexes(t); people != nil {
		return people, nil
	}
	bounded := *v
	bounded.stop = ctx.Done()
	people := t.among(&bounded, v.everyone)
	return people, context.Cause(ctx)
}

// byIndexes lets a frozen view use the indexes while nothing has changed since. It gives nil if it must scan.
func (v *View) byIndexes(t test) *roaring.Bitmap {
	if v.of == nil {
		return nil
	}
	v.of.warm(func(live *View) test {
		if v.of.changes != v.changes || live.version != v.version {
			return nil
		}
		return t
	})
	v.of.mu.RLock()
	defer v.of.mu.RUnlock()
	live := &View{state: v.of.state, options: v.options, now: v.now}
	if v.of.changes != v.changes || !live.isQuick(t) {
		return nil
	}
	return t.among(live, live.everyone)
}

func (v *View) stopped() bool {
	select {
	case <-v.stop:
		return true
	default:
		return false
	}
}
