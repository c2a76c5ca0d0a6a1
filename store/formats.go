package store

import (
	"fmt"
	"strconv"

	bolt "go.etcd.io/bbolt"
)

// migration takes a store from one format to the next.
type migration struct {
	what string
	step func(*txn) error
}

// migrations[n] leads from format n+1 to n+2. Add one for every change to keys.go or to a record
// that old code would misread. Buckets that are new exist by the time that a step runs.
var migrations []migration

// Format is the format that this crowdpick writes.
func Format() int { return len(migrations) + 1 }

// formatOf gives 0 for a store that is still empty, and refuses a format that is not known.
func formatOf(db *bolt.DB) (format int, err error) {
	err = db.View(func(tx *bolt.Tx) error {
		meta := tx.Bucket([]byte(bucketMeta))
		if meta == nil {
			return nil
		}
		text := string(meta.Get([]byte(metaFormat)))
		if format, err = strconv.Atoi(text); err != nil || format < 1 || format > Format() {
			return fmt.Errorf("it has format %s and this crowdpick reads up to format %d; run the newer crowdpick that wrote it", text, Format())
		}
		return nil
	})
	return format, err
}

// keepBeforeMigrating copies a store of an older format, for the crowdpick that wrote it.
func keepBeforeMigrating(db *bolt.DB) error {
	format, err := formatOf(db)
	if err != nil || format == 0 || format == Format() {
		return err
	}
	if err := copyDatabase(db, fmt.Sprintf("%s.format%d", db.Path(), format)); err != nil {
		return fmt.Errorf("cannot keep a copy of the store, so it was not migrated: %w; free some space", err)
	}
	return nil
}

// migrate runs every step that is due, within the one transaction, and records the format.
func (t *txn) migrate() error {
	from, _ := strconv.Atoi(string(t.get(bucketMeta, []byte(metaFormat))))
	for format := from; 0 < format && format < Format(); format++ {
		next := migrations[format-1]
		if err := next.step(t); err != nil {
			return fmt.Errorf("cannot migrate to format %d (%s): %w; it is still of format %d, so run the crowdpick that wrote it", format+1, next.what, err, from)
		}
	}
	t.put(bucketMeta, []byte(metaFormat), []byte(strconv.Itoa(Format())))
	return nil
}
