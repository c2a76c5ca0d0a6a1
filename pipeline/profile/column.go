package profile

import (
	"iter"
	"math"
	"math/bits"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
)

const (
	pagePeople = 1024
	pageWords  = pagePeople / 64
)

// mask has a bit for each person of a page.
type mask [pageWords]uint64

func (m *mask) has(at uint32) bool { return m[at/64]>>(at%64)&1 == 1 }

func (m *mask) set(at uint32, on bool) {
	if m[at/64] &^= 1 << (at % 64); on {
		m[at/64] |= 1 << (at % 64)
	}
}

// page holds one tag's values for a run of people. Only those who have one take room.
type page struct {
	// era is the column's when the page was made. A page of an earlier era is shared, and never changed.
	era      uint64
	present  mask
	fraction mask
	// cells has a number, or the offset and length of a text.
	cells []int64
	text  []byte
	// garbage counts the bytes of text that no cell names.
	garbage int
	// stamps has each cell's second of writing, if the tag has a lifetime. None is before oldest.
	stamps []uint32
	oldest uint32
}

// rank gives the place of a person's cell.
func (p *page) rank(at uint32) int {
	if len(p.cells) == pagePeople {
		return int(at)
	}
	rank := bits.OnesCount64(p.present[at/64] & (1<<(at%64) - 1))
	for _, word := range p.present[:at/64] {
		rank += bits.OnesCount64(word)
	}
	return rank
}

func (p *page) textOf(cell int64) []byte {
	from, to := cell>>32, cell>>32+cell&math.MaxUint32
	return p.text[from:to:to]
}

// compact leaves the text without garbage or spare room.
func (p *page) compact() {
	text := make([]byte, 0, len(p.text)-p.garbage)
	for i, cell := range p.cells {
		p.cells[i] = int64(len(text))<<32 | cell&math.MaxUint32
		text = append(text, p.textOf(cell)...)
	}
	p.text, p.garbage = text, 0
}

// datum is a stored value, without its type.
type datum struct {
	number
	text []byte
}

func (d datum) equal(other datum) bool {
	return d.number == other.number && string(d.text) == string(other.text)
}

// column holds a value for some people. A frozen copy shares its pages, which are copied on write.
type column struct {
	isText, stamped bool
	era             uint64
	pages           []*page
	count           int64
}

func (c *column) freeze() column {
	frozen := *c
	frozen.pages = slices.Clone(c.pages)
	c.era++
	return frozen
}

func (c *column) at(p *page, at uint32, rank int) datum {
	if c.isText {
		return datum{text: p.textOf(p.cells[rank])}
	}
	return datum{number: number{p.cells[rank], p.fraction.has(at)}}
}

// get gives a person's value and stamp, expired or not.
func (c *column) get(who Ordinal) (value datum, stamp uint32, ok bool) {
	n, at := int(who/pagePeople), who%pagePeople
	if n >= len(c.pages) || c.pages[n] == nil || !c.pages[n].present.has(at) {
		return value, 0, false
	}
	p := c.pages[n]
	rank := p.rank(at)
	if c.stamped {
		stamp = p.stamps[rank]
	}
	return c.at(p, at, rank), stamp, true
}

func (c *column) textOf(who Ordinal) []byte {
	value, _, _ := c.get(who)
	return value.text
}

// own gives a page that may be changed.
func (c *column) own(n int) *page {
	if n >= len(c.pages) {
		c.pages = append(c.pages, make([]*page, n+1-len(c.pages))...)
	}
	p := c.pages[n]
	switch {
	case p == nil:
		p = &page{era: c.era, oldest: math.MaxUint32, text: []byte{}}
		if n > 0 && c.pages[n-1] != nil {
			// Neighbours are alike, and growing step by step would leave as much garbage as data.
			p.cells, p.text = make([]int64, 0, len(c.pages[n-1].cells)), make([]byte, 0, len(c.pages[n-1].text)*33/32)
		}
	case p.era != c.era:
		p = new(*p)
		p.era, p.cells, p.stamps, p.text = c.era, slices.Clone(p.cells), slices.Clone(p.stamps), slices.Clip(p.text)
	}
	c.pages[n] = p
	return p
}

