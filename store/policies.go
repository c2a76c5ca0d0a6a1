package store

import (
	"fmt"
	"slices"
	"time"

	"crowdpick/internal/model"
)

// announcedWait keeps the short waits of a speed limit out of the feed.
const announcedWait = time.Minute

// Policies reads all policies, by name.
func (s *Store) Policies() ([]model.Policy, error) { return viewEvery[model.Policy](s, bucketPolicies) }

// SavePolicy adds a policy or replaces that of its name, and wakes the pushes that wait under it. Its Version, if set, must be the latest.
func (s *Store) SavePolicy(by string, policy model.Policy) (model.Policy, error) {
	return update(s, by, func(t *txn) (model.Policy, error) {
		before, err := stored(t, bucketPolicies, []byte(policy.Name), model.Policy{})
		if err != nil {
			return policy, err
		}
		latest, event := before.Version, model.EventUpdated
		if latest == 0 {
			event = model.EventAdded
		}
		// A version of a policy that is not here is that of a copy from elsewhere.
		if latest != 0 && policy.Version != 0 && policy.Version != latest {
			return policy, model.Errorf(model.CodeConflict, "policy %s is at version %d, and this changes version %d; read it again, or leave the version out to replace it", policy.Name, latest, policy.Version)
		}
		policy.Version, policy.UpdatedAt, policy.UpdatedBy = latest+1, t.now, t.by
		t.put(bucketPolicies, []byte(policy.Name), encode(policy))
		t.announcePolicy(policy.Name, event, fmt.Sprint("version ", policy.Version))
		return policy, t.wakePushes(func(push model.Push) bool { return slices.Contains(push.Policies, policy.Name) })
	})
}

func (t *txn) announcePolicy(name model.PolicyName, event model.Event, remark string) {
	t.announce("policy "+string(name), model.Change{Kind: model.ChangePolicy, Event: event, Name: string(name), Remark: remark})
}

// DeletePolicy removes a policy that no schedule or unfinished push uses.
func (s *Store) DeletePolicy(by string, name model.PolicyName) error {
	return s.write(by, func(t *txn) error {
		if t.get(bucketPolicies, []byte(name)) == nil {
			return model.Errorf(model.CodeNotFound, "policy %s has just been deleted", name)
		}
		if user, err := t.policyUser(name); err != nil {
			return err
		} else if user != "" {
			return model.Errorf(model.CodeConflict, "policy %s is used by %s", name, user)
		}
		t.remove(bucketPolicies, []byte(name))
		t.announcePolicy(name, model.EventDeleted, "")
		return nil
	})
}

// policyUser words what needs a policy, and the remedy, or gives "".
func (t *txn) policyUser(name model.PolicyName) (string, error) {
	for record := range each[scheduleRecord](t, bucketSchedules, nil) {
		if slices.ContainsFunc(record.Pushes, func(push model.FollowingPush) bool { return push.Policy == name }) {
			return fmt.Sprintf("schedule %s; take it out of that first", record.ScheduleID), nil
		}
	}
	pushes, err := t.unfinishedPushes()
	if at := slices.IndexFunc(pushes, func(push model.Push) bool { return push.Policy == name }); at >= 0 {
		return pushName(&pushes[at]) + "; wait for that, or cancel or end it", nil
	}
	return "", err
}

func (t *txn) wakePushes(chosen func(model.Push) bool) error {
	pushes, err := t.pushesIn(bucketPushByStatus, numberKey(model.PushPushing))
	for i := 0; i < len(pushes) && err == nil; i++ {
		if after := pushes[i]; !after.WaitsUntil.IsZero() && chosen(after) {
			t.setWait(&after, time.Time{}, "")
			err = t.replacePush(&pushes[i], &after)
		}
	}
	return err
}

// WakePushes has every waiting push look again at what it waits for.
func (s *Store) WakePushes() error {
	return s.write(model.BySystem, func(t *txn) error { return t.wakePushes(func(model.Push) bool { return true }) })
}

// GatePush notes the policies under which a push is about to send, and that it no longer waits.
func (s *Store) GatePush(id model.PushID, policies []model.PolicyName) error {
	_, err := s.updatePush(model.BySystem, id, func(t *txn, push *model.Push) error {
		push.Policies = policies
		t.setWait(push, time.Time{}, "")
		push.CountFunnel()
		return nil
	})
	return err
}

// setWait stays out of a push's history, which a speed limit would fill.
func (t *txn) setWait(push *model.Push, until time.Time, what string) {
	push.WaitsUntil, push.WaitsFor, push.UpdatedAt = until, what, t.now
	if until.Sub(t.now) >= announcedWait {
		t.announcePush(push, model.EventWaiting, fmt.Sprintf("for %s, until %s", what, until.Format(time.DateTime)))
	}
}

// PushesSince lists the pushes that may have sent anything since a time, and still know to whom.
func (s *Store) PushesSince(since time.Time) ([]model.Push, error) {
	return view(s, func(t *txn) (pushes []model.Push, _ error) {
		for push := range each[model.Push](t, bucketPushes, nil) {
			if !push.StartedAt.IsZero() && push.DetailsRemovedAt.IsZero() && (!push.Over() || !push.EndedAt.Before(since)) {
				pushes = append(pushes, *push)
			}
		}
		return pushes, nil
	})
}
