package store

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	bolt "go.etcd.io/bbolt"

	"crowdpick/internal/model"
)

// listsFile has a bucket for each uploaded list of unsubscribes: its record under listRecordKey, and under
// rising numbers its values, as lines of a type, a zero byte and a value. A bucket without a record is an
// upload that did not finish.
const listsFile = "unsubscribes.db"

const listChunkBytes = 1 << 20

var listRecordKey = []byte("record")

// EachValue hands use values and their types, which hold neither a zero byte nor a line end.
type EachValue func(use func(value []byte, kind model.MessageType) error) error

// AddUnsubscribeList stores a list whole, or not at all. Calls must not overlap.
func (s *Store) AddUnsubscribeList(by string, list model.UnsubscribeSource, values EachValue) (model.UnsubscribeSource, error) {
	db, name := s.databases[listsFile], []byte(list.Name)
	err := db.Update(func(tx *bolt.Tx) error {
		if err := dropUnfinishedLists(tx); err != nil {
			return err
		} else if tx.Bucket(name) != nil {
			return model.Errorf(model.CodeConflict, "there is a list named %s already; give this one another name, and delete that one if it no longer holds", model.Quote(list.Name))
		}
		_, err := tx.CreateBucket(name)
		return err
	})
	if err != nil {
		return list, err
	}
	var chunk []byte
	put := func(key, value []byte) error {
		return db.Update(func(tx *bolt.Tx) error { return tx.Bucket(name).Put(key, value) })
	}
	err = values(func(value []byte, kind model.MessageType) (err error) {
		list.Count(kind)
		if chunk = append(append(append(append(chunk, kind...), 0), value...), '\n'); len(chunk) >= listChunkBytes {
			err, chunk = put(numberKey(list.Values), chunk), chunk[:0]
		}
		return err
	})
	if err == nil && len(chunk) > 0 {
		err = put(numberKey(list.Values), chunk)
	}
	if list.Origin, list.At, list.By = model.ViaList, s.Now(), by; err == nil {
		err = put(listRecordKey, encode(list))
	}
	if err != nil {
		_ = db.Update(dropUnfinishedLists) // Or else the next upload does.
		return list, err
	}
	return list, s.announceList(by, model.EventAdded, list)
}

// adoptLists copies another store's lists. One that was uploaded anew under a name that is taken gets its time added.
func (s *Store) adoptLists(other *Store) (values int64, _ error) {
	ours, oursUnread := s.UnsubscribeLists()
	theirs, theirsUnread := other.UnsubscribeLists()
	if err := errors.Join(oursUnread, theirsUnread); err != nil {
		return 0, err
	}
	for _, list := range theirs {
		twin := model.UnsubscribeSource{Name: list.Name, Columns: list.Columns}
		if at := slices.IndexFunc(ours, func(own model.UnsubscribeSource) bool { return own.Name == list.Name }); at >= 0 {
			if ours[at].At.Equal(list.At) && ours[at].Values == list.Values {
				continue
			}
			const stamp = " 20060102-150405"
			twin.Name = model.Shorten(list.Name, model.MaxNameLength-len(stamp)-1) + list.At.Format(stamp)
		}
		_, err := s.AddUnsubscribeList(list.By, twin, func(use func([]byte, model.MessageType) error) error { return other.EachListed(list.Name, use) })
		if err != nil {
			return values, err
		}
		values += list.Values
	}
	return values, nil
}

func dropUnfinishedLists(tx *bolt.Tx) error {
	var unfinished [][]byte
	err := tx.ForEach(func(name []byte, list *bolt.Bucket) error {
		if list.Get(listRecordKey) == nil {
			unfinished = append(unfinished, slices.Clone(name))
		}
		return nil
	})
	for _, name := range unfinished {
		err = errors.Join(err, tx.DeleteBucket(name))
	}
	return err
}

func (s *Store) announceList(by string, event model.Event, list model.UnsubscribeSource) error {
	return s.write(by, func(t *txn) error {
		t.announce("list", model.Change{Kind: model.ChangeUnsubscribe, Event: event, Name: list.Name, Remark: fmt.Sprintf("values: %d", list.Values)})
		return nil
	})
}

func listIn(tx *bolt.Tx, name string) (model.UnsubscribeSource, error) {
	if list := tx.Bucket([]byte(name)); list != nil && list.Get(listRecordKey) != nil {
		return found(decode[model.UnsubscribeSource](list.Get(listRecordKey)))
	}
	return model.UnsubscribeSource{}, model.Errorf(model.CodeNotFound, `there is no uploaded list named %s; "crowdpick policy sources" names them`, model.Quote(name))
}

// DeleteUnsubscribeList removes an uploaded list.
func (s *Store) DeleteUnsubscribeList(by, name string) (list model.UnsubscribeSource, err error) {
	err = s.databases[listsFile].Update(func(tx *bolt.Tx) error {
		if list, err = listIn(tx, name); err != nil {
			return err
		}
		return tx.DeleteBucket([]byte(name))
	})
	if err != nil {
		return list, err
	}
	return list, s.announceList(by, model.EventDeleted, list)
}

// UnsubscribeLists gives the uploaded lists, by name.
func (s *Store) UnsubscribeLists() (lists []model.UnsubscribeSource, err error) {
	err = s.databases[listsFile].View(func(tx *bolt.Tx) error {
		return tx.ForEach(func(name []byte, stored *bolt.Bucket) error {
			if stored.Get(listRecordKey) == nil {
				return nil
			}
			list, err := listIn(tx, string(name))
			lists = append(lists, list)
			return err
		})
	})
	return lists, err
}

// EachListed hands use the values of an uploaded list, and succeeds only if they are all there.
func (s *Store) EachListed(name string, use func(value []byte, kind model.MessageType) error) error {
	return s.databases[listsFile].View(func(tx *bolt.Tx) error {
		list, err := listIn(tx, name)
		if err != nil {
			return err
		}
		var read int64
		err = tx.Bucket([]byte(name)).ForEach(func(key, chunk []byte) error {
			if bytes.Equal(key, listRecordKey) {
				return nil
			}
			for line := range bytes.Lines(chunk) {
				kind, value, _ := bytes.Cut(line[:len(line)-1], []byte{0})
				if err := use(value, model.MessageType(kind)); err != nil {
					return err
				}
				read++
			}
			return nil
		})
		if err == nil && read != list.Values {
			return fmt.Errorf("only %d of its %d values are in %s; delete the list and upload it again", read, list.Values, listsFile)
		}
		return err
	})
}
