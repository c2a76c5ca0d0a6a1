package profile

import (
	"encoding/json"

	"github.com/RoaringBitmap/roaring/v2"
)

// warmTree is warm for a tree. One that does not compile is left for its user to refuse.
func (p *Profiles) warmTree(tree json.RawMessage) {
	p.warm(func(v *View) test {
		if condition, err := v.Compile(tree); err == nil {
			return condition.root
		}
		return nil
	})
}

// warm builds the indexes that a test needs and lacks, while updates and lookups go on.
func (p *Profiles) warm(testIn func(*View) test) {
	var cold []*tag
	_ = p.Read(func(v *View) error {
		for _, l := range appendLeaves(nil, testIn(v)) {
			if t := v.tag(l.tag); t.lazy != nil && l.usesIndex(t) && !t.lazy.isBuilt() {
				cold = append(cold, t)
			}
		}
		return nil
	})
	// A test with more leaves is scanned.
	for _, t := range cold[:min(len(cold), quickLeaves+1)] {
		p.indexing.Lock()
		if frozen := p.beginIndex(t); frozen != nil {
			p.finishIndex(t, frozen, frozen.buildIndex())
		}
		p.indexing.Unlock()
	}
}

func (l *lazyIndex) isBuilt() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.built != nil
}

// beginIndex gives a copy of a tag to build from, or nil if it has its index by now.
func (p *Profiles) beginIndex(t *tag) *tag {
	p.mu.Lock()
	defer p.mu.Unlock()
	if t.lazy.built != nil {
		return nil
	}
	t.lazy.missed = roaring.New()
	return &tag{spec: t.spec, column: t.freeze()}
}

// finishIndex brings an index of the copy up to date, and gives it to the tag.
func (p *Profiles) finishIndex(t, frozen *tag, x *index) {
	p.mu.Lock()
	defer p.mu.Unlock()
	missed := t.lazy.missed
	if missed == nil {
		return // The tag has been declared anew, or dropped.
	}
	eachIn(missed, func(who Ordinal) {
		x.remove(who, &frozen.column)
		if value, _, has := t.get(who); has {
			x.add(who, value)
		}
	})
	x.changesLeft -= int64(missed.GetCardinality())
	t.lazy.built, t.lazy.missed = x, nil
}
