package store

import (
	"errors"
	"slices"

	bolt "go.etcd.io/bbolt"

	"crowdpick/internal/failpoint"
	"crowdpick/internal/model"
)

// queuedStep waits for a commit. Steps that arrive while one is under way share the next, and so its
// sync to disk; a step that is alone waits for nobody.
type queuedStep struct {
	by   string
	run  func(*txn) error
	err  error
	done chan struct{}
}

var (
	errNothingToCommit = errors.New("every step was refused")
	errBrokenOff       = errors.New("a step of the same commit was broken off, so nothing was saved; send it again")
)

// write runs one step for the named caller, once, and returns when it is on disk.
func (s *Store) write(by string, run func(*txn) error) error {
	own := &queuedStep{by: by, run: run, done: make(chan struct{})}
	s.mu.Lock()
	s.queued = append(s.queued, own)
	s.mu.Unlock()
	select {
	case <-own.done:
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
		select {
		case <-own.done:
		default:
			s.commitQueued()
		}
	}
	return own.err
}

func (s *Store) commitQueued() {
	s.mu.Lock()
	steps := s.queued
	s.queued = nil
	s.mu.Unlock()
	fault := errBrokenOff
	defer func() {
		for _, step := range steps {
			if fault != nil {
				step.err = fault
			}
			close(step.done)
		}
	}()
	err := s.db.Update(func(tx *bolt.Tx) error {
		for _, step := range steps {
			t := &txn{tx: tx, now: s.Now(), by: step.by, aging: s.options.PriorityAging}
			if step.err = step.run(t); step.err == nil {
				step.err = t.fault
			}
			if step.err == nil {
				continue
			} else if err := t.takeBack(); err != nil {
				return err
			}
		}
		if slices.ContainsFunc(steps, func(step *queuedStep) bool { return step.err == nil }) {
			return nil
		}
		return errNothingToCommit
	})
	failpoint.At(failpoint.StoreCommitted)
	if fault = nil; errors.Is(err, errNothingToCommit) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.writeFault = nil; err != nil {
		fault = model.Errorf(model.CodeUnavailable, "the store cannot be written, so nothing was saved: %v; check the data folder's disk", err)
		s.writeFault = fault
		return
	}
	close(s.changed)
	s.changed = make(chan struct{})
}

// priorState is what one write has replaced: a key's value or, without a key, the bucket's sequence.
type priorState struct {
	in         *bolt.Bucket
	key, value []byte
	absent     bool
	sequence   uint64
}

// keepPrior notes a key's state before it is written. bbolt's bytes last as long as the transaction.
func (t *txn) keepPrior(in *bolt.Bucket, key []byte) {
	// Get cannot tell a missing key from one that this transaction has put with no value.
	found, value := in.Cursor().Seek(key)
	t.priors = append(t.priors, priorState{in: in, key: slices.Clone(key), value: value, absent: !slices.Equal(found, key)})
}

// takeBack undoes a refused step, and leaves the others of its commit as they are.
func (t *txn) takeBack() (err error) {
	for _, prior := range slices.Backward(t.priors) {
		switch {
		case prior.key == nil:
			err = errors.Join(err, prior.in.SetSequence(prior.sequence))
		case prior.absent:
			err = errors.Join(err, prior.in.Delete(prior.key))
		default:
			err = errors.Join(err, prior.in.Put(prior.key, prior.value))
		}
	}
	return err
}
