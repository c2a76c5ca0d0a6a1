package screen

import (
	"cmp"
	"context"
	"encoding/json"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

func testWords(events []model.TestedEvent) string {
	if len(events) == 0 {
		return lang.T("The input has had no event to try it on.")
	}
	matched, example := 0, ""
	for _, event := range events {
		if len(event.Routes) > 0 && event.Routes[0].Matched {
			matched, example = matched+1, cmp.Or(unless(matched == 0, example), display.Tested(event.Routes[0]))
		} else if len(event.Routes) > 0 && matched == 0 {
			example = display.Tested(event.Routes[0])
		}
	}
	return lang.F("It matches %d of the latest %d events.", matched, len(events)) + "\n\n" + model.Shorten(example, 300)
}

func (d *desk) askRouteTest(route model.Route) {
	title := lang.F("Test %s", route.Name)
	d.Show(widget.NewForm(d.Env, widget.FormSpec[model.List[model.TestedEvent]]{
		Title: title, About: lang.T("Shows what would go where. Nothing is sent."),
		Fields: []widget.Field{{Name: "event", Label: lang.T("Event"), Hint: lang.T("paste its JSON; empty for the input's latest")}},
		Submit: func(values map[string]string) ui.Work[model.List[model.TestedEvent]] {
			request := model.RouteTest{Route: &route, Event: json.RawMessage(values["event"])}
			return ui.Limited(func(ctx context.Context) (list model.List[model.TestedEvent], _ error) {
				if len(request.Event) > 0 && !json.Valid(request.Event) {
					return list, model.Invalid("event", "%s", lang.T("is not JSON"))
				}
				return d.API.TestRoute(ctx, request)
			})
		},
		Next: func(list model.List[model.TestedEvent], _ func(error)) tea.Cmd {
			return d.Open(widget.NewPage(title, func(doc *widget.Doc) { describeTested(doc, list.Items) }))
		},
	}))
}

func describeTested(doc *widget.Doc, events []model.TestedEvent) {
	for _, event := range events {
		doc.Text(theme.Heading, model.Shorten(event.Event, 3*doc.Width))
		doc.Field(lang.T("Problem"), widget.Styled(theme.Bad, event.Problem))
		for _, route := range event.Routes {
			text := widget.Faint(route.Route + ": " + model.Shorten(display.Tested(route), 3*doc.Width))
			if route.Problem != "" {
				text.Style = theme.Bad
			} else if route.Matched {
				text.Style = theme.Plain
			}
			doc.Hang("  ", text)
		}
		doc.Gap()
	}
}
