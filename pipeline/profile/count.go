package profile

import (
	"context"
	"encoding/json"

	"github.com/RoaringBitmap/roaring/v2"

	"crowdpick/internal/model"
)

// quickLeaves is the most conditions that are counted while updates wait.
const quickLeaves = 64

// Count says how many people meet a user_domain tree. What the bitmaps cannot answer at once is counted on a frozen view.
func (p *Profiles) Count(ctx context.Context, tree json.RawMessage) (count model.ProfileCount, err error) {
	on := func(v *View, condition *Condition) error {
		people, err := v.selectUntil(ctx, condition.root)
		count = model.ProfileCount{Count: int64(people.GetCardinality()), People: int64(v.everyone.GetCardinality()), Words: condition.Words}
		return err
	}
	var slow bool
	p.warmTree(tree)
	err = p.Read(func(v *View) error {
		condition, err := v.Compile(tree)
		if err != nil {
			return err
		}
		if slow = v.cost(condition.root) > quickLeaves; slow {
			return nil
		}
		return on(v, condition)
	})
	if !slow {
		return count, err
	}
	frozen := p.Freeze()
	condition, err := frozen.Compile(tree)
	if err == nil {
		err = on(frozen, condition)
	}
	return count, err
}

// cost counts a test's leaves. One that is scanned is too many by itself.
func (v *View) cost(t test) (cost int) {
	var parts []test
	switch t := t.(type) {
	case all:
		parts = t
	case either:
		parts = t
	case opposite:
		return v.cost(t.test)
	case *leaf:
		if t.passes != nil && t.index(v.tag(t.tag)) == nil {
			return quickLeaves + 1
		}
		return 1
	}
	for i := 0; i < len(parts) && cost <= quickLeaves; i++ {
		cost += v.cost(parts[i])
	}
	return cost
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
	if v.of.changes != v.changes || live.cost(t) > quickLeaves {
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
