package profile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"crowdpick/internal/model"
	"crowdpick/pipeline/query"
)

// Condition is a tree that is ready to judge. It never changes, and is safe for concurrent use.
type Condition struct {
	// Words is its meaning in plain words.
	Words   string
	root    test
	version uint64
	// second is when it was compiled, or 0 if its meaning does not move with the clock.
	second int64
}

// test judges one person, or many at once.
type test interface {
	holds(v *View, who Ordinal) bool
	// among gives a new bitmap of those of the people for whom it holds.
	among(v *View, people *roaring.Bitmap) *roaring.Bitmap
}

// Compile checks a user_domain tree against the catalogue, with relative dates counted from the view's Now.
func (v *View) Compile(tree json.RawMessage) (*Condition, error) {
	node, words, err := query.Condition(v.Table(), tree, v.now.In(v.options.Zone))
	if err != nil {
		return nil, err
	}
	condition := &Condition{Words: words, root: v.compile(node), version: v.version}
	if lower := bytes.ToLower(tree); bytes.Contains(lower, []byte("now")) || bytes.Contains(lower, []byte("today")) || bytes.Contains(lower, []byte(`\u00`)) {
		condition.second = v.now.Unix()
	}
	return condition, nil
}

// Current reports whether a condition still means what its tree does. If not, compile the tree again.
func (v *View) Current(c *Condition) bool {
	return c.version == v.version && (c.second == 0 || c.second == v.now.Unix())
}

// Select gives everyone who meets a condition, in a bitmap that is the caller's.
func (v *View) Select(c *Condition) *roaring.Bitmap { return c.root.among(v, v.everyone) }

// Holds reports whether a person meets a condition.
func (v *View) Holds(c *Condition, who Ordinal) bool { return c.root.holds(v, who) }

func (v *View) compile(node query.Node) test {
	switch node := node.(type) {
	case query.And:
		return v.compileAll(node)
	case query.Or:
		var parts either
		for _, child := range node {
			parts = append(parts, v.compile(child))
		}
		return parts
	case query.Not:
		return opposite{v.compile(node.Node)}
	case query.Const:
		if node {
			return all{}
		}
		return either{}
	case query.IsNull:
		return opposite{v.leaf(node.Column, nil)}
	case query.In:
		return v.in(node)
	case query.Compare:
		return v.compare(node)
	case query.Like:
		return v.like(node)
	case query.MonthDay:
		zone := v.options.Zone
		return v.leaf(node.Column, func(value datum) bool {
			_, month, day := time.UnixMicro(value.bits).In(zone).Date()
			return node.From <= int(month)*100+day && int(month)*100+day <= node.To
		})
	}
	return v.contains(node.(query.Contains))
}

// compileAll joins neighbouring bounds on one tag, which is what Between is, so that buckets are read once.
func (v *View) compileAll(nodes query.And) test {
	var parts all
	var last *leaf
	for _, child := range nodes {
		part := v.compile(child)
		next, _ := part.(*leaf)
		if last == nil || next == nil || last.spans == nil || next.spans == nil || last.tag != next.tag {
			parts, last = append(parts, part), next
			continue
		}
		first := *last
		last.passes = func(value datum) bool { return first.passes(value) && next.passes(value) }
		last.spans = func(least, most number) reach { return min(first.spans(least, most), next.spans(least, most)) }
	}
	return parts
}

type (
	all      []test
	either   []test
	opposite struct{ test }
)

func (a all) holds(v *View, who Ordinal) bool {
	return !slices.ContainsFunc(a, func(part test) bool { return !part.holds(v, who) })
}

func (a all) among(v *View, people *roaring.Bitmap) *roaring.Bitmap {
	if len(a) == 0 {
		return people.Clone()
	}
	for _, part := range a {
		people = part.among(v, people)
	}
	return people
}

func (e either) holds(v *View, who Ordinal) bool {
	return slices.ContainsFunc(e, func(part test) bool { return part.holds(v, who) })
}

