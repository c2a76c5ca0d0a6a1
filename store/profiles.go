package store

import "crowdpick/internal/model"

// HasProfiles reports whether the data folder has ever had profiles, so that their loss is noticed.
func (s *Store) HasProfiles() (bool, error) {
	return view(s, func(t *txn) (bool, error) { return t.get(bucketMeta, []byte(metaProfiles)) != nil, nil })
}

// NoteProfiles records that the profiles have files.
func (s *Store) NoteProfiles() error {
	if noted, err := s.HasProfiles(); noted || err != nil {
		return err
	}
	return s.write(model.BySystem, func(t *txn) error {
		t.put(bucketMeta, []byte(metaProfiles), []byte("1"))
		return nil
	})
}

// AnnounceProfiles audits an erasure or a change of the catalogue, and puts it in the live feed.
func (s *Store) AnnounceProfiles(by string, event model.Event, name, remark string) error {
	return s.write(by, func(t *txn) error {
		t.announce(name, model.Change{Kind: model.ChangeProfile, Event: event, Name: name, Remark: remark})
		return nil
	})
}
