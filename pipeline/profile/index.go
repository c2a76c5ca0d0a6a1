package profile

import (
	"slices"
	"sort"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"crowdpick/internal/model"
)

const (
	// Text of more different values than maxTerms is scanned.
	maxTerms = 4096
	// Numbers of up to maxExactBuckets values get a bucket each, and others share rangeBuckets.
	maxExactBuckets = 128
	rangeBuckets    = 32
	sampledValues   = 4096
)

// lazyIndex is built by the first count that needs it and then follows every change. Once as many
// values have changed as it was built from, it is dropped: its buckets may no longer fit, and a full
// load is quicker without it.
type lazyIndex struct {
	// mu is for readers, which share the profiles' lock.
	mu    sync.Mutex
	built *index
	// missed has those whose value has changed since a build off the lock began.
	missed *roaring.Bitmap
}

// index has the people of each value or range of values, expired or not.
type index struct {
	isText, isList bool
	changesLeft    int64
	// terms is nil if there are too many.
	terms map[string]*roaring.Bitmap
	// Bucket i has the numbers below bounds[i] that no earlier one has.
	bounds  []float64
	buckets []bucket
}

// bucket has no value outside least and most.
type bucket struct {
	people      *roaring.Bitmap
	least, most number
}

// index gives nil if the tag must be scanned. It builds only what has been dropped since warm.
func (t *tag) index() *index {
	if t.lazy == nil {
		return nil
	}
	t.lazy.mu.Lock()
	defer t.lazy.mu.Unlock()
	if t.lazy.built == nil {
		t.lazy.built = t.buildIndex()
	}
	if t.isText && t.lazy.built.terms == nil {
		return nil
	}
	return t.lazy.built
}

func (t *tag) buildIndex() *index {
	x := &index{isText: t.isText, isList: t.Type == model.TagList, changesLeft: t.count + sampledValues}
	if t.isText {
		x.terms = map[string]*roaring.Bitmap{}
	} else {
		x.bounds = t.bounds()
		x.buckets = make([]bucket, len(x.bounds)+1)
	}
	t.each(func(who Ordinal, value datum) bool {
		x.add(who, value)
		return !x.isText || x.terms != nil
	})
	return x
}

// bounds parts a sample of the values into buckets of like size.
func (t *tag) bounds() (bounds []float64) {
	var sample []float64
	stride, seen := t.count/sampledValues|1, int64(0)
	t.each(func(_ Ordinal, value datum) bool {
		if seen++; seen%stride == 0 {
			sample = append(sample, value.float())
		}
		return true
	})
	slices.Sort(sample)
	if distinct := slices.Compact(slices.Clone(sample)); len(distinct) <= maxExactBuckets {
		return distinct
	}
	for i := 1; i < rangeBuckets; i++ {
		bounds = append(bounds, sample[i*len(sample)/rangeBuckets])
	}
	return slices.Compact(bounds)
}

func (x *index) bucketOf(value number) *bucket {
	f := value.float()
	return &x.buckets[sort.Search(len(x.bounds), func(i int) bool { return f < x.bounds[i] })]
}

// eachTerm visits a text, or the items of a list.
func (x *index) eachTerm(value datum, visit func(term []byte)) {
	if !x.isList {
		visit(value.text)
		return
	}
	for item := range itemsOf(value.text) {
		visit(item)
	}
}

func (x *index) add(who Ordinal, value datum) {
	if x.isText {
		x.eachTerm(value, func(term []byte) {
			if people := x.terms[string(term)]; people != nil {
				people.Add(who)
			} else if x.terms != nil && len(x.terms) < maxTerms {
				x.terms[string(term)] = roaring.BitmapOf(who)
			} else {
				x.terms = nil
			}
		})
		return
	}
	switch b := x.bucketOf(value.number); {
	case b.people == nil:
		*b = bucket{roaring.BitmapOf(who), value.number, value.number}
	case value.compare(b.least) < 0:
		b.least = value.number
		b.people.Add(who)
	case value.compare(b.most) > 0:
		b.most = value.number
		fallthrough
	default:
		b.people.Add(who)
	}
}

// unindex takes a person's present value out of the index, before it changes.
func (t *tag) unindex(who Ordinal) {
	if t.lazy.missed != nil {
		t.lazy.missed.Add(who)
	}
	x := t.lazy.built
	if x == nil {
		return
	}
	if x.changesLeft--; x.changesLeft < 0 {
		t.lazy.built = nil
	} else {
		x.remove(who, &t.column)
	}
}

// remove takes out the value that a person has in a column, if any.
func (x *index) remove(who Ordinal, from *column) {
	switch value, _, had := from.get(who); {
	case had && x.isText:
		x.eachTerm(value, func(term []byte) {
			if people := x.terms[string(term)]; people != nil && people.CheckedRemove(who) && people.IsEmpty() {
				delete(x.terms, string(term))
			}
		})
	case had:
		x.bucketOf(value.number).people.Remove(who)
	}
}

// anyOf gives those among some people who are in one of the parts. It changes none of them.
func anyOf(among *roaring.Bitmap, parts []*roaring.Bitmap) *roaring.Bitmap {
	if len(parts) == 1 {
		return roaring.And(among, parts[0])
	}
	return roaring.And(among, roaring.FastOr(parts...))
}