func (c *column) set(who Ordinal, value datum, stamp uint32) {
	p, at := c.own(int(who/pagePeople)), who%pagePeople
	rank, cell, isNew := p.rank(at), value.bits, !p.present.has(at)
	if c.isText {
		cell = int64(len(p.text))<<32 | int64(len(value.text))
		p.text = append(p.text, value.text...)
	}
	if isNew {
		p.present.set(at, true)
		p.cells = slices.Insert(p.cells, rank, 0)
		if c.count++; c.stamped {
			p.stamps = slices.Insert(p.stamps, rank, 0)
		}
	}
	c.discard(p, rank)
	p.cells[rank] = cell
	p.fraction.set(at, value.fraction)
	if c.stamped {
		p.stamps[rank], p.oldest = stamp, min(p.oldest, stamp)
	}
	if p.garbage > len(p.text)/4 || isNew && len(p.cells) == pagePeople && cap(p.text) > len(p.text)*9/8 {
		p.compact()
	}
}

func (c *column) discard(p *page, rank int) {
	if c.isText {
		p.garbage += int(p.cells[rank] & math.MaxUint32)
	}
}

func (c *column) remove(who Ordinal) {
	if _, _, ok := c.get(who); !ok {
		return
	}
	p, at := c.own(int(who/pagePeople)), who%pagePeople
	rank := p.rank(at)
	c.discard(p, rank)
	p.present.set(at, false)
	p.cells = slices.Delete(p.cells, rank, rank+1)
	if c.count--; c.stamped {
		p.stamps = slices.Delete(p.stamps, rank, rank+1)
	}
	if len(p.cells) == 0 {
		c.pages[who/pagePeople] = nil
	} else if p.garbage > len(p.text)/4 {
		p.compact()
	}
}

// restamp begins or ends keeping stamps. The values that are there count as written now.
func (c *column) restamp(stamped bool, now uint32) {
	if c.stamped == stamped {
		return
	}
	c.stamped = stamped
	for n, p := range c.pages {
		if p == nil {
			continue
		}
		p = c.own(n)
		if p.stamps, p.oldest = nil, now; stamped {
			p.stamps = slices.Repeat([]uint32{now}, len(p.cells))
		}
	}
}

// people gives the place in the page and the rank of each who has a value.
func (p *page) people() iter.Seq2[uint32, int] {
	return func(yield func(uint32, int) bool) {
		rank := 0
		for w, word := range &p.present {
			for ; word != 0; word, rank = word&(word-1), rank+1 {
				if !yield(uint32(w*64+bits.TrailingZeros64(word)), rank) {
					return
				}
			}
		}
	}
}

// each visits every value, expired or not.
func (c *column) each(visit func(Ordinal, datum) bool) {
	for n, p := range c.pages {
		if p == nil {
			continue
		}
		for at, rank := range p.people() {
			if !visit(Ordinal(n)*pagePeople+at, c.at(p, at, rank)) {
				return
			}
		}
	}
}

// written gives those whose value was written after a second.
func (c *column) written(after uint32) *roaring.Bitmap {
	words := make([]uint64, len(c.pages)*pageWords)
	for n, p := range c.pages {
		if p == nil {
			continue
		}
		live := p.present
		if c.stamped && p.oldest <= after {
			for at, rank := range p.people() {
				live.set(at, p.stamps[rank] > after)
			}
		}
		copy(words[n*pageWords:], live[:])
	}
	return roaring.FromDense(words, false)
}

// eachIn visits the people of a bitmap in order.
func eachIn(people *roaring.Bitmap, visit func(Ordinal)) {
	var some [512]Ordinal
	for all := people.ManyIterator(); ; {
		n := all.NextMany(some[:])
		if n == 0 {
			return
		}
		for _, who := range some[:n] {
			visit(who)
		}
	}
}

// filter gives those among some people who have a value, expired or not, that passes.
func (c *column) filter(among *roaring.Bitmap, passes func(datum) bool) *roaring.Bitmap {
	words := make([]uint64, len(c.pages)*pageWords)
	eachIn(among, func(who Ordinal) {
		if value, _, ok := c.get(who); ok && passes(value) {
			words[who/64] |= 1 << (who % 64)
		}
	})
	return roaring.FromDense(words, false)
}
