package screen

import (
	"context"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// audit answers "who did what, and when?".
type audit struct {
	*widget.List[model.AuditEntry]
	desk *desk
}

// discloses reports whether an action showed somebody personal data unmasked.
func discloses(action model.AuditAction) bool {
	name := strings.ToLower(string(action))
	return strings.HasSuffix(name, "revealed") || strings.HasSuffix(name, "exported") || action == model.AuditDownloaded || action == model.AuditBackedUp
}

func newAudit(d *desk) *audit {
	return &audit{desk: d, List: widget.NewList(d.Env, widget.ListSpec[model.AuditEntry]{
		Title: lang.T("Audit"), SearchHelp: lang.T("/ takes any text, by:NAME and action:ACTION"), Empty: lang.T("Nobody has changed, downloaded or revealed anything yet."),
		ID: func(entry model.AuditEntry) string { return strconv.FormatUint(entry.ID, 10) },
		Fetch: func(ctx context.Context, query widget.Query) (model.List[model.AuditEntry], error) {
			return d.API.Audit(ctx, auditFilter(query))
		},
		Summary: func(doc *widget.Doc, entry model.AuditEntry) string {
			doc.Field(lang.T("Target"), widget.Plain(entry.Target))
			doc.Field(lang.T("Name"), widget.Plain(entry.Name))
			doc.Field(lang.T("Remark"), widget.Plain(entry.Remark))
			doc.Field(lang.T("Filter"), widget.Faint(lang.T("/ takes any text, by:NAME and action:ACTION")))
			return strings.Join([]string{d.Clock(entry.At), entry.By, string(entry.Action)}, " · ")
		},
		Columns: []widget.Column[model.AuditEntry]{
			{Title: lang.T("AT"), Width: 14, Cell: func(entry model.AuditEntry) widget.Span {
				return widget.Faint(entry.At.In(d.Now.Location()).Format("01-02 15:04:05"))
			}},
			{Title: lang.T("BY"), Width: 8, Grow: 1, Cell: func(entry model.AuditEntry) widget.Span { return widget.Plain(entry.By) }},
			{Title: lang.T("ACTION"), Width: 21, Cell: func(entry model.AuditEntry) widget.Span {
				if discloses(entry.Action) {
					return widget.Styled(theme.Warning, string(entry.Action))
				}
				return widget.Plain(string(entry.Action))
			}},
			{Title: lang.T("ON"), Names: true, Width: 18, Grow: 4, Cell: func(entry model.AuditEntry) widget.Span {
				if entry.Name == "" || entry.Action == model.AuditPersonExplained || entry.Action == model.AuditPersonRevealed {
					return widget.Plain(entry.Target)
				}
				return widget.Plain(entry.Name)
			}},
			{Title: lang.T("REMARK"), Width: 20, Grow: 4, Extra: true, Cell: func(entry model.AuditEntry) widget.Span { return widget.Faint(entry.Remark) }},
		},
	})}
}

// auditFilter takes the words by:NAME and action:ACTION out of the search.
func auditFilter(query widget.Query) model.AuditFilter {
	filter := model.AuditFilter{Page: query.Page}
	var rest []string
	for word := range strings.FieldsSeq(query.Search) {
		if by, ok := strings.CutPrefix(word, "by:"); ok {
			filter.By = by
		} else if action, ok := strings.CutPrefix(word, "action:"); ok {
			filter.Action = action
		} else {
			rest = append(rest, word)
		}
	}
	filter.Search = strings.Join(rest, " ")
	return filter
}

func (a *audit) Follows(change model.Change) bool { return change.By != model.BySystem }

// Polls finds downloads and reveals, which change nothing and so are not announced.
func (a *audit) Polls() bool { return true }

func (a *audit) Actions() []ui.Action {
	entry, ok := a.Current()
	return append(barred(unless(ok, lang.T("there is no entry under the cursor")), helped(lang.T("go to what the entry is about"), a.openTarget(entry))), a.List.Actions()...)
}

func (a *audit) openTarget(entry model.AuditEntry) ui.Action {
	d := a.desk
	open := func(screen func() ui.Screen) ui.Action {
		return action(keys.Open, "", func() tea.Cmd { return d.Open(screen()) })
	}
	subject, _, _ := strings.Cut(string(entry.Action), ".")
	kind := model.ChangeKind(subject)
	switch {
	case kind == model.ChangeAudience:
		return open(func() ui.Screen { return newAudiences(d) })
	case entry.PushID != 0:
		return action(keys.Open, "", func() tea.Cmd { return d.openPushByID(entry.PushID) })
	case entry.PackageCode != "":
		return d.openPackage(model.Package{PackageCode: entry.PackageCode, PackageName: entry.Name})
	case entry.ScheduleID != "":
		known := model.Schedule{ScheduleID: entry.ScheduleID, RuleName: entry.Name}
		return open(func() ui.Screen { return newScheduleDetail(d, known) })
	case entry.RuleID != 0:
		return open(func() ui.Screen { return newRuleDetail(d, entry.RuleID, entry.Name) })
	case entry.Action == model.AuditPersonExplained || entry.Action == model.AuditPersonRevealed:
		return action(keys.Open, lang.T("the log does not keep a person's whole phone or email; ask again under :person"), nil)
	}
	list := d.listOf(kind)
	return barred(unless(list != nil, lang.T("no screen shows what it is about")), open(list))[0]
}

// listOf gives what makes the list of a kind's records, or nil.
func (d *desk) listOf(kind model.ChangeKind) func() ui.Screen {
	return map[model.ChangeKind]func() ui.Screen{
		model.ChangeQueue:       func() ui.Screen { return newQueues(d) },
		model.ChangeLoad:        func() ui.Screen { return newLoads(d) },
		model.ChangePolicy:      func() ui.Screen { return newPolicies(d) },
		model.ChangeUnsubscribe: func() ui.Screen { return newUnsubscribes(d) },
		model.ChangeAlert:       func() ui.Screen { return newAlertLines(d) },
		model.ChangeMessages:    func() ui.Screen { return newHourlyRuns(d) },
		model.ChangeUnknown:     func() ui.Screen { return newUnknownReasons(d) },
		model.ChangeSetAside:    func() ui.Screen { return newSetAside(d) },
		model.ChangeStrategy:    func() ui.Screen { return newStrategies(d) },
		model.ChangeRoute:       func() ui.Screen { return newRoutes(d) },
		model.ChangeChannel:     func() ui.Screen { return newChannels(d) },
	}[kind]
}
