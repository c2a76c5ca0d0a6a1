package store

import (
	"bytes"
	"encoding/base64"
	"iter"
	"math"
	"slices"

	"crowdpick/internal/model"
)

// ranks gives, for each column of a list, bytes that compare as a record does in that column.
// A rank followed by the record's number is its place, which no other record has.
type ranks map[model.Sort][]byte

func textRank[S ~string](text S) []byte { return nameKey(searchText(string(text))) }

func packageRanks(pkg *model.Package) ranks {
	return ranks{
		model.SortName: textRank(pkg.PackageName), model.SortStatus: numberKey(pkg.PullStatus), model.SortPeople: numberKey(pkg.PeopleNumber),
		model.SortPriority: numberKey(pkg.Priority), model.SortOperator: textRank(pkg.Operator), model.SortCreated: nil,
	}
}

func pushRanks(push *model.Push) ranks {
	return ranks{
		model.SortName: textRank(push.PackageName), model.SortChannel: textRank(push.Channel), model.SortStatus: numberKey(push.PushStatus),
		model.SortPeople: numberKey(push.Counts.Total), model.SortOperator: textRank(push.Operator), model.SortCreated: nil,
	}
}

func ruleRanks(rule *model.Rule) ranks {
	return ranks{
		model.SortName: textRank(rule.RuleName), model.SortSource: textRank(rule.QuotaCode), model.SortOperator: textRank(rule.Operator),
		model.SortUpdated: timeKey(rule.UpdatedAt), model.SortCreated: nil,
	}
}

func scheduleRanks(schedule *model.Schedule) ranks {
	next := numberKey(uint64(math.MaxUint64)) // One that will not run comes after all that will.
	if len(schedule.NextRuns) > 0 {
		next = timeKey(schedule.NextRuns[0])
	}
	return ranks{model.SortName: textRank(schedule.RuleName), model.SortNext: next, model.SortOperator: textRank(schedule.Operator), model.SortCreated: nil}
}

// entries lists a record's entries in a bucket of places.
func (r ranks) entries(in bucket, id []byte) (entries []entry) {
	for column, rank := range r {
		entries = append(entries, entry{in, string(slices.Concat(nameKey(column), rank, id)), ""})
	}
	return entries
}

// listing is one request for a page. load turns an entry under prefix in index into an item, or nil to pass it over.
type listing[T any] struct {
	index   bucket
	prefix  []byte
	page    model.Page
	sort    model.Sort
	columns []model.Sort
	load    func(number uint64, value []byte) (*T, error)
}

// fromPlaces reads the page by way of a bucket of places, and so loads no record before the page or outside the index.
func (l listing[T]) fromPlaces(t *txn, places bucket) (model.List[T], error) {
	if l.sort == "" {
		return listPage(t, l.index, l.prefix, l.page, l.load)
	}
	size, after, err := l.bounds()
	if err != nil {
		return model.List[T]{}, err
	}
	index := t.bucket(l.index).Cursor()
	return l.fill(size, t.placesAfter(places, l.sort, after), func(number uint64) (*T, error) {
		wanted := slices.Concat(l.prefix, numberKey(number))
		if key, value := index.Seek(wanted); bytes.Equal(key, wanted) {
			return l.load(number, value)
		}
		return nil, nil
	})
}

// inMemory loads every record to read the page. It is for lists that people write one by one.
func (l listing[T]) inMemory(t *txn, rank func(*T) ranks) (model.List[T], error) {
	if l.sort == "" {
		return listPage(t, l.index, l.prefix, l.page, l.load)
	}
	size, after, err := l.bounds()
	if err != nil {
		return model.List[T]{}, err
	}
	compare := bytes.Compare
	if l.sort.Descends() {
		compare = func(a, b []byte) int { return bytes.Compare(b, a) }
	}
	var places [][]byte
	for key, value := range t.ascending(l.index, l.prefix) {
		item, err := l.load(lastNumber(key), value)
		if err != nil {
			return model.List[T]{}, err
		}
		if item == nil {
			continue
		}
		if place := slices.Concat(rank(item)[l.sort.Column()], numberKey(lastNumber(key))); after == nil || compare(place, after) > 0 {
			places = append(places, place)
		}
	}
	slices.SortFunc(places, compare)
	return l.fill(size, slices.Values(places), func(number uint64) (*T, error) {
		return l.load(number, t.get(l.index, slices.Concat(l.prefix, numberKey(number))))
	})
}

// bounds gives the page's size and the place that it follows, which is nil for the first page.
func (l listing[T]) bounds() (size int, after []byte, err error) {
	if err := l.sort.Check(l.columns); err != nil {
		return 0, nil, err
	}
	if size, err = l.page.Size(); err != nil || l.page.Cursor == "" {
		return size, nil, err
	}
	cursor, err := base64.RawURLEncoding.DecodeString(l.page.Cursor)
	after, sameSort := bytes.CutPrefix(cursor, nameKey(l.sort))
	if err != nil || !sameSort || len(after) == 0 {
		return 0, nil, model.Invalid("cursor", "%s is not a cursor of the sort %s; pass the \"next\" of the page before, with the same sort", model.Quote(l.page.Cursor), l.sort)
	}
	return size, after, nil
}

// fill makes a page whose cursor is its last place, so that records which come or go shift no other.
func (l listing[T]) fill(size int, places iter.Seq[[]byte], load func(number uint64) (*T, error)) (model.List[T], error) {
	list := model.List[T]{Items: []T{}}
	var last []byte
	for place := range places {
		item, err := load(lastNumber(place))
		if err != nil {
			return list, err
		}
		if item == nil {
			continue
		}
		if len(list.Items) == size {
			list.Next = base64.RawURLEncoding.EncodeToString(slices.Concat(nameKey(l.sort), last))
			break
		}
		list.Items, last = append(list.Items, *item), place
	}
	return list, nil
}

// placesAfter yields the places in a column that follow after, in the sort's direction.
func (t *txn) placesAfter(in bucket, sort model.Sort, after []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		cursor, column := t.bucket(in).Cursor(), nameKey(sort.Column())
		start, step := slices.Concat(column, after), cursor.Next
		if sort.Descends() {
			if step = cursor.Prev; after == nil {
				start[len(start)-1]++ // Just past the column's last key.
			}
		}
		key, _ := cursor.Seek(start)
		switch {
		case sort.Descends() && key == nil:
			key, _ = cursor.Last()
		case sort.Descends() || bytes.Equal(key, start):
			key, _ = step()
		}
		for bytes.HasPrefix(key, column) && yield(key[len(column):]) {
			key, _ = step()
		}
	}
}

// allows reports whether a filter's field, which is zero when not given, lets value through.
func allows[T comparable](wanted, value T) bool {
	var unset T
	return wanted == unset || wanted == value
}
