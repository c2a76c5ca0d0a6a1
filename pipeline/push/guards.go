package push

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"crowdpick/internal/display"
	"crowdpick/internal/model"
	"crowdpick/store"
)

const (
	// leastRuns earlier runs are needed to judge a run. Its size is held to sizeRuns, and its new people to shareRuns.
	leastRuns, sizeRuns, shareRuns = 3, store.GuardRuns, 3
	holdRemedy                     = "; check the data, then release or cancel it"
)

// lateness gives the reason to hold what should have happened at a time, or "".
func (p *Pushes) lateness(due time.Time, what string) string {
	now := p.Store.Now()
	if late := now.Sub(due); late > p.Config.Get().Push.LateAfter.Duration {
		return fmt.Sprintf("%s %s at %s, and is %s late; release it if people may be contacted now", model.HoldLate, what, due.In(now.Location()).Format("2006-01-02 15:04"), late.Round(time.Second))
	}
	return ""
}

// guards gives the reason to hold a scheduled push whose time has come, or "".
func (p *Pushes) guards(ctx context.Context, push model.Push) (string, error) {
	if late := p.lateness(push.DelayedPushTime, "it was due"); late != "" || push.Released {
		return late, nil
	}
	run, err := p.Store.Package(push.PackageCode)
	// A part is judged by its whole.
	for err == nil && run.Origin == model.OriginCut {
		run, err = p.Store.Package(run.Parents[0])
	}
	if model.CodeOf(err) == model.CodeNotFound || err == nil && !run.IsRun() {
		return "", nil
	} else if err != nil {
		return "", err
	}
	earlier, err := p.Store.EarlierRuns(run, sizeRuns)
	if err != nil || len(earlier) < leastRuns {
		return "", err
	}
	if reason := oddSize(run, earlier, p.Config.Get().Push.SizeFactor); reason != "" {
		return reason, nil
	}
	reason, err := p.oddShare(ctx, run, earlier)
	if model.IsLasting(err) || model.CodeOf(err) == model.CodeInvalid || model.CodeOf(err) == model.CodeRemoved {
		return "", p.unjudged(push, err)
	}
	return reason, err
}

// unjudged notes that the runs cannot be compared, which is no reason to hold a push.
func (p *Pushes) unjudged(push model.Push, cause error) error {
	remark := "the share of new people cannot be judged: " + cause.Error()
	if slices.ContainsFunc(push.History, func(entry model.PushEntry) bool { return entry.Remark == remark }) {
		return nil
	}
	return p.Store.NoticePush(push.PushID, remark)
}

func median[T any](items []T, of func(T) float64) float64 {
	values := make([]float64, len(items))
	for i, item := range items {
		values[i] = of(item)
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func oddSize(run model.Package, earlier []model.Package, factor float64) string {
	size, usual := float64(run.PeopleNumber), median(earlier, func(pkg model.Package) float64 { return float64(pkg.PeopleNumber) })
	if factor == 0 || size == usual || size*factor > usual && size < usual*factor {
		return ""
	}
	return fmt.Sprintf("push.size: this run has %s people, and the median of the last %d is %s; %s%s", rounded(size), len(earlier), rounded(usual), movedStep(run, earlier), holdRemedy)
}

func rounded(count float64) string { return display.Count(int64(math.RoundToEven(count))) }

// movedStep names the step of a pick whose count is furthest from its median.
func movedStep(run model.Package, earlier []model.Package) string {
	steps := map[string]func(model.Package) float64{"read by the condition": func(pkg model.Package) float64 { return float64(pkg.Counts.Read) }}
	for _, pkg := range append([]model.Package{run}, earlier...) {
		for reason := range pkg.Counts.Dropped {
			steps["dropped as "+string(reason)] = func(pkg model.Package) float64 { return float64(pkg.Counts.Dropped[reason]) }
		}
	}
	moved := func(step string) float64 { return math.Abs(steps[step](run) - median(earlier, steps[step])) }
	names := slices.Sorted(maps.Keys(steps))
	slices.Reverse(names) // On a tie, the condition comes first.
	step := slices.MaxFunc(names, func(a, b string) int { return cmp.Compare(moved(a), moved(b)) })
	if moved(step) == 0 {
		return "no step's count has moved, so the condition selects other people"
	}
	return fmt.Sprintf("the count that moved most is the rows %s, %s against %s", step, rounded(steps[step](run)), rounded(median(earlier, steps[step])))
}

func (p *Pushes) oddShare(ctx context.Context, run model.Package, earlier []model.Package) (string, error) {
	points := p.Config.Get().Push.NewSharePoints
	names := identities(newDraft(run, "", 0))
	if points == 0 || len(names) == 0 {
		return "", nil
	}
	runs := append([]model.Package{run}, earlier[:min(len(earlier), shareRuns+1)]...)
	shares := make([]float64, len(runs)-1)
	for i := range shares {
		err := p.withBudget(ctx, func(dir string) error {
			overlap, err := p.Operations.Overlap(ctx, runs[i:i+2], names[:1], dir)
			if err == nil {
				shares[i] = 100 * float64(overlap.Items[0].Only) / float64(max(overlap.Items[0].People, 1))
			}
			return err
		})
		if err != nil {
			return "", err
		}
	}
	usual := median(shares[1:], func(share float64) float64 { return share })
	if math.Abs(shares[0]-usual) <= points {
		return "", nil
	}
	return fmt.Sprintf("push.newShare: %.0f%% of this run's people were not in the run before, and usually %.0f%% are new; %s%s", shares[0], usual, movedStep(run, earlier), holdRemedy), nil
}
