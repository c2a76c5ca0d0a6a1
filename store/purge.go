package store

import (
	"bytes"
	"context"

	bolt "go.etcd.io/bbolt"
)

// One read of a purge looks at so many entries, and one commit removes so many.
const purgeLooks, purgeRemoves = 10_000, 2000

// purge removes the entries under prefix that are due, from a database other than the store's own.
type purge struct {
	database string
	in       bucket
	prefix   []byte
	due      func(key, value []byte) (bool, error)
	// with, if set, removes what belongs to an entry.
	with func(t *txn, key, value []byte) error
}

// run looks without writing, so that a purge which finds nothing delays no writer.
func (p purge) run(ctx context.Context, s *Store) (removed int, err error) {
	for from, more := p.prefix, true; more && err == nil; {
		var keys [][]byte
		err = s.in(p.database, (*bolt.DB).View, func(t *txn) error {
			cursor := t.bucket(p.in).Cursor()
			key, value := cursor.Seek(from)
			for looked := 0; key != nil && bytes.HasPrefix(key, p.prefix) && looked < purgeLooks && len(keys) < purgeRemoves; key, value = cursor.Next() {
				if due, err := p.due(key, value); err != nil {
					return err
				} else if looked++; due {
					keys = append(keys, bytes.Clone(key))
				}
			}
			from, more = bytes.Clone(key), key != nil && bytes.HasPrefix(key, p.prefix)
			return context.Cause(ctx)
		})
		if err == nil && len(keys) > 0 {
			var count int
			if count, err = p.remove(s, keys); err == nil {
				removed += count
			}
		}
	}
	return removed, err
}

// remove judges each entry again, since it may have changed since the look.
func (p purge) remove(s *Store, keys [][]byte) (removed int, err error) {
	err = s.in(p.database, (*bolt.DB).Update, func(t *txn) error {
		for _, key := range keys {
			value := t.get(p.in, key)
			if value == nil {
				continue
			}
			due, err := p.due(key, value)
			if err == nil && due && p.with != nil {
				err = p.with(t, key, value)
			}
			if err != nil {
				return err
			} else if due {
				t.remove(p.in, key)
				removed++
			}
		}
		return nil
	})
	return removed, err
}
