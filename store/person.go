package store

import (
	"maps"
	"slices"
	"strconv"

	"crowdpick/internal/model"
)

// Trail is a package with its pushes, oldest first. Package is nil if it has been deleted.
type Trail struct {
	Package *model.Package
	Pushes  []model.Push
}

// Trail reads one package's.
func (s *Store) Trail(code model.PackageCode) (Trail, error) {
	return view(s, func(t *txn) (Trail, error) {
		trail, err := t.trail(serialOf(code))
		if err == nil && trail.Package == nil && len(trail.Pushes) > 0 && trail.Pushes[0].PackageCode == code {
			return trail, nil
		} else if err == nil {
			_, err = t.packageByCode(code)
		}
		return trail, err
	})
}

func (t *txn) trail(id serial) (trail Trail, err error) {
	if t.get(bucketPackages, numberKey(id)) != nil {
		if trail.Package, err = t.packageAt(id); err != nil {
			return trail, err
		}
	}
	trail.Pushes, err = t.pushesIn(bucketPushesOf, numberKey(id))
	return trail, err
}

// Trails lists those of a page of packages, and of the deleted ones among them that were pushed, newest first.
func (s *Store) Trails(page model.Page) (model.List[Trail], error) {
	return view(s, func(t *txn) (model.List[Trail], error) {
		kept, err := listPage(t, bucketPackages, nil, page, func(id uint64, _ []byte) (*serial, error) { return new(serial(id)), nil })
		list, serials := model.List[Trail]{Next: kept.Next}, map[serial]bool{}
		for _, id := range kept.Items {
			serials[id] = true
		}
		lowest, _ := strconv.ParseUint(kept.Next, 10, 64)
		before, _ := strconv.ParseUint(page.Cursor, 10, 64)
		cursor := t.bucket(bucketPushesOf).Cursor()
		for key, _ := cursor.Seek(numberKey(lowest)); key != nil && (page.Cursor == "" || lastNumber(key[:8]) < before); key, _ = cursor.Next() {
			serials[serial(lastNumber(key[:8]))] = true
		}
		for _, id := range slices.Backward(slices.Sorted(maps.Keys(serials))) {
			trail, fault := t.trail(id)
			if fault != nil {
				return list, fault
			}
			list.Items = append(list.Items, trail)
		}
		return list, err
	})
}
