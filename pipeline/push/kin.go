package push

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/ledger"
	"crowdpick/pipeline/operation"
	"crowdpick/pipeline/rows"
)

// identities lists the columns that a push's people can be known by, the best first.
func identities(push model.Push) (names []string) {
	if push.KeyField != "" {
		names = append(names, push.KeyField)
	}
	for _, column := range push.Columns {
		if column.Kind == model.KindPhone || column.Kind == model.KindEmail || column.Hash != "" || len(push.Columns) == 1 {
			names = append(names, column.Name)
		}
	}
	return names
}

// acquaintance knows people of other pushes, each by the best column that it shares with one's own.
type acquaintance struct {
	*Pushes
	own   model.Push
	known *dedup.Set
	// used holds the places of the columns in own that anybody is known by.
	used  []int
	value []byte
}

func (p *Pushes) withAcquaintance(ctx context.Context, own model.Push, work func(*acquaintance) error) error {
	return p.withBudget(ctx, func(dir string) error {
		budget := dedup.NewBudget(dir, p.Config.Get().Pick.DedupMemoryMiB<<20)
		defer budget.Close()
		return work(&acquaintance{Pushes: p, own: own, known: budget.LastSet()})
	})
}

// spell gives a value of own's column at a place as the set holds it, or nil if it is empty.
func (a *acquaintance) spell(at int, value []byte) []byte {
	a.value = append(a.value[:0], byte(at>>8), byte(at))
	if a.value = a.normalizer.Append(a.value, operation.FieldAt(a.own.Columns, at).Kind, value); len(a.value) == 2 {
		return nil
	}
	return a.value
}

// meet gets to know those whom choose gives of another push. It reports false if the two share no column to know them by.
func (a *acquaintance) meet(ctx context.Context, other model.Push, choose func(*folder) (*ledger.Set, error)) (comparable bool, _ error) {
	for _, name := range identities(a.own) {
		own, theirs := operation.Place(a.own.Columns, name), operation.Place(other.Columns, name)
		if theirs < 0 || other.Columns[theirs].Hash != a.own.Columns[own].Hash {
			continue
		}
		if !slices.Contains(a.used, own) {
			a.used = append(a.used, own)
		}
		return true, a.withFolder(other, func(f *folder) error {
			who, err := choose(f)
			if err != nil || who.IsEmpty() {
				return err
			}
			reader, err := a.reader(ctx, other, f)
			if model.CodeOf(err) == model.CodeNotFound {
				return nil // It never began, so it reached nobody.
			} else if err != nil {
				return err
			}
			return reader.Each(who, func(_ uint32, row rows.Row) error {
				if value := a.spell(own, row[theirs]); value != nil {
					if _, err := a.known.Add(value); err != nil {
						return files.LocalFailure("dedup", err)
					}
				}
				return nil
			})
		})
	}
	return false, nil
}

// knows tells whether a row of own is somebody whom it has met.
func (a *acquaintance) knows(row rows.Row) (bool, error) {
	for _, at := range a.used {
		if value := a.spell(at, row[at]); value != nil {
			if known, err := a.known.Has(value); err != nil {
				return false, files.LocalFailure("dedup", err)
			} else if known {
				return true, nil
			}
		}
	}
	return false, nil
}

// cannotTell reports whether a row lacks all that anybody is known by.
func (a *acquaintance) cannotTell(row rows.Row) bool {
	return !slices.ContainsFunc(a.used, func(at int) bool { return a.spell(at, row[at]) != nil })
}

// clash gives the refusal of a second push of the same people, or nil. kin is the KinPushes of pkg.
func (p *Pushes) clash(ctx context.Context, pkg model.Package, draft model.Push, kin []model.Push) (*model.Error, error) {
	var direct, cousins []model.Push
	for _, other := range kin {
		if other.PackageCode == pkg.PackageCode || slices.Contains(draft.Lineage, other.PackageCode) || slices.Contains(other.Lineage, pkg.PackageCode) {
			direct = append(direct, other)
		} else if !p.sameCut(pkg, other.PackageCode) {
			cousins = append(cousins, other)
		}
	}
	if len(direct)+len(cousins) == 0 {
		return nil, nil
	}
	overlap, err := p.overlap(ctx, pkg, draft, direct, cousins)
	if err != nil || overlap == 0 {
		return nil, err
	}
	const mostNamed = 3
	if len(direct) == 0 {
		direct = cousins
	}
	var earlier []string
	for _, other := range direct[:min(len(direct), mostNamed)] {
		earlier = append(earlier, fmt.Sprintf("push %d of %s (%s)", other.PushID, model.Quote(other.PackageName), p.live(other).Counts))
	}
	if len(direct) > mostNamed {
		earlier = append(earlier, fmt.Sprintf("%d more", len(direct)-mostNamed))
	}
	remedy := "push only the others, by excluding that package or by making one of its undelivered people"
	switch direct[0].PushStatus {
	case model.PushFailed:
		remedy = "retry that for its failed people"
	case model.PushScheduled:
		remedy = "reschedule or cancel that"
	}
	refusal := model.Errorf(model.CodeConflict, "%d of the %d people in %s overlap with what already goes to %s: %s; %s, or say \"again\" to contact them all once more",
		overlap, pkg.PeopleNumber, model.Quote(pkg.PackageName), draft.Channel, strings.Join(earlier, ", "), remedy)
	refusal.Field, refusal.Overlap = "again", &overlap
	return refusal, nil
}

// sameCut reports whether two packages are parts of one cut, which share no row.
func (p *Pushes) sameCut(pkg model.Package, code model.PackageCode) bool {
	other, err := p.Store.Package(code)
	return err == nil && pkg.Origin == model.OriginCut && other.Origin == model.OriginCut && pkg.Operation.First == other.Operation.First
}

// overlap counts a package's people who are in other pushes. One of its direct line that cannot be compared counts
// in full, as does any whose details are gone.
func (p *Pushes) overlap(ctx context.Context, pkg model.Package, draft model.Push, direct, cousins []model.Push) (overlap int64, err error) {
	if slices.ContainsFunc(direct, func(other model.Push) bool { return other.PackageCode == pkg.PackageCode }) {
		return pkg.PeopleNumber, nil
	}
	unskipped := func(f *folder) (*ledger.Set, error) {
		return f.With(slices.DeleteFunc(slices.Clone(model.Outcomes), func(outcome model.Outcome) bool { return outcome == model.OutcomeSkipped }), ""), nil
	}
	err = p.withAcquaintance(ctx, draft, func(a *acquaintance) error {
		for i, other := range slices.Concat(direct, cousins) {
			if comparable, err := a.meet(ctx, other, unskipped); model.CodeOf(err) == model.CodeRemoved {
				overlap += other.Counts.Total
			} else if err != nil {
				return err
			} else if !comparable && i < len(direct) {
				overlap += other.Counts.Total
			}
		}
		return files.EachPerson(ctx, p.Files, pkg, func(row rows.Row) error {
			known, err := a.knows(row)
			if known || len(direct) > 0 && a.cannotTell(row) {
				overlap++
			}
			return err
		})
	})
	return min(overlap, pkg.PeopleNumber), err
}
