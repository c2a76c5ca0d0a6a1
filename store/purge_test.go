package store

import (
	"testing"

	bolt "go.etcd.io/bbolt"
)

func TestAPurgeSparesWhatIsNotDueOrHasChangedSinceItsLook(t *testing.T) {
	r := newRig(t)
	const entries = 2*purgeRemoves + 10
	key := func(prefix string, n int) []byte { return append(nameKey(prefix), numberKey(n)...) }
	check(t, r.in(messagesFile, (*bolt.DB).Update, func(tx *txn) error {
		for n := range entries {
			tx.put(bucketSeen, key("a", n), []byte{byte(n % 2)})
		}
		tx.put(bucketSeen, key("b", 0), []byte{1})
		return nil
	}))
	removed := must(purge{
		database: messagesFile, in: bucketSeen, prefix: nameKey("a"),
		due: func(_, value []byte) (bool, error) { return value[0] == 1, nil },
		with: func(tx *txn, removing, _ []byte) error {
			if lastNumber(removing) == 1 {
				tx.put(bucketSeen, key("a", 3), []byte{0})
			}
			return nil
		},
	}.run(t.Context(), r.Store))(t)
	left := must(viewIn(r.Store, messagesFile, func(tx *txn) (int, error) { return tx.bucket(bucketSeen).Stats().KeyN, nil }))(t)
	equal(t, "removed and left", []int{removed, left}, []int{entries/2 - 1, entries/2 + 2})
}
