package profile

import (
	"bytes"
	"context"
	"encoding/json"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"crowdpick/internal/model"
)

// Version changes whenever a tree that did not compile may have come to.
func (v *View) Version() uint64 { return v.version }

// EachTerm visits a text, or each item of a list. A term is good only during its visit.
func (v Value) EachTerm(visit func(term []byte)) {
	if v.Type != model.TagList {
		visit(v.text)
		return
	}
	for item := range itemsOf(v.text) {
		if bytes.IndexByte(item, '\\') >= 0 {
			visit([]byte(unquote(item)))
		} else {
			visit(item[1 : len(item)-1])
		}
	}
}

// FreezeWith is Freeze, and also gives who meets a tree in that view.
func (p *Profiles) FreezeWith(ctx context.Context, tree json.RawMessage) (frozen *View, people *roaring.Bitmap, err error) {
	// Only the living profiles have indexes. Their answer is the frozen ones' unless a change came between.
	var seq uint64
	var at time.Time
	p.warmTree(tree)
	err = p.Read(func(v *View) error {
		condition, err := v.Compile(tree)
		if err == nil && v.cost(condition.root) <= quickLeaves {
			people, seq, at = v.Select(condition), v.seq, v.now
		}
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	if frozen = p.Freeze(); people != nil && frozen.seq == seq {
		frozen.now = at
		return frozen, people, nil
	}
	condition, err := frozen.Compile(tree)
	if err == nil {
		people, err = frozen.selectUntil(ctx, condition.root)
	}
	return frozen, people, err
}