func (e either) among(v *View, people *roaring.Bitmap) *roaring.Bitmap {
	found := roaring.New()
	for _, part := range e {
		found.Or(part.among(v, people))
	}
	return found
}

func (o opposite) holds(v *View, who Ordinal) bool { return !o.test.holds(v, who) }

func (o opposite) among(v *View, people *roaring.Bitmap) *roaring.Bitmap {
	return roaring.AndNot(people, o.test.among(v, people))
}

// reach is how many of the values in a range pass.
type reach int

const (
	reachesNone reach = iota
	reachesSome
	reachesAll
)

// leaf holds for those who have a value that passes.
type leaf struct {
	tag tagID
	// passes is nil if every value does.
	passes func(datum) bool
	// spans, if set, judges a bucket of numbers at once.
	spans func(least, most number) reach
	// items, if set, are those of a list of which any, or if each then all, are wanted.
	items []string
	each  bool
}

func appendLeaves(leaves []*leaf, t test) []*leaf {
	var parts []test
	switch t := t.(type) {
	case all:
		parts = t
	case either:
		parts = t
	case opposite:
		return appendLeaves(leaves, t.test)
	case *leaf:
		return append(leaves, t)
	}
	for _, part := range parts {
		leaves = appendLeaves(leaves, part)
	}
	return leaves
}

func (v *View) leaf(column *query.Column, passes func(datum) bool) *leaf {
	switch column.Name {
	case model.ProfileKey:
		return &leaf{tag: userColumn, passes: passes}
	case model.ProfileDevice:
		if passes == nil {
			return &leaf{tag: deviceColumn}
		}
		return &leaf{tag: deviceColumn, passes: func(joined datum) bool { return passes(datum{text: lastDevice(joined.text)}) }}
	}
	return &leaf{tag: v.named[column.Name].ID, passes: passes}
}

func (l *leaf) holds(v *View, who Ordinal) bool {
	value, ok := v.tag(l.tag).live(who, v.now)
	return ok && (l.passes == nil || l.passes(value))
}

func (l *leaf) among(v *View, people *roaring.Bitmap) *roaring.Bitmap {
	t := v.tag(l.tag)
	if t.stamped || l.passes == nil {
		if people = roaring.And(people, t.holders(v.now)); l.passes == nil {
			return people
		}
	}
	x := l.index(t)
	switch {
	case v.stopped():
		return roaring.New()
	case x == nil:
		return t.filter(people, l.passes)
	case x.isList:
		return l.amongItems(x, people)
	}
	var whole, partly []*roaring.Bitmap
	for term, holders := range x.terms {
		if l.passes(datum{text: []byte(term)}) {
			whole = append(whole, holders)
		}
	}
	for _, b := range x.buckets {
		if b.people == nil {
			continue
		}
		if reached := l.spans(b.least, b.most); reached == reachesAll {
			whole = append(whole, b.people)
		} else if reached == reachesSome {
			partly = append(partly, b.people)
		}
	}
	found := anyOf(people, whole)
	if partly != nil {
		found.Or(t.filter(anyOf(people, partly), l.passes))
	}
	return found
}

// index gives nil if the leaf must be judged on each value.
func (l *leaf) index(t *tag) *index {
	if l.usesIndex(t) {
		return t.index()
	}
	return nil
}

func (l *leaf) usesIndex(t *tag) bool {
	return l.passes != nil && (l.spans != nil || l.items != nil || t.Type == model.TagText)
}

func (l *leaf) amongItems(x *index, people *roaring.Bitmap) *roaring.Bitmap {
	var parts []*roaring.Bitmap
	for _, item := range l.items {
		parts = append(parts, cmp.Or(x.terms[item], roaring.New()))
	}
	if l.each {
		return roaring.FastAnd(append(parts, people)...)
	}
	return anyOf(people, parts)
}
