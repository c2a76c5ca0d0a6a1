package push

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/ledger"
	"crowdpick/pipeline/rows"
)

// screenShare keeps the reading of exclusion lists to a small part of a long push's time.
const screenShare = 10

// checked is what need not be done again by a push that wakes from a short wait.
type checked struct {
	attempt int
	config  *config.Config
	// screenAt is when the exclusion lists are next read.
	screenAt time.Time
	// known stands for the other pushes as they were when it was last told who is new.
	known string
}

// skipWhere skips each queued person for whom there is a reason.
func (r *run) skipWhere(reasonOf func(rows.Row) (string, error)) error {
	var skips verdicts
	err := r.people.Each(r.folder.Queued(), func(at uint32, row rows.Row) error {
		reason, err := reasonOf(row)
		if reason != "" {
			skips.add(model.OutcomeSkipped, reason, at)
		}
		return err
	})
	for i := 0; i < len(skips.list) && err == nil; i++ {
		err = r.folder.Skip(skips.list[i].People, skips.list[i].Reason)
	}
	return err
}

// skipListed applies the exclusion lists as they are now, and sets when that is next done.
func (r *run) skipListed(ctx context.Context) error {
	began := r.Clock.Now()
	defer func() {
		now := r.Clock.Now()
		r.folder.checked.screenAt = now.Add(max(r.Config.Get().Push.RecheckEvery.Duration, screenShare*now.Sub(began)))
	}()
	if !r.Config.Get().ExcludesAlways() {
		return nil
	}
	r.show("reading the exclusion lists")
	pkg, err := r.Store.Package(r.push.PackageCode)
	if err != nil {
		return err
	}
	everyone := func(_ context.Context, use func(rows.Row) error) error {
		return r.folder.Reader(len(pkg.Columns)).Each(r.folder.With(nil, ""), func(_ uint32, row rows.Row) error { return use(row) })
	}
	return r.withBudget(ctx, func(dir string) error {
		screen, err := r.Selector().Screen(ctx, pkg.PackageFile, pkg.QuotaCode, everyone, dir)
		if err != nil {
			return err
		}
		defer screen.Close()
		for _, remark := range screen.Unapplied {
			if err := r.Store.NoticePush(r.push.PushID, remark); err != nil {
				return err
			}
		}
		if screen.StopsNobody() {
			return nil
		}
		return r.skipWhere(screen.Reason)
	})
}

// skipKnown leaves a push for only new people with those.
func (r *run) skipKnown(ctx context.Context) (err error) {
	defer func() {
		if model.CodeOf(err) == model.CodeRemoved {
			err = model.Lasting("push.onlyNew", fmt.Errorf("who is new cannot be told; end this push and use fewer onlyNewDays: %w", err))
		}
	}()
	days := r.push.OnlyNewDays
	if days <= 0 {
		return nil
	}
	r.show("looking for who is new")
	since := r.Store.Now().AddDate(0, 0, -days)
	others, err := r.Store.PushesOfRule(r.push.RuleID, r.push.Channel, since)
	if err != nil {
		return err
	}
	others = slices.DeleteFunc(others, func(other model.Push) bool { return other.PushID == r.push.PushID })
	var known strings.Builder
	for _, other := range others {
		fmt.Fprintln(&known, other.PushID, other.Attempt, other.Counts)
	}
	if known.String() == r.folder.checked.known {
		return nil
	}
	defer func() {
		if err == nil {
			r.folder.checked.known = known.String()
		}
	}()
	return r.withAcquaintance(ctx, r.push, func(a *acquaintance) error {
		for _, other := range others {
			if comparable, err := a.meet(ctx, other, func(f *folder) (*ledger.Set, error) { return f.ReachedSince(since) }); err != nil {
				return err
			} else if !comparable {
				return model.Lasting("push.onlyNew", fmt.Errorf("push %d shares no key, phone or email with this one, so who is new cannot be told; end this one and push without onlyNewDays", other.PushID))
			}
		}
		reason := fmt.Sprintf("not new: the rule has reached them on %s within %d days", r.push.Channel, days)
		return r.skipWhere(func(row rows.Row) (string, error) {
			if known, err := a.knows(row); !known {
				return "", err
			}
			return reason, nil
		})
	})
}
