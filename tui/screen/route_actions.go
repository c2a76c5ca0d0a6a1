package screen

import (
	"context"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/ui"
)

// routeActions calls gone once the route is deleted.
func (d *desk) routeActions(route model.Route, own ui.Screen) []ui.Action {
	return []ui.Action{
		explained(lang.T("tail"), lang.T("watch the route's latest events, masked"), action(keys.Log, "", func() tea.Cmd { return d.Open(newRouteTail(d, route)) })),
		ui.Do(keys.Edit, func() { d.askRoute(route, func(model.Route) {}) }),
		explained(lang.T("test"), lang.T("show what the route would do with an event; sends nothing"), ui.Do(keys.Test, func() { d.askRouteTest(route) })),
		explained(unless(!route.Paused, lang.T("resume")), lang.T("pause or resume the route"), action(keys.Pause, "", func() tea.Cmd { return d.pauseRoute(route) })),
		helped(lang.T("list whom the route has sent to"), action(keys.People, "", func() tea.Cmd { return d.Open(newRouteDeliveries(d, route, "")) })),
		d.deleteRouteAction(route, own),
	}
}

func (d *desk) pauseRoute(route model.Route) tea.Cmd {
	change, outcome := d.API.PauseRoute, lang.F("Paused %s. Its events wait until it is resumed.", route.Name)
	if route.Paused {
		change, outcome = d.API.ResumeRoute, lang.F("Resumed %s.", route.Name)
	}
	run := func() tea.Cmd {
		return ui.Act(d.Env, func(ctx context.Context) (string, error) {
			_, err := change(ctx, model.RouteRef{RouteID: route.RouteID})
			return outcome, err
		})
	}
	waiting := display.RouteStats(route).Waiting
	if !route.Paused || waiting == 0 && route.PauseReason == "" {
		return run()
	}
	text := lang.F("Resume %s? The events that have waited go to %s: %s.", route.Name, route.Output, display.Count(waiting))
	d.confirm(lang.T("Resume the route"), strings.TrimSpace(text+"\n\n"+route.PauseReason), run)
	return nil
}

func (d *desk) deleteRouteAction(route model.Route, own ui.Screen) ui.Action {
	waiting := display.RouteStats(route).Waiting
	text := lang.F("Delete the route %s?", route.Name) + unless(waiting == 0, " "+lang.F("The events that wait for it are never sent: %s.", display.Count(waiting)))
	return d.deleteAction(text, func(ctx context.Context) (string, error) {
		_, err := d.API.DeleteRoute(ctx, model.DeleteRoute{RouteRef: model.RouteRef{RouteID: route.RouteID}, Discard: waiting > 0})
		return lang.F("Deleted the route %s.", route.Name), err
	}, own)
}
