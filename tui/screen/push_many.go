package screen

import (
	"context"
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// plannedPushes is a push of each marked package, to one channel at one time.
type plannedPushes struct {
	plans []plannedPush
	// repeats counts the contacts beyond each person's first, unless uncounted says why that is not known.
	repeats   int64
	uncounted error
}

// planPushes refuses all if one would be a repeat, since that is only ever agreed to for one package.
func (s selection) planPushes(ctx context.Context, values map[string]string) (planned plannedPushes, _ error) {
	var codes []model.PackageCode
	for _, pkg := range s.packages {
		plan, err := s.planPush(ctx, pkg, values)
		if err != nil {
			return planned, fmt.Errorf("%s: %w", model.Quote(pkg.PackageName), err)
		}
		if plan.Clash != nil {
			return planned, fmt.Errorf(lang.T("the channel has had people of %s already; unmark it, and push it alone to see the overlap"), model.Quote(pkg.PackageName))
		}
		planned.plans, codes = append(planned.plans, plan), append(codes, pkg.PackageCode)
		planned.plans[len(codes)-1].request.DelayedPushTime = planned.plans[0].request.DelayedPushTime
	}
	overlap, err := s.API.Overlap(ctx, model.OverlapRequest{PackageCodes: codes})
	planned.repeats, planned.uncounted = -overlap.Union, err
	for _, item := range overlap.Items {
		planned.repeats += item.People
	}
	return planned, nil
}

func (s selection) askPushes() {
	allPicked := !slices.ContainsFunc(s.packages, func(pkg model.Package) bool { return pkg.RuleID == 0 })
	s.Show(widget.NewForm(s.Env, widget.FormSpec[plannedPushes]{
		Title: lang.F("Push %s", named(s.packages)), Listing: s.channelListing(),
		About:  lang.F("%s. Nothing is sent until you confirm.", people(headTotal(s.packages))),
		Fields: s.pushFields(allPicked),
		Submit: func(values map[string]string) ui.Work[plannedPushes] {
			return func(ctx context.Context) (plannedPushes, error) { return s.planPushes(ctx, values) }
		},
		Next: func(planned plannedPushes, reopen func(error)) tea.Cmd {
			s.confirmPushes(planned, reopen)
			return nil
		},
	}))
}

func (s selection) confirmPushes(planned plannedPushes, reopen func(error)) {
	first, verb := planned.plans[0], lang.T("Push")
	when := s.whenWords(first.DelayedPushTime)
	text := lang.F("Push %s, with %s, to %s %s?", named(s.packages), people(headTotal(s.packages)), first.Channel.Name, when)
	if days := first.request.OnlyNewDays; days > 0 {
		text += lang.F(" Each goes to %s.", display.OnlyNew(days))
	}
	switch {
	case planned.uncounted != nil:
		verb, text = lang.T("Push anyway"), text+lang.F("\n\n! Whoever is in several would be contacted more than once, and they could not be counted: %v", planned.uncounted)
	case planned.repeats > 0:
		verb, text = lang.T("Push anyway"), text+lang.F("\n\n! They overlap: up to %s would be contacted more than once. Merge them first to avoid that.", people(planned.repeats))
	}
	text += "\n\n" + roll(s.packages, func(pkg model.Package) string { return people(pkg.PeopleNumber) })
	question := widget.Confirm(s.Env, lang.T("Push"), text, verb, func() tea.Cmd {
		name := func(plan plannedPush) string { return model.Quote(plan.PackageName) }
		outcome := lang.F("Pushing %s to %s %s.", named(s.packages), first.Channel.Name, when)
		return batch[plannedPush]{s.desk, planned.plans, name, s.done}.run(outcome, func(ctx context.Context, plan plannedPush) error {
			_, err := s.API.SetCrowd(ctx, plan.request)
			return err
		})
	})
	question.Dismissed.Run = func() tea.Cmd { reopen(nil); return nil }
	s.Show(question)
}
