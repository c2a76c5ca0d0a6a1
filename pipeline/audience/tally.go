package audience

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sort"
	"strconv"

	"github.com/RoaringBitmap/roaring/v2"

	"crowdpick/internal/model"
	"crowdpick/pipeline/profile"
)

// maxTerms bounds the memory of a breakdown of text.
const maxTerms = 1 << 16

// tally counts one tag's values among some people and among everyone.
type tally struct {
	view   *profile.View
	tag    model.ProfileTag
	people *roaring.Bitmap
	limit  int
}

// each visits everyone who has the tag, with what they add to a share.
func (t tally) each(visit func(who profile.Ordinal, value profile.Value, one model.Share)) {
	words := t.people.ToDense()
	t.view.Each(t.tag.Name, t.view.Everyone(), func(who profile.Ordinal, value profile.Value) {
		one := model.Share{Everyone: 1}
		if int(who/64) < len(words) {
			one.Count = int64(words[who/64] >> (who % 64) & 1)
		}
		visit(who, value, one)
	})
}

func add(sum *model.Share, more model.Share) {
	sum.Count, sum.Everyone = sum.Count+more.Count, sum.Everyone+more.Everyone
}

func less(whole, part model.Share) model.Share {
	return model.Share{Count: whole.Count - part.Count, Everyone: whole.Everyone - part.Everyone}
}

func (t tally) fill(chart *model.Breakdown) {
	var have model.Share
	switch {
	case chart.Masked:
		t.each(func(_ profile.Ordinal, _ profile.Value, one model.Share) { add(&have, one) })
		chart.Other = have
	case t.tag.Type == model.TagText || t.tag.Type == model.TagList:
		have = t.fillTerms(chart)
	default:
		chart.Items = append(chart.Items, t.ordered()...)
		for _, bar := range chart.Items {
			add(&have, bar.Share)
		}
	}
	chart.Missing = less(chart.Share, have)
}

// termCount counts a person once, however often their list has the term.
type termCount struct {
	model.Share
	term string
	last profile.Ordinal
}

// countTerms counts the terms that counts has and, if grows, others too. whole is false if there were too many.
func (t tally) countTerms(counts map[string]*termCount, grows bool) (have model.Share, whole bool) {
	whole = true
	t.each(func(who profile.Ordinal, value profile.Value, one model.Share) {
		if add(&have, one); !whole {
			return
		}
		value.EachTerm(func(term []byte) {
			count := counts[string(term)]
			if count == nil && grows {
				count = &termCount{term: string(term)}
				counts[count.term], whole = count, len(counts) < maxTerms
			}
			if count != nil && (count.Everyone == 0 || count.last != who) {
				add(&count.Share, one)
				count.last = who
			}
		})
	})
	return have, whole
}

// frequentTerms gives, uncounted, at least every term that makes up over 1/maxTerms of the crowd's (Misra and Gries).
func (t tally) frequentTerms() map[string]*termCount {
	lead := map[string]*int{}
	t.view.Each(t.tag.Name, t.people, func(_ profile.Ordinal, value profile.Value) {
		value.EachTerm(func(term []byte) {
			if count := lead[string(term)]; count != nil {
				*count++
			} else if len(lead) < maxTerms {
				lead[string(term)] = new(1)
			} else {
				maps.DeleteFunc(lead, func(_ string, count *int) bool { *count--; return *count == 0 })
			}
		})
	})
	counts := make(map[string]*termCount, len(lead))
	for term := range lead {
		counts[term] = &termCount{term: term}
	}
	return counts
}

func (t tally) fillTerms(chart *model.Breakdown) (have model.Share) {
	counts := map[string]*termCount{}
	have, whole := t.countTerms(counts, true)
	if !whole {
		counts = t.frequentTerms()
		t.countTerms(counts, false)
	}
	best := slices.SortedFunc(maps.Values(counts), func(a, b *termCount) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(b.Everyone, a.Everyone), cmp.Compare(a.term, b.term))
	})
	shown, covered := map[string]bool{}, model.Share{}
	for _, count := range best[:min(len(best), t.limit)] {
		// A tag may hold phones or emails without having been declared so.
		chart.Items = append(chart.Items, model.Bar{Value: model.MaskText(count.term), Share: count.Share})
		shown[count.term] = true
		add(&covered, count.Share)
	}
	if t.tag.Type == model.TagList {
		covered = t.holdersOf(shown)
	}
	chart.Other = less(have, covered)
	return have
}

func (t tally) holdersOf(terms map[string]bool) (holders model.Share) {
	t.each(func(_ profile.Ordinal, value profile.Value, one model.Share) {
		holds := false
		if value.EachTerm(func(term []byte) { holds = holds || terms[string(term)] }); holds {
			add(&holders, one)
		}
	})
	return holders
}

// exactBar is the bar of one number.
type exactBar struct {
	model.Bar
	value float64
}

// ordered gives a bar to each number if there are few, and else to each range. A time always gets ranges.
func (t tally) ordered() (bars []model.Bar) {
	// Beyond this, neighbouring whole numbers share a float.
	const exactUpTo = 1 << 53
	var few []exactBar
	least, most, whole, exact := math.Inf(1), math.Inf(-1), true, t.tag.Type != model.TagTime
	t.each(func(_ profile.Ordinal, value profile.Value, one model.Share) {
		number := value.Float()
		if least, most, whole = min(least, number), max(most, number), whole && number == math.Trunc(number); !exact {
			return
		}
		at := sort.Search(len(few), func(i int) bool { return few[i].value >= number })
		for math.Abs(number) >= exactUpTo && at < len(few) && few[at].value == number && few[at].Value != value.String() {
			at++
		}
		if at == len(few) || few[at].value != number {
			few = slices.Insert(few, at, exactBar{model.Bar{Value: t.spell(value)}, number})
		}
		add(&few[at].Share, one)
		exact = len(few) <= t.limit || t.tag.Type == model.TagBool
	})
	if exact || least > most {
		for _, bar := range few {
			bars = append(bars, bar.Bar)
		}
		return bars
	}
	ranges := numberRanges(least, most, whole, t.limit)
	if t.tag.Type == model.TagTime {
		ranges = timeRanges(least, most, t.tag.CreatedAt.Location(), t.limit)
	}
	t.each(func(_ profile.Ordinal, value profile.Value, one model.Share) {
		number := value.Float()
		add(&ranges[sort.Search(len(ranges)-1, func(i int) bool { return ranges[i+1].value > number })].Share, one)
	})
	for _, bar := range ranges {
		bars = append(bars, bar.Bar)
	}
	return bars
}

func (t tally) spell(value profile.Value) string {
	if t.tag.Type == model.TagBool {
		return strconv.FormatBool(value.Float() == 1)
	}
	return value.String()
}
