// Package baseline is bare bbolt, for the benchmark to hold the store against.
package baseline

import (
	"encoding/binary"
	"errors"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"
)

// Writes times so many durable puts of 200 bytes by each of some writers, whose commits bbolt batches.
func Writes(path string, writers, each int) (time.Duration, error) {
	db, err := bolt.Open(path, 0o600, nil)
	if err != nil {
		return 0, err
	}
	// With the default size, every batch would wait out bbolt's delay of 10 ms.
	db.MaxBatchSize = writers
	put := func(tx *bolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists([]byte("records"))
		if err != nil {
			return err
		}
		number, err := bucket.NextSequence()
		return errors.Join(err, bucket.Put(binary.BigEndian.AppendUint64(nil, number), make([]byte, 200)))
	}
	var running sync.WaitGroup
	faults, start := make([]error, writers), time.Now()
	for writer := range writers {
		running.Go(func() {
			for i := 0; i < each && faults[writer] == nil; i++ {
				faults[writer] = db.Batch(put)
			}
		})
	}
	running.Wait()
	return time.Since(start), errors.Join(append(faults, db.Close())...)
}
