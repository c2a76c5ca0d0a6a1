package store

import (
	"bytes"
	"time"

	"crowdpick/internal/model"
)

// abandonedAfter is far longer than the copy of the largest file takes.
const abandonedAfter = 24 * time.Hour

// Reserve gives a code under which to store a file that is to become a package of this name, in a
// timer that removes the file unless Receive follows.
func (s *Store) Reserve(name string) (Timer, error) {
	return update(s, model.BySystem, func(t *txn) (Timer, error) {
		reservation := Timer{Kind: TimerCleanup, Due: t.now.Add(abandonedAfter).UTC(), PackageCode: t.nextCode(), Attempt: 1}
		t.setTimer(reservation)
		return reservation, t.checkName(name)
	})
}

// Receive adds a package whose file is in place under a reserved code, at status 3.
func (s *Store) Receive(by string, pkg model.Package, reservation Timer) (model.Package, error) {
	return update(s, by, func(t *txn) (model.Package, error) {
		t.remove(bucketTimers, timerKey(reservation))
		t.tally(model.Throughput{Packages: 1, People: pkg.PeopleNumber})
		if err := t.receiveForRun(pkg); err != nil {
			return pkg, err
		}
		return t.insert(pkg, model.EventReceived)
	})
}

// Batch is packages that another system asks for together.
type Batch struct {
	RequestID string
	// Digest stands for all that was asked, to tell a repeat from another request under the same id.
	Digest []byte
	// Specs holds, for each of the Drafts, the rule with that package's own values.
	Drafts []model.Package
	Specs  []model.RuleSpec
}

type batchRecord struct {
	Digest   []byte              `json:"digest"`
	Packages []model.PackageCode `json:"packages"`
}

// earlierBatch gives those packages of a request that are not deleted, or nil if it is new.
func (t *txn) earlierBatch(batch Batch) ([]model.Package, error) {
	data := t.get(bucketBatches, []byte(batch.RequestID))
	if data == nil {
		return nil, nil
	}
	earlier, err := decode[batchRecord](data)
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(earlier.Digest, batch.Digest) {
		return nil, model.Errorf(model.CodeConflict, "requestId %s was used for a different request; give each its own", model.Quote(batch.RequestID))
	}
	packages := []model.Package{}
	for _, code := range earlier.Packages {
		if pkg, err := t.packageByCode(code); err == nil {
			packages = append(packages, *pkg)
		} else if model.CodeOf(err) != model.CodeNotFound {
			return nil, err
		}
	}
	return packages, nil
}

// EarlierBatch gives the packages of a request that was accepted before, or nil. It needs only the id and the digest.
func (s *Store) EarlierBatch(batch Batch) ([]model.Package, error) {
	return view(s, func(t *txn) ([]model.Package, error) { return t.earlierBatch(batch) })
}

// GenerateBatch queues all of a batch or none. A repeat gives the first one's packages.
func (s *Store) GenerateBatch(by string, batch Batch) ([]model.Package, error) {
	return update(s, by, func(t *txn) ([]model.Package, error) {
		made, err := t.earlierBatch(batch)
		if made != nil || err != nil {
			return made, err
		}
		record := batchRecord{Digest: batch.Digest}
		for i, draft := range batch.Drafts {
			pkg, err := t.generate(draft)
			if err != nil {
				return nil, model.InBatch(i, err)
			}
			t.put(bucketSpecs, numberKey(serialOf(pkg.PackageCode)), encode(batch.Specs[i]))
			made, record.Packages = append(made, pkg), append(record.Packages, pkg.PackageCode)
		}
		if batch.RequestID != "" {
			t.put(bucketBatches, []byte(batch.RequestID), encode(record))
		}
		return made, nil
	})
}

// SpecOf gives the rule that a package is picked by: its rule's version, or the package's own copy.
func (s *Store) SpecOf(pkg model.Package) (model.RuleSpec, error) {
	return view(s, func(t *txn) (model.RuleSpec, error) {
		if own := t.get(bucketSpecs, numberKey(serialOf(pkg.PackageCode))); own != nil {
			return found(decode[model.RuleSpec](own))
		}
		rule, err := found(t.rule(pkg.RuleID, pkg.RuleVersion))
		return rule.RuleSpec, err
	})
}
