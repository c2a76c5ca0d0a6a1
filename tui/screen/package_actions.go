package screen

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

const noPackage = "there is no package under the cursor"

// selection is the packages that an action applies to. done runs once the server has done it to all.
type selection struct {
	*desk
	packages []model.Package
	done     func()
}

type packageCall func(context.Context, model.PackageCode) (model.Package, error)

// pickActions gives the keys that steer picks.
func (s selection) pickActions() []ui.Action {
	return []ui.Action{
		s.retryAction(),
		s.offer(keys.Cancel, lang.T("only a pick that waits, runs or has a retry ahead can be cancelled"), func(pkg model.Package) bool {
			return !pkg.Settled()
		}, s.askCancel),
		s.offer(keys.Priority, lang.T("priority matters only to a pick that waits or has failed"), func(pkg model.Package) bool {
			return pkg.PullStatus == model.PullQueueing || pkg.PullStatus == model.PullFail
		}, s.askPriority),
	}
}

func (s selection) retryAction() ui.Action {
	return s.offer(keys.Retry, lang.T("only a failed pick can be retried"), func(pkg model.Package) bool {
		_, can := model.PullMachine.Next(pkg.PullStatus, model.EventRetried)
		return can
	}, s.askRetry)
}

func (s selection) deleteAction() ui.Action {
	remove := s.offer(keys.Delete, lang.T("cancel a pick before you delete it"), func(pkg model.Package) bool {
		return pkg.PullStatus.Ready() && neededByPush(pkg) == "" || pkg.PullStatus == model.PullFail
	}, s.askDelete)
	if remove.Why != "" {
		for _, pkg := range s.packages {
			remove.Why = cmp.Or(neededByPush(pkg), remove.Why)
		}
	}
	return remove
}

func neededByPush(pkg model.Package) string {
	for _, push := range pkg.Pushes {
		if push.PushStatus != model.PushEnded {
			return lang.F("push %d to %s still needs %s; wait for it, or cancel or end it (%s lists it)", push.PushID, push.Channel, model.Quote(pkg.PackageName), keys.ToPushes.Label)
		}
	}
	return ""
}

// offer makes an action on those of the selection that fit it. rule says which do.
func (s selection) offer(key *keys.Key, rule string, fits func(model.Package) bool, run func([]model.Package) tea.Cmd) ui.Action {
	var why string
	switch {
	case len(s.packages) == 0:
		why = lang.T(noPackage)
	case slices.ContainsFunc(s.packages, fits):
	case len(s.packages) == 1:
		why = lang.F("this one is at %d %s; %s", s.packages[0].PullStatus, s.packages[0].PullStatus, rule)
	default:
		why = lang.F("it fits none of the marked; %s", rule)
	}
	return action(key, why, func() tea.Cmd {
		return run(slices.DeleteFunc(slices.Clone(s.packages), func(pkg model.Package) bool { return !fits(pkg) }))
	})
}

func named(packages []model.Package) string {
	if len(packages) == 1 {
		return model.Quote(packages[0].PackageName)
	}
	return plural(len(packages), "package", "packages")
}

func isReady(pkg model.Package) bool { return pkg.PullStatus.Ready() }

func headTotal(packages []model.Package) (total int64) {
	for _, pkg := range packages {
		total += pkg.PeopleNumber
	}
	return total
}

func (s selection) leftOut(fit []model.Package) string { return leftOut(len(s.packages) - len(fit)) }

// apply makes the call for each package.
func (s selection) apply(fit []model.Package, outcome string, call packageCall) tea.Cmd {
	name := func(pkg model.Package) string { return model.Quote(pkg.PackageName) }
	return batch[model.Package]{s.desk, fit, name, s.done}.run(outcome+s.leftOut(fit), limited(func(ctx context.Context, pkg model.Package) error {
		_, err := call(ctx, pkg.PackageCode)
		return err
	}))
}

// roll lists the first few packages for a confirmation.
func roll(packages []model.Package, detail func(model.Package) string) string {
	return bullets(packages, func(pkg model.Package) string {
		return fmt.Sprintf("%s: %s", widget.Abridge(pkg.PackageName, 32), detail(pkg))
	})
}

// askRetry asks only about several.
func (s selection) askRetry(fit []model.Package) tea.Cmd {
	retry := func() tea.Cmd { return s.apply(fit, lang.F("Queued again: %s.", named(fit)), s.API.Retry) }
	if len(fit) == 1 {
		return retry()
	}
	text := lang.F("Queue %s again?%s\n\n%s", named(fit), s.leftOut(fit), roll(fit, func(pkg model.Package) string { return model.Shorten(pkg.Remark, 30) }))
	s.confirm(lang.T("Retry"), text, retry)
	return nil
}

