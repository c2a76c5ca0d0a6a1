package store

import (
	"errors"
	"fmt"
	"math"

	"crowdpick/internal/model"
)

// Audience is an audience as it is stored. A fixed one has its people in a file of the data folder.
type Audience struct {
	model.Audience
	File   string `json:"file,omitempty"`
	SHA256 string `json:"sha256,omitempty"`
}

// Audiences reads all audiences, by name.
func (s *Store) Audiences() ([]Audience, error) { return viewEvery[Audience](s, bucketAudiences) }

func (t *txn) putAudience(audience Audience, event model.Event, remark string) {
	if event == model.EventDeleted {
		t.remove(bucketAudiences, []byte(audience.Name))
	} else {
		t.put(bucketAudiences, []byte(audience.Name), encode(audience))
	}
	t.announce("audience "+string(audience.Name), model.Change{
		Kind: model.ChangeAudience, Event: event, Name: string(audience.Name), Remark: remark, PackageCode: audience.PackageCode, RuleID: audience.RuleID,
	})
}

// PublishAudience adds an audience or replaces that of its name. Its Version, if set, must be the latest.
func (s *Store) PublishAudience(by string, audience Audience) (Audience, error) {
	return update(s, by, func(t *txn) (Audience, error) {
		before, err := stored(t, bucketAudiences, []byte(audience.Name), Audience{})
		if err != nil {
			return audience, err
		} else if before.Version != 0 && audience.Version != 0 && audience.Version != before.Version {
			return audience, model.Errorf(model.CodeConflict, "audience %s is at version %d, and this changes version %d; read it again, or leave the version out to replace it",
				model.Quote(audience.Name), before.Version, audience.Version)
		}
		if audience.Follow {
			if _, err := t.rule(audience.RuleID, 0); err != nil {
				return audience, err
			}
		}
		if audience.File != before.File && audience.File != "" {
			audience.SwitchedAt = t.now
		}
		audience.Version, audience.UpdatedAt, audience.UpdatedBy = before.Version+1, t.now, t.by
		t.putAudience(audience, model.EventPublished, fmt.Sprintf("%s, version %d", audience.Kind, audience.Version))
		return audience, nil
	})
}

// SwitchAudience stores an audience that has taken up a package by itself.
func (s *Store) SwitchAudience(audience Audience) (Audience, error) {
	return update(s, model.BySystem, func(t *txn) (Audience, error) {
		audience.Fault, audience.SwitchedAt = nil, t.now
		t.putAudience(audience, model.EventSwitched, fmt.Sprintf("to %s, %d people", model.Quote(audience.PackageName), audience.People))
		return audience, nil
	})
}

// SetAudienceFault records that an audience could not take up a package, and raises an alert. With nil, the fault is over.
func (s *Store) SetAudienceFault(audience Audience, fault *model.AudienceFault) (Audience, error) {
	return update(s, model.BySystem, func(t *txn) (Audience, error) {
		if audience.Fault = fault; fault == nil {
			t.putAudience(audience, model.EventUpdated, "no newer package waits")
			return audience, nil
		}
		fault.Since = t.now
		t.putAudience(audience, model.EventNotSwitched, fault.Remark)
		name := model.Quote(model.MaskText(string(audience.Name)))
		t.raise(model.Notice{
			Line: model.OwnLine, Kind: model.AlertAudienceFailed, Group: name, Title: "An audience cannot take up its package",
			Text: fmt.Sprintf("Audience %s could not take up package %s, with %s.\nSee: crowdpick audience show %[1]s", name, fault.PackageCode, codeIn(fault.Remark)),
		})
		return audience, nil
	})
}

// DeleteAudience removes an audience.
func (s *Store) DeleteAudience(by string, audience Audience) error {
	return s.write(by, func(t *txn) error {
		t.putAudience(audience, model.EventDeleted, "")
		return nil
	})
}

// NewestRun gives a rule's newest ready package, if that is newer than the given one, which may be "". Else it gives nil.
func (s *Store) NewestRun(rule model.RuleID, than model.PackageCode) (*model.Package, error) {
	return view(s, func(t *txn) (*model.Package, error) {
		for id := range t.descending(bucketByRule, numberKey(rule), math.MaxUint64) {
			if serial(id) <= serialOf(than) {
				break
			} else if !t.isAt(serial(id), model.PullSuccess) && !t.isAt(serial(id), model.PullDistinctFinish) {
				continue
			}
			if pkg, err := t.packageAt(serial(id)); err != nil || pkg.IsRun() {
				return pkg, err
			}
		}
		return nil, nil
	})
}

// checkUnfollowed refuses to let go of a rule that an audience follows.
func (t *txn) checkUnfollowed(rule model.Rule) error {
	for audience := range each[Audience](t, bucketAudiences, nil) {
		if audience.Follow && audience.RuleID == rule.RuleID {
			return model.Errorf(model.CodeConflict, "rule %s is in use, by audience %s; delete the audience first", model.Quote(rule.RuleName), model.Quote(audience.Name))
		}
	}
	return nil
}

func (t *txn) checkAudiences() (err error) {
	for audience := range each[Audience](t, bucketAudiences, nil) {
		if audience.Live() != (audience.File == "") {
			err = errors.Join(err, fmt.Errorf("audience %s must have either a condition or a file", audience.Name))
		}
		if audience.Follow && t.get(bucketRules, numberKey(audience.RuleID)) == nil {
			err = errors.Join(err, fmt.Errorf("audience %s follows rule %d, which is not there", audience.Name, audience.RuleID))
		}
	}
	return err
}
