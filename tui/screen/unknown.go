package screen

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// unknownReasons lists the groups of failures that no strategy matched.
type unknownReasons struct {
	*widget.List[model.UnknownReason]
	desk *desk
}

func unknownPlace(group model.UnknownReason) string {
	return strings.TrimRight(fmt.Sprintf("%s/%s/%s", group.Line, group.BizType, group.Channel), "/")
}

func newUnknownReasons(d *desk) *unknownReasons {
	return &unknownReasons{desk: d, List: widget.NewList(d.Env, widget.ListSpec[model.UnknownReason]{
		Title: lang.T("Unknown reasons"), Empty: lang.T("No failure has gone unmatched by the strategies."),
		ID: func(group model.UnknownReason) string { return fmt.Sprint(group.UnknownID) },
		Fetch: func(ctx context.Context, query widget.Query) (model.List[model.UnknownReason], error) {
			return d.API.UnknownReasons(ctx, model.UnknownFilter{Page: query.Page, Search: query.Search})
		},
		Summary: func(doc *widget.Doc, group model.UnknownReason) string {
			doc.Field(lang.T("Masked"), widget.Plain(model.Shorten(group.Key, 3*doc.Width)))
			doc.Field(lang.T("Seen"), widget.Plain(d.Clock(group.FirstAt)+" → "+d.Clock(group.LastAt)))
			if latest := cmp.Or(string(group.PackageCode), group.CallerKey); latest != "" {
				doc.Field(lang.T("Latest of"), widget.Plain(latest))
			}
			return unknownPlace(group)
		},
		Columns: []widget.Column[model.UnknownReason]{
			{Title: lang.T("MASKED REASON"), Width: 24, Grow: 3, Cell: func(group model.UnknownReason) widget.Span { return widget.Plain(group.Key) }},
			{Title: lang.T("SEEN IN"), Width: 20, Grow: 1, Cell: func(group model.UnknownReason) widget.Span { return widget.Plain(unknownPlace(group)) }},
			{Title: lang.T("TIMES"), Width: 9, Right: true, Cell: func(group model.UnknownReason) widget.Span { return widget.Plain(display.Count(group.Count)) }},
			agoColumn(d, func(group model.UnknownReason) time.Time { return group.LastAt }),
		},
	})}
}

func (u *unknownReasons) Follows(change model.Change) bool { return change.Kind == model.ChangeUnknown }

func (u *unknownReasons) Actions() []ui.Action {
	d := u.desk
	group, ok := u.Current()
	dismiss := func(ctx context.Context) (string, error) {
		_, err := d.API.DismissUnknown(ctx, group.UnknownID)
		return lang.T("The group is dismissed."), err
	}
	draft := action(keys.Draft, unless(!group.Overflow, lang.T("this group holds many reasons; dismiss others to make room for them")), func() tea.Cmd {
		return d.askStrategy(model.Strategy{StrategySpec: group.Draft()}, func(model.Strategy) {})
	})
	ask := ui.Do(keys.Delete, func() {
		text := lang.F("Dismiss %s? Its count goes for good, and its next failure begins it anew.", model.Quote(group.Key))
		d.confirmAct(lang.T("Dismiss"), text, dismiss)
	})
	toPackage := action(keys.Open, lang.T("its latest failure was not of a package"), nil)
	if group.PackageCode != "" {
		toPackage = d.openPackage(model.Package{PackageCode: group.PackageCode})
	}
	return slices.Concat(barred(unless(ok, lang.T("there is no group under the cursor")), draft, explained(lang.T("dismiss"), lang.T("remove the group and its count"), ask),
		helped(lang.T("open the package of its latest failure"), toPackage)), u.List.Actions())
}
