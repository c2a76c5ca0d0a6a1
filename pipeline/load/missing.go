package load

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"crowdpick/internal/model"
	"crowdpick/pipeline/profile"
)

const (
	codeShrunk model.FailureCode = "load.shrunk"
	// findsPerView keeps updates, and the lookups behind them, from waiting for a whole batch.
	findsPerView = 256
)

// missing is those who had one of a full load's tags when its attempt began, and whom it has not read since.
// Whoever gets such a tag meanwhile is not among them: their row may be newer than what the load reads.
type missing struct {
	w      *profileWriter
	people *roaring.Bitmap
	were   uint64
}

func newMissing(w *profileWriter) *missing {
	view, people := w.Profiles.Freeze(), roaring.New()
	for _, tag := range w.tags {
		view.Each(tag.Name, roaring.AndNot(view.Everyone(), people), func(who profile.Ordinal, _ profile.Value) { people.Add(who) })
	}
	return &missing{w, people, people.GetCardinality()}
}

// found takes the people of some updates off the list, also if the updates are refused.
func (m *missing) found(updates []profile.Update) {
	if m == nil || m.people.IsEmpty() {
		return
	}
	for some := range slices.Chunk(updates, findsPerView) {
		_ = m.w.Profiles.Read(func(v *profile.View) error {
			for i := range some {
				if who, ok := v.Find(string(some[i].UserID), string(some[i].DID)); ok {
					m.people.Remove(who)
				}
			}
			return nil
		})
	}
}

// clear removes the load's tags from those who are left, unless it is in doubt that they have gone.
func (m *missing) clear(ctx context.Context, progress *model.LoadProgress) (remark string, _ error) {
	left, run := m.people.GetCardinality(), m.w.record.Run
	switch unreadable := progress.Counts.Dropped[model.DropUnreadable]; {
	case left == 0 || run.Force:
	case unreadable > 0:
		return fmt.Sprintf("%d people were not found, and keep their tags, since they may be on the %d unreadable lines; mend those, or run it with --force", left, unreadable), nil
	case left*100 > m.were*uint64(m.w.spec.MaxMissing):
		return "", model.Lasting(codeShrunk, fmt.Errorf("%d of the %d people with its tags were not found, which is over max_missing (%d%%), so they keep them; "+
			"check that the source is whole, or run it with --force", left, m.were, m.w.spec.MaxMissing))
	}
	var removals []profile.Field
	for _, tag := range m.w.tags {
		removals = append(removals, profile.Field{Name: tag.Name})
	}
	for some := range slices.Chunk(m.people.ToArray(), bulkRows) {
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
		result, err := m.w.Profiles.Apply(m.w.origin, m.updates(some, removals))
		if progress.Cleared += result.Changed; err != nil {
			return "", writeFailure(err)
		}
	}
	return "", nil
}

// updates leaves out whoever has been erased or merged.
func (m *missing) updates(people []profile.Ordinal, tags []profile.Field) (updates []profile.Update) {
	_ = m.w.Profiles.Read(func(v *profile.View) error {
		for _, who := range people {
			if !v.Everyone().Contains(who) {
				continue
			}
			update := profile.Update{UserID: bytes.Clone(v.UserID(who)), Tags: tags}
			if devices := v.Devices(who); len(update.UserID) == 0 && len(devices) > 0 {
				update.DID = bytes.Clone(devices[0])
			}
			updates = append(updates, update)
		}
		return nil
	})
	return updates
}
