package store

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"time"

	bolt "go.etcd.io/bbolt"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

// Logins is what is known of when a person logs in.
type Logins struct {
	LastLogin time.Time
	// Hours counts logins by hour of the server's day. When one count is full, all are halved.
	Hours [24]uint8
}

// BestHour gives the hour with the most logins, or nil. Of equals it takes the earliest.
func (l Logins) BestHour() *int {
	if most := slices.Max(l.Hours[:]); most > 0 {
		return new(slices.Index(l.Hours[:], most))
	}
	return nil
}

func decodeLogins(data []byte) (logins Logins) {
	if data != nil {
		logins.LastLogin = lastTime(data)
		copy(logins.Hours[:], data)
	}
	return logins
}

func (t *txn) addLogin(user string, at time.Time) {
	logins, hour := decodeLogins(t.get(bucketLogins, []byte(user))), at.In(t.now.Location()).Hour()
	if logins.Hours[hour] == math.MaxUint8 {
		for i := range logins.Hours {
			logins.Hours[i] /= 2
		}
	}
	if logins.Hours[hour]++; at.After(logins.LastLogin) {
		logins.LastLogin = at
	}
	t.put(bucketLogins, []byte(user), slices.Concat(logins.Hours[:], timeKey(logins.LastLogin)))
}

// FollowedRow is a row of a followed table: a message, or a login, which has only a user and a time.
type FollowedRow struct {
	model.Message
	// Cursor is not negative. Digest tells the row from all others.
	Cursor int64
	Digest [16]byte
	// Problem is set if the row cannot be used, and Body then shows it.
	Problem, Body string
}

// Followed is a table that is read on from where the last read stopped. Since rows may share a cursor or be
// committed late, each read begins at a floor some way back, and the rows above that are remembered.
type Followed struct {
	// Name changes with the table and its cursor.
	Name string
	// Messages is nil for logins.
	Messages *config.Messages
}

func (f Followed) seenKey(row FollowedRow) []byte {
	return slices.Concat(nameKey(f.Name), numberKey(row.Cursor), row.Digest[:])
}

// Floor gives the least cursor of the next read, or 0 for the first.
func (s *Store) Floor(table Followed) (int64, error) {
	return viewIn(s, messagesFile, func(t *txn) (int64, error) { return t.floor(table), nil })
}

func (t *txn) floor(table Followed) int64 {
	if value := t.get(bucketFloors, nameKey(table.Name)); value != nil {
		return int64(lastNumber(value))
	}
	return 0
}

// TakeRows keeps the rows that are new and raises the floor, in one commit. Unusable ones are set aside before it.
func (s *Store) TakeRows(table Followed, rows []FollowedRow, floor int64) (added model.MessagesAdded, err error) {
	err = s.in(messagesFile, (*bolt.DB).View, func(t *txn) error {
		rows = slices.DeleteFunc(rows, func(row FollowedRow) bool { return t.get(bucketSeen, table.seenKey(row)) != nil })
		return nil
	})
	var good []model.Message
	var bad []model.SetAside
	for _, row := range rows {
		if row.Problem != "" {
			bad = append(bad, model.SetAside{Problem: row.Problem, Body: row.Body})
		} else {
			good = append(good, row.Message)
		}
	}
	if err == nil {
		err = s.SetAsideAll(bad)
	}
	if err != nil || len(rows) == 0 {
		return added, err
	}
	// bbolt is much quicker at keys in order.
	slices.SortStableFunc(good, func(a, b model.Message) int { return strings.Compare(a.UserID, b.UserID) })
	err = s.in(messagesFile, (*bolt.DB).Update, func(t *txn) (err error) {
		if t.moveFloor(table, rows, floor); table.Messages != nil {
			added, err = t.addMessages(table.Messages, good)
			return err
		}
		for _, login := range good {
			t.addLogin(login.UserID, login.TS)
		}
		added.Kept = int64(len(good))
		return nil
	})
	added.Read, added.SetAside = int64(len(rows)), int64(len(bad))
	return added, err
}

func (t *txn) moveFloor(table Followed, rows []FollowedRow, floor int64) {
	floor = max(floor, t.floor(table))
	t.put(bucketFloors, nameKey(table.Name), numberKey(floor))
	least := table.seenKey(FollowedRow{Cursor: floor})
	t.removeAll(bucketSeen, func(yield func(key, value []byte) bool) {
		for key := range t.ascending(bucketSeen, nameKey(table.Name)) {
			if bytes.Compare(key, least) >= 0 || !yield(key, nil) {
				return
			}
		}
	})
	for _, row := range rows {
		if row.Cursor >= floor {
			t.put(bucketSeen, table.seenKey(row), []byte{1})
		}
	}
}