func (s selection) askCancel(fit []model.Package) tea.Cmd {
	text := lang.F("Stop picking %s? A retry would start from the beginning.%s\n\n%s", named(fit), s.leftOut(fit), roll(fit, func(pkg model.Package) string {
		if progress := s.Live(pkg).Progress; progress != nil && !onCluster(*progress) {
			return lang.F("%s, %s so far", display.Status(pkg.PullStatus), people(progress.Counts.Written))
		}
		return lang.F("%s, nobody picked yet", display.Status(pkg.PullStatus))
	}))
	s.confirm(lang.T("Stop picking"), text, func() tea.Cmd { return s.apply(fit, lang.F("Cancelled %s.", named(fit)), s.API.Cancel) })
	return nil
}

func (s selection) askDelete(fit []model.Package) tea.Cmd {
	text := lang.F("Delete %s, with %s? Record and file go for good.%s", named(fit), people(headTotal(fit)), s.leftOut(fit))
	if len(fit) > 1 {
		text += "\n\n" + roll(fit, func(pkg model.Package) string { return people(pkg.PeopleNumber) })
	}
	s.confirm(lang.T("Delete"), text, func() tea.Cmd { return s.apply(fit, lang.F("Deleted %s.", named(fit)), s.API.DeletePackage) })
	return nil
}

func (s selection) askPriority(fit []model.Package) tea.Cmd {
	notes := map[model.Priority]string{model.MaxPriority: lang.T("goes first"), model.DefaultPriority: lang.T("the default"), model.MinPriority: lang.T("goes last")}
	var choices []widget.Choice
	for priority := model.MaxPriority; priority >= model.MinPriority; priority-- {
		label := strconv.Itoa(int(priority))
		choices = append(choices, widget.Choice{Label: label, Note: notes[priority], Run: func() tea.Cmd {
			return s.apply(fit, lang.F("Priority %s for %s.", label, named(fit)), func(ctx context.Context, code model.PackageCode) (model.Package, error) {
				return s.API.SetPriority(ctx, code, priority)
			})
		}})
	}
	s.Show(widget.NewPicker(s.Env, lang.F("Priority of %s", named(fit)), choices, int(model.MaxPriority-fit[0].Priority)))
	return nil
}

func (s selection) copyAction() ui.Action {
	return action(keys.Copy, unless(len(s.packages) > 0, lang.T(noPackage)), func() tea.Cmd {
		codes := make([]string, len(s.packages))
		for i, pkg := range s.packages {
			codes[i] = display.Text(string(pkg.PackageCode))
		}
		if len(codes) == 1 {
			return s.Copy(codes[0], lang.F("Copied %s.", codes[0]))
		}
		return s.Copy(strings.Join(codes, "\n"), lang.F("Copied the codes of %s.", named(s.packages)))
	})
}

func (d *desk) openPackage(pkg model.Package) ui.Action {
	return action(keys.Open, unless(pkg.PackageCode != "", lang.T(noPackage)), func() tea.Cmd { return d.Open(newPackageDetail(d, pkg)) })
}

func (d *desk) openRuleOf(pkg model.Package) ui.Action {
	why := cmp.Or(unless(pkg.PackageCode != "", lang.T(noPackage)), unless(pkg.RuleID != 0, lang.T("no rule picked this package")))
	return action(keys.ToRule, why, func() tea.Cmd {
		return d.Open(newRuleDetail(d, pkg.RuleID, pkg.RuleName))
	})
}

// announce tells of a package that a form has made, and opens it if the operator has waited.
func (d *desk) announce(pkg model.Package, waited bool, outcome string) tea.Cmd {
	var open tea.Cmd
	if waited {
		open = d.Open(newPackageDetail(d, pkg))
	}
	return tea.Batch(open, d.Done(outcome))
}

// choosePackage offers the newest packages that have a file.
func (d *desk) choosePackage(title string, then func(model.Package) tea.Cmd) tea.Cmd {
	read := func(ctx context.Context) (model.List[model.Package], error) {
		return d.API.Packages(ctx, model.PackageFilter{Page: model.Page{Limit: model.MaxPageSize}})
	}
	return ui.Ask(d.Env, read, func(list model.List[model.Package]) tea.Cmd {
		var choices []widget.Choice
		for _, pkg := range list.Items {
			if pkg.PullStatus.Ready() {
				choices = append(choices, widget.Choice{Label: pkg.PackageName, Note: d.Clock(pkg.CreatedAt), Run: func() tea.Cmd { return then(pkg) }})
			}
		}
		d.Show(widget.NewPicker(d.Env, title, choices, 0))
		return nil
	})
}
