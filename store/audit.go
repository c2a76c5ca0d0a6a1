package store

import (
	"strings"

	"crowdpick/internal/model"
)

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
func (s *Store) AuditLog(filter model.AuditFilter) (model.List[model.AuditEntry], error) {
	// A person is recorded masked, and is found by their whole phone or email too.
	search, masked := searchText(filter.Search), searchText(model.MaskPerson(filter.Search))
	return view(s, func(t *txn) (model.List[model.AuditEntry], error) {
		return listPage(t, bucketAudit, nil, filter.Page, func(id uint64, value []byte) (*model.AuditEntry, error) {
			entry, err := decode[model.AuditEntry](value)
			if err != nil || !allows(filter.By, entry.By) || !isAction(entry.Action, filter.Action) {
				return nil, err
			}
			text := searchText(entry.By, string(entry.Action), entry.Target, entry.Name, entry.Remark, string(entry.PackageCode))
			if !strings.Contains(text, search) && !strings.Contains(text, masked) {
				return nil, nil
			}
			entry.ID = id
			return entry, nil
		})
	})
}

func isAction(action model.AuditAction, wanted string) bool {
	kind, event, _ := strings.Cut(string(action), ".")
	return wanted == "" || strings.EqualFold(wanted, string(action)) || strings.EqualFold(wanted, kind) || strings.EqualFold(wanted, event)
}
