package store

import (
	"slices"

	"crowdpick/internal/model"
)

// KeptFailures is how many decided failures are kept for replays.
const KeptFailures = 10_000

// PastFailure is an entry of the log of failures.
type PastFailure struct {
	model.DecidedFailure
	// GrayKey is what gradual rollouts were asked about. It is not masked, and never shown.
	GrayKey string `json:"grayKey,omitempty"`
	// Own is true if crowdpick worded the reason.
	Own bool `json:"own,omitempty"`
}

// decided is the one step through which every decided failure passes, matched or not.
func (t *txn) decided(failure PastFailure) error {
	if t.noteLine(failure.Line); failure.Action == "" {
		t.noteUnmatched(failure.DecidedFailure)
	}
	failure.At, failure.Key = t.now, model.MaskText(failure.Key)
	failure.Reason = model.CutReason(model.MaskText(model.CutReason(failure.Reason)))
	number := t.nextNumber(bucketFailures)
	t.put(bucketFailures, numberKey(number), encode(failure))
	if number > KeptFailures {
		t.remove(bucketFailures, numberKey(number-KeptFailures))
	}
	return t.fault
}

// RecordFailures notes failures whose decisions change no record here.
func (s *Store) RecordFailures(by string, failures ...PastFailure) error {
	return s.write(by, func(t *txn) error {
		for _, failure := range failures {
			if err := t.decided(failure); err != nil {
				return err
			}
		}
		return nil
	})
}

// PastFailures reads the log of failures, newest first.
func (s *Store) PastFailures() ([]PastFailure, error) {
	past, err := viewEvery[PastFailure](s, bucketFailures)
	slices.Reverse(past)
	return past, err
}
