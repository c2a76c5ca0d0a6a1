package store

import "crowdpick/internal/model"

// keptChanges is how far back a client can resume the feed.
const keptChanges = 10_000

// announce adds a change to the feed and, if a token's holder made it, to the audit log.
func (t *txn) announce(target string, change model.Change) {
	change.ID, change.At, change.By = t.nextNumber(bucketChanges), t.now, t.by
	t.put(bucketChanges, numberKey(change.ID), encode(change))
	if change.ID > keptChanges {
		t.remove(bucketChanges, numberKey(change.ID-keptChanges))
	}
	if t.by != model.BySystem {
		action := model.AuditAction(string(change.Kind) + "." + string(change.Event))
		t.audit(model.AuditEntry{
			Action: action, Target: target, Name: change.Name, Remark: change.Remark,
			PackageCode: change.PackageCode, RuleID: change.RuleID, ScheduleID: change.ScheduleID, PushID: change.PushID,
		})
	}
}

// announceUnaudited announces what follows by itself from a step, whoever asked for that.
func (t *txn) announceUnaudited(change model.Change) {
	by := t.by
	t.by = model.BySystem
	t.announce("", change)
	t.by = by
}

// LastChangeID gives the ID of the newest change, or 0.
func (s *Store) LastChangeID() (uint64, error) {
	return view(s, func(t *txn) (uint64, error) { return t.bucket(bucketChanges).Sequence(), nil })
}

// ChangesAfter gives up to limit changes that follow the given ID, oldest first. If they are no
// longer kept, or the ID is not of this store, it gives one ChangeReset with the newest ID.
func (s *Store) ChangesAfter(after uint64, limit int) ([]model.Change, error) {
	return view(s, func(t *txn) (changes []model.Change, _ error) {
		last := t.bucket(bucketChanges).Sequence()
		if after > last || after < last && t.get(bucketChanges, numberKey(after+1)) == nil {
			return []model.Change{{ID: last, Kind: model.ChangeReset, At: t.now}}, nil
		}
		for id := after + 1; id <= last && len(changes) < limit; id++ {
			change, err := decode[model.Change](t.get(bucketChanges, numberKey(id)))
			if err != nil {
				return nil, err
			}
			changes = append(changes, *change)
		}
		return changes, nil
	})
}
