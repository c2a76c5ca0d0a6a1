package profile

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/RoaringBitmap/roaring/v2"

	"crowdpick/internal/model"
	"crowdpick/pipeline/query"
	"crowdpick/pipeline/rows"
)

// Column gives a reader of one of Table's columns, which is false for NULL.
func (v *View) Column(name string) func(Ordinal) (Value, bool) {
	t := v.tag(v.leaf(&query.Column{Name: name}, nil).tag)
	return func(who Ordinal) (Value, bool) {
		value, ok := t.live(who, v.now)
		if name == model.ProfileDevice {
			value.text = lastDevice(value.text)
		}
		return Value{t.Type, value, v.options.Zone}, ok
	}
}

// Scan hands use the rows of a statement on the view's Table. A row is good only during the call.
func (v *View) Scan(ctx context.Context, scan *query.Direct, use func(rows.Row) error) error {
	people, err := v.selectUntil(ctx, v.compile(scan.Where))
	if err != nil {
		return err
	} else if scan.Count {
		return use(rows.Row{strconv.AppendUint(nil, people.GetCardinality(), 10)})
	}
	var cells []func(dst []byte, who Ordinal) []byte
	for _, read := range scan.Reads {
		cells = append(cells, v.cell(read))
	}
	row, room := make(rows.Row, len(cells)), make(rows.Row, len(cells))
	for n, who := range v.inOrder(people, scan.Order, scan.Limit) {
		if n%pagePeople == 0 && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		for i, cell := range cells {
			if row[i] = cell(slices.Grow(room[i][:0], 1), who); row[i] != nil {
				room[i] = row[i]
			}
		}
		if err := use(row); err != nil {
			return err
		}
	}
	return nil
}

func (v *View) cell(read query.Read) func(dst []byte, who Ordinal) []byte {
	if read.Column == nil {
		flag := v.compile(read.Flag)
		return func(dst []byte, who Ordinal) []byte {
			if flag.holds(v, who) {
				return append(dst, '1')
			}
			return append(dst, '0')
		}
	}
	column := v.Column(read.Column.Name)
	return func(dst []byte, who Ordinal) []byte {
		if value, ok := column(who); ok {
			return value.Append(dst)
		}
		return nil
	}
}

// ranked has the start of a person's first sort value, which settles most comparisons without a look at a column.
type ranked struct {
	prefix uint64
	who    Ordinal
}

func (v Value) prefix() uint64 {
	if v.Type == model.TagText || v.Type == model.TagList {
		var prefix uint64
		for i, letter := range v.text[:min(len(v.text), 8)] {
			prefix |= uint64(letter) << (56 - 8*i)
		}
		return prefix
	}
	if v.float() < 0 {
		return ^math.Float64bits(v.float())
	}
	return math.Float64bits(v.float()) | 1<<63
}

// inOrder sorts people with NULLs last, and keeps the first so many unless limit is 0.
func (v *View) inOrder(people *roaring.Bitmap, order []query.Sort, limit int) []Ordinal {
	kept := int(people.GetCardinality())
	if limit > 0 {
		kept = min(kept, limit)
	}
	sorted := make([]Ordinal, kept)
	if people.ManyIterator().NextMany(sorted); len(order) == 0 || kept == 0 {
		return sorted
	}
	first, compare, all := v.Column(order[0].Column.Name), v.comparer(order), make([]ranked, 0, kept+1)
	eachIn(people, func(who Ordinal) {
		next := ranked{math.MaxUint64, who}
		if value, ok := first(who); ok && order[0].Descending {
			next.prefix = ^value.prefix()
		} else if ok {
			next.prefix = value.prefix()
		}
		if limit == 0 {
			all = append(all, next)
		} else if len(all) < kept || compare(next, all[kept-1]) < 0 {
			at, _ := slices.BinarySearchFunc(all, next, compare)
			all = slices.Insert(all, at, next)[:min(len(all)+1, kept)]
		}
	})
	slices.SortFunc(all, compare)
	for i := range all {
		sorted[i] = all[i].who
	}
	return sorted
}

func (v *View) comparer(order []query.Sort) func(a, b ranked) int {
	var columns []func(Ordinal) (Value, bool)
	for _, sort := range order {
		columns = append(columns, v.Column(sort.Column.Name))
	}
	return func(a, b ranked) int {
		result := cmp.Compare(a.prefix, b.prefix)
		for i := 0; result == 0 && i < len(columns); i++ {
			x, hasX := columns[i](a.who)
			y, hasY := columns[i](b.who)
			switch {
			case hasX && hasY && order[i].Descending:
				result = cmp.Or(y.compare(x.number), bytes.Compare(y.text, x.text))
			case hasX && hasY:
				result = cmp.Or(x.compare(y.number), bytes.Compare(x.text, y.text))
			case hasX:
				result = -1
			case hasY:
				result = 1
			}
		}
		return cmp.Or(result, cmp.Compare(a.who, b.who))
	}
}
