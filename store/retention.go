package store

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"crowdpick/internal/model"
)

// sweepBatch is how many records one transaction of a sweep looks at.
const sweepBatch = 200

// Sweep asks for what is past its time to be removed.
type Sweep struct {
	model.Retention
	// Named has the config's codes and paths that may stand for packages, and what holds each.
	Named map[string]string
	// DryRun only reports.
	DryRun bool
}

// sweep is one pass over the store.
type sweep struct {
	Sweep
	needs  *needs
	report model.RetentionReport
	// planned holds what a dry run would have removed of each package by now.
	planned map[serial]model.RemovalKind
}

// judge says what is due of one record, or nil. It removes that, if it is not kept and act is true.
type judge func(t *txn, data []byte, act bool) (*model.Removal, error)

// Expire removes, in many small steps, what is past its time and not needed. Files go by timers.
func (s *Store) Expire(ctx context.Context, request Sweep) (model.RetentionReport, error) {
	w := &sweep{Sweep: request, planned: map[serial]model.RemovalKind{}, report: model.RetentionReport{
		Retention: request.Retention, Removed: map[model.RemovalKind]int{}, Kept: map[model.RemovalKind]int{}, Items: []model.Removal{},
	}}
	var err error
	if w.needs, err = view(s, (*txn).gatherNeeds); err != nil {
		return w.report, err
	}
	for text, user := range request.Named {
		w.needs.addNamedIn([]byte(text), user)
	}
	if w.Packages.Days()+w.Files.Days() > 0 {
		err = w.walk(ctx, s, bucketPackages, w.judgePackage)
	}
	if err == nil && w.Details.Days()+w.History.Days() > 0 {
		err = w.walk(ctx, s, bucketPushes, w.judgePush)
	}
	if err == nil && w.History.Days() > 0 {
		err = w.trimAudit(ctx, s)
	}
	return w.report, err
}

// walk goes from the newest record down, so that a package goes before those that it came from.
func (w *sweep) walk(ctx context.Context, s *Store, records bucket, judge judge) error {
	for before := uint64(math.MaxUint64); ctx.Err() == nil; {
		var due []uint64
		looked, err := view(s, func(t *txn) (looked int, _ error) {
			if err := w.needs.catchUp(t); err != nil {
				return 0, err
			}
			for id, data := range t.descending(records, nil, before) {
				if removal, err := judge(t, data, false); err != nil {
					return 0, err
				} else if removal != nil && (w.DryRun || removal.KeptFor != "") {
					w.report.Add(*removal)
				} else if removal != nil {
					due = append(due, id)
				}
				if before, looked = id, looked+1; looked == sweepBatch {
					break
				}
			}
			return looked, nil
		})
		if err == nil && len(due) > 0 {
			err = w.remove(s, records, due, judge)
		}
		if !w.DryRun {
			clear(w.planned)
		}
		if err != nil || looked < sweepBatch {
			return err
		}
	}
	return context.Cause(ctx)
}

// remove judges each record again, in the transaction that removes it.
func (w *sweep) remove(s *Store, records bucket, due []uint64, judge judge) error {
	removals, err := update(s, model.BySystem, func(t *txn) (removals []model.Removal, _ error) {
		clear(w.planned)
		if err := w.needs.catchUp(t); err != nil {
			return nil, err
		}
		removed := 0
		for _, id := range due {
			data := t.get(records, numberKey(id))
			if data == nil {
				continue
			}
			if removal, err := judge(t, data, true); err != nil {
				return nil, err
			} else if removal != nil {
				if removals = append(removals, *removal); removal.KeptFor == "" {
					removed++
				}
			}
		}
		t.audit(model.AuditEntry{Action: model.AuditExpired, Target: string(records), Remark: fmt.Sprintf("removed in whole or in part: %d", removed)})
		return removals, nil
	})
	for i := 0; i < len(removals) && err == nil; i++ {
		w.report.Add(removals[i])
	}
	return err
}

func (t *txn) past(keep model.Keep, at time.Time) bool {
	return keep.Days() > 0 && at.Before(t.now.AddDate(0, 0, -keep.Days()))
}

