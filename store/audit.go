package store

import "crowdpick/internal/model"

func (t *txn) audit(entry model.AuditEntry) {
	entry.At, entry.By = t.now, t.by
	t.put(bucketAudit, numberKey(t.nextNumber(bucketAudit)), encode(entry))
}

// Audit records an action that changes nothing else, such as a download.
func (s *Store) Audit(by string, entry model.AuditEntry) error {
	return s.write(by, func(t *txn) error {
		t.audit(entry)
		return nil
	})
}

// AuditLog lists the audit log, newest first.
func (s *Store) AuditLog(page model.Page) (model.List[model.AuditEntry], error) {
	return view(s, func(t *txn) (model.List[model.AuditEntry], error) {
		return listPage(t, bucketAudit, nil, page, decodeEntry[model.AuditEntry])
	})
}
