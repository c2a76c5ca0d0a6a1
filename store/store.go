// Package store keeps crowdpick's records in bbolt. Each exported method is one atomic business step: the record,
// its indexes, counters, history, change and audit entry commit together. What grows with people or events
// lies in further files, the Databases, so that it never delays such a step.
package store

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"

	"crowdpick/internal/clock"
	"crowdpick/internal/model"
)

const (
	fileName = "crowdpick.db"
	lockWait = time.Second
	// Growing the mapping waits for every reader, so it starts large. It costs address space only.
	initialMapSize = 1 << 30
)

// Options are what a Store needs to know of the config.
type Options struct {
	Clock clock.Clock
	// Location is the zone that stored times are written in.
	Location *time.Location
	// PriorityAging is how long a wait counts as much as one step of priority. With 0, it stays as it is stored.
	PriorityAging time.Duration
}

// Store is an open data folder. It is safe for concurrent use.
type Store struct {
	db        *bolt.DB
	databases databases
	options   Options

	// turn is held by whoever commits.
	turn chan struct{}

	underWay underWay

	mu         sync.Mutex
	queued     []*queuedStep
	changed    chan struct{}
	writeFault error
}

// Open opens or creates the store in dir, and locks the folder against other servers.
func Open(dir string, options Options) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the data folder: %w; set server.data_dir to a place you may write", err)
	}
	opened, err := openDatabases(dir)
	if err != nil {
		return nil, err
	}
	s := &Store{db: opened[fileName], databases: opened, options: options, turn: make(chan struct{}, 1), changed: make(chan struct{})}
	if options.PriorityAging == 0 {
		s.options.PriorityAging = s.storedAging()
	}
	if err := errors.Join(s.write(model.BySystem, (*txn).prepare), s.prepareSends(), s.prepareMessages(), s.prepareEvents()); err != nil {
		return nil, errors.Join(fmt.Errorf("data folder %s: %w", dir, err), opened.close())
	}
	return s, nil
}

func (s *Store) storedAging() time.Duration {
	aging, _ := view(s, func(t *txn) (time.Duration, error) {
		if t.bucket(bucketMeta) == nil {
			return 0, nil
		}
		return time.ParseDuration(string(t.get(bucketMeta, []byte(metaAging))))
	})
	return aging
}

func (t *txn) prepare() error {
	if err := createBuckets(t.tx, allBuckets...); err != nil {
		return err
	}
	if err := t.migrate(); err != nil {
		return err
	}
	t.put(bucketMeta, []byte(metaDatabases), []byte(strings.Join(Databases, " ")))
	return t.rerankQueues()
}

// Close releases the folder.
func (s *Store) Close() error { return s.databases.close() }

// Changed returns a channel that is closed by the next commit. Take it before reading, so that
// no commit falls between the read and the wait.
func (s *Store) Changed() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changed
}

// Health gives the fault of the last write, if it failed.
func (s *Store) Health() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.writeFault
}

// Now is the store's time.
func (s *Store) Now() time.Time {
	return s.options.Clock.Now().Truncate(time.Millisecond).In(s.options.Location)
}

// update is write for a step with a result.
func update[T any](s *Store, by string, step func(*txn) (T, error)) (result T, err error) {
	err = s.write(by, func(t *txn) error {
		result, err = step(t)
		return err
	})
	return result, err
}

// view runs one read on a snapshot.
func view[T any](s *Store, read func(*txn) (T, error)) (T, error) { return viewIn(s, fileName, read) }

func viewIn[T any](s *Store, database string, read func(*txn) (T, error)) (result T, err error) {
	err = s.in(database, (*bolt.DB).View, func(t *txn) error {
		result, err = read(t)
		return err
	})
	return result, err
}

// runner is one of bbolt's View, Update and Batch. Under Batch a step may run twice.
type runner func(*bolt.DB, func(*bolt.Tx) error) error

// in runs a step on one of the Databases. The store's own file is written only by write.
func (s *Store) in(database string, run runner, step func(*txn) error) error {
	return run(s.databases[database], func(tx *bolt.Tx) error {
		t := &txn{tx: tx, now: s.Now(), aging: s.options.PriorityAging}
		err := step(t)
		return cmp.Or(err, t.fault)
	})
}