func (w *sweep) judgePackage(t *txn, data []byte, act bool) (*model.Removal, error) {
	pkg, err := decode[model.Package](data)
	if err != nil {
		return nil, err
	}
	whole, hasFile := t.past(w.Packages, pkg.UpdatedAt), pkg.PullStatus.Ready() && pkg.FileRemovedAt.IsZero()
	if !whole && (!hasFile || !t.past(w.Files, pkg.UpdatedAt)) {
		return nil, nil
	}
	removal := &model.Removal{Kind: model.RemoveFile, Target: string(pkg.PackageCode), Name: pkg.PackageName, KeptFor: w.needs.ofPackage(pkg, t.now)}
	if link := whole && removal.KeptFor == "" && w.linksPushes(t, pkg); link && !hasFile {
		removal.Kind, removal.KeptFor = model.RemovePackage, "it ties a kept package to an earlier push"
	} else if whole && !link {
		removal.Kind = model.RemovePackage
	}
	if removal.KeptFor != "" {
		return removal, nil
	}
	if w.planned[serialOf(pkg.PackageCode)] = removal.Kind; act {
		t.expirePackage(pkg, removal.Kind)
	}
	return removal, nil
}

// linksPushes reports whether a package made of this one's descendants could, without it, be pushed a second time unnoticed.
func (w *sweep) linksPushes(t *txn, pkg *model.Package) bool {
	id := numberKey(serialOf(pkg.PackageCode))
	own, _ := t.first(bucketPushesOf, id)
	if below, _ := t.first(bucketPushesBelow, id); own == nil && below == nil {
		return false
	}
	for key := range t.ascending(bucketByParent, id) {
		if w.planned[serial(lastNumber(key))] != model.RemovePackage {
			return true
		}
	}
	return false
}

func (w *sweep) judgePush(t *txn, data []byte, act bool) (*model.Removal, error) {
	push, err := decode[model.Push](data)
	if err != nil || !push.Over() || push.Closing || push.PushStatus == model.PushEnded && push.Counts.Pending > 0 {
		return nil, err
	}
	whole, details := t.past(w.History, push.EndedAt), push.DetailsRemovedAt.IsZero() && t.past(w.Details, push.EndedAt)
	if !whole && !details {
		return nil, nil
	}
	removal := &model.Removal{Kind: model.RemovePush, Target: fmt.Sprint(push.PushID), Name: push.PackageName}
	kept, pushable, err := w.relatives(t, push)
	if err != nil {
		return nil, err
	}
	// The record is enough to refuse a second push of its own package. To compare another takes the people.
	relative := kept
	if !whole || kept != nil && details {
		removal.Kind, relative = model.RemoveDetails, pushable
	}
	if removal.KeptFor = w.needs.ofPush(push, t.now); relative != nil {
		removal.KeptFor = "it guards package " + model.Quote(relative.PackageName) + " against a second push"
	}
	if t.runNeeds(push) {
		removal.KeptFor = "its hourly run has yet to clear what it has sent"
	}
	if removal.KeptFor == "" && act {
		t.expirePush(push, removal.Kind)
	}
	return removal, nil
}

// relatives finds a kept package that shares a line with a push, and one other than its own that can still be pushed.
func (w *sweep) relatives(t *txn, push *model.Push) (kept, pushable *model.Package, _ error) {
	var family []serial
	for _, code := range append(slices.Clone(push.Lineage), push.PackageCode) {
		family = append(family, serialOf(code))
		for key := range t.ascending(bucketByParent, numberKey(serialOf(code))) {
			family = append(family, serial(lastNumber(key)))
		}
	}
	for _, id := range family {
		if w.planned[id] == model.RemovePackage || t.get(bucketPackages, numberKey(id)) == nil {
			continue
		}
		pkg, err := t.packageAt(id)
		if err != nil {
			return nil, nil, err
		}
		if kept = pkg; push.PushStatus != model.PushNone && pkg.PackageCode != push.PackageCode && pkg.FileRemovedAt.IsZero() && w.planned[id] == "" {
			return kept, pkg, nil
		}
	}
	return kept, nil, nil
}

// trimAudit removes from the oldest entry on.
func (w *sweep) trimAudit(ctx context.Context, s *Store) error {
	for from := uint64(0); ctx.Err() == nil; {
		old, err := view(s, func(t *txn) (old []uint64, _ error) {
			cursor := t.bucket(bucketAudit).Cursor()
			for key, data := cursor.Seek(numberKey(from)); key != nil && len(old) < sweepBatch; key, data = cursor.Next() {
				if entry, err := decode[model.AuditEntry](data); err != nil || !t.past(w.History, entry.At) {
					return old, err
				}
				old = append(old, lastNumber(key))
			}
			return old, nil
		})
		if err == nil && len(old) > 0 && !w.DryRun {
			err = s.write(model.BySystem, func(t *txn) error {
				for _, id := range old {
					t.remove(bucketAudit, numberKey(id))
				}
				return nil
			})
		}
		if err != nil || len(old) == 0 {
			return err
		}
		w.report.Removed[model.RemoveAudit] += len(old)
		from = old[len(old)-1] + 1
	}
	return context.Cause(ctx)
}
