package store

import (
	"bytes"
	"context"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"crowdpick/internal/model"
)

// A transaction of a walk takes so many deliveries, or so many bytes of them.
const (
	sendsAtOnce     = 2000
	sendBytesAtOnce = 8 << 20
)

// SendSearch chooses deliveries before they are decoded.
type SendSearch struct {
	// Since is the earliest last change.
	Since time.Time
	// Marks, unless it is empty, has one that each must have.
	Marks []uint64
}

// load gives nil for a delivery that is not sought.
func (search SendSearch) load(number uint64, data []byte) (*Send, error) {
	at, marks, _, err := sendHead(data)
	if err != nil || at.UnixMilli() < search.Since.UnixMilli() {
		return nil, err
	}
	sought := len(search.Marks) == 0
	for ; len(marks) > 0 && !sought; marks = marks[8:] {
		sought = slices.Contains(search.Marks, lastNumber(marks[:8]))
	}
	if !sought {
		return nil, nil
	}
	return decodeSend(number, data)
}

// ListSends lists deliveries, newest first.
func (s *Store) ListSends(search SendSearch, page model.Page, wanted func(*Send) bool) (model.List[model.RouteDelivery], error) {
	return viewIn(s, sendsFile, func(t *txn) (model.List[model.RouteDelivery], error) {
		return listPage(t, bucketSends, nil, page, func(number uint64, data []byte) (*model.RouteDelivery, error) {
			send, err := search.load(number, data)
			if send == nil || !wanted(send) {
				return nil, err
			}
			return &send.RouteDelivery, nil
		})
	})
}

// EachSend hands use the sought deliveries, some at a time and outside any transaction.
func (s *Store) EachSend(ctx context.Context, search SendSearch, use func([]*Send) error) error {
	for from := []byte{0}; from != nil; {
		var some []*Send
		err := s.in(sendsFile, (*bolt.DB).View, func(t *txn) error {
			cursor, size := t.bucket(bucketSends).Cursor(), 0
			key, data := cursor.Seek(from)
			for ; key != nil && len(some) < sendsAtOnce && size < sendBytesAtOnce; key, data = cursor.Next() {
				if send, err := search.load(lastNumber(key), data); err != nil {
					return err
				} else if send != nil {
					some, size = append(some, send), size+len(data)
				}
			}
			from = bytes.Clone(key)
			return context.Cause(ctx)
		})
		if err == nil {
			err = use(some)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// SendPolicies lists the policies that deliveries have had, with "" for none.
func (s *Store) SendPolicies() ([]model.PolicyName, error) {
	return viewIn(s, sendsFile, func(t *txn) (names []model.PolicyName, _ error) {
		for key := range t.ascending(bucketSendPolicies, nil) {
			names = append(names, model.PolicyName(key[1:]))
		}
		return names, nil
	})
}

// ExpireSends removes the deliveries that last changed before a time, and the people whom no limit holds any more.
// Those of a batch without an answer go by doubtsBefore. It hands gone the number of each delivery.
func (s *Store) ExpireSends(ctx context.Context, before, doubtsBefore time.Time, gone func(number uint64)) error {
	_, err := purge{database: sendsFile, in: bucketSends, due: func(_, data []byte) (bool, error) {
		at, _, _, err := sendHead(data)
		if err != nil || !at.Before(before) {
			return false, nil // A damaged one is left for Check to find.
		}
		send, err := decodeSend(0, data)
		return err == nil && (send.Batch == "" || at.Before(doubtsBefore)), err
	}, with: func(t *txn, key, data []byte) error {
		send, err := decodeSend(lastNumber(key), data)
		if err != nil {
			return err
		} else if send.Batch != "" {
			t.remove(bucketDoubts, []byte(send.Batch))
		}
		t.remove(bucketSendIDs, []byte(send.DeliveryID))
		gone(send.Number)
		return nil
	}}.run(ctx, s)
	if err != nil {
		return err
	}
	now := s.Now()
	_, err = purge{database: sendsFile, in: bucketOnce, due: func(_, value []byte) (bool, error) {
		return len(value) >= 16 && !lastTime(value[:16]).After(now), nil
	}}.run(ctx, s)
	return err
}

// ForgetSendLimits removes a deleted route's tally. Its people expire by themselves, and its deliveries stay in the history.
func (s *Store) ForgetSendLimits(route model.RouteID) error {
	return s.updateSends(func(t *txn) error {
		t.remove(bucketTallies, numberKey(route))
		return nil
	})
}
