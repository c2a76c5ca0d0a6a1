package cli

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"crowdpick/internal/client"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

func routeCommand() *cobra.Command {
	r := &remote{}
	return r.group(&cobra.Command{
		Use:     "route",
		Short:   "Send live events to channels, profiles and pending messages",
		Example: "  crowdpick route add welcome.json\n  crowdpick route ingest shop events.jsonl\n  crowdpick route tail welcome --follow",
	},
		routeAdd(r), routeUpdate(r), routeList(r), routeShow(r), routePause(r), routeResume(r), routeDelete(r), routeInputs(r),
		routeIngest(r), routeTest(r), routeTail(r), routeDeliveries(r), routeDeadLetters(r), routeReplay(r), routeDiscard(r),
	)
}

func listRoutes(ctx context.Context, api *client.Client, _ string) []candidate {
	return candidates(api.Routes(ctx, model.RouteFilter{Page: fullPage}))(func(route model.Route) candidate {
		return candidate{fmt.Sprintf("%s → %s", route.Input, route.Output), []string{route.Name}}
	})
}

func listInputs(ctx context.Context, api *client.Client, _ string) []candidate {
	return candidates(api.RouteInputs(ctx))(func(input model.RouteInput) candidate {
		return candidate{string(input.Kind), []string{string(input.Input)}}
	})
}

func readRouteFile(path string) (model.Route, error) {
	return readJSON[model.Route](path, "a route; shorten its mapping")
}

func (r *remote) routeFileVerb(cmd *cobra.Command, done string, save func(*client.Client, context.Context, model.Route) (model.Route, error)) *cobra.Command {
	cmd.Args = takes("FILE")
	return r.verb(cmd, func(ctx context.Context, c call) error {
		route, err := readRouteFile(c.args[0])
		if err == nil {
			route, err = save(c.api, ctx, route)
		}
		if err != nil {
			return err
		}
		return c.print(route, line("%s route %s, version %d: %s → %s", done, model.Quote(route.Name), route.Version, route.Input, route.Output))
	})
}

func routeAdd(r *remote) *cobra.Command {
	return r.routeFileVerb(&cobra.Command{
		Use:     "add FILE",
		Short:   "Add a route from a JSON file; - is standard input",
		Example: `  echo '{"name": "welcome", "input": "shop", "condition": "event == \"signup\"", "output": "sms"}' | crowdpick route add -`,
	}, "Added", (*client.Client).AddRoute)
}

func routeUpdate(r *remote) *cobra.Command {
	return r.routeFileVerb(&cobra.Command{
		Use:     "update FILE",
		Short:   "Replace the route of the file's id, or else of its name",
		Example: "  crowdpick route show welcome --json > welcome.json\n  crowdpick route update welcome.json",
	}, "Saved", (*client.Client).UpdateRoute)
}

func routeList(r *remote) *cobra.Command {
	var filter model.RouteFilter
	cmd := listVerb(r, &cobra.Command{
		Use: "list", Short: "List the routes, with their counts since the server started", Example: "  crowdpick route list --input shop", Args: takes(),
	}, (*client.Client).Routes, &filter, []string{"NAME", "INPUT", "OUTPUT", "STATE", "MATCHED", "OUT", "DROPPED", "DEAD"}, func(route model.Route) []string {
		stats := display.RouteStats(route)
		return []string{
			route.Name, string(route.Input), string(route.Output), display.RouteState(route),
			display.Flow(stats.Matched), display.Flow(stats.Out), display.Flow(stats.Dropped), display.Count(stats.DeadLetters),
		}
	})
	textFlag(cmd.Flags(), &filter.Input, "input", "only those on this `INPUT`")
	textFlag(cmd.Flags(), &filter.Output, "output", "only those to this `CHANNEL`, or to @profile or @message")
	pageFlags(cmd.Flags(), &filter.Page)
	return cmd
}

func routeFacts(route model.Route) (facts table) {
	stats := display.RouteStats(route)
	facts.fact("Name", route.Name)
	facts.fact("Version", fmt.Sprintf("%d, saved %s by %s", route.Version, when(route.UpdatedAt), route.UpdatedBy))
	facts.fact("State", display.RouteState(route))
	facts.fact("Paused for", route.PauseReason)
	facts.fact("Problem", stats.Problem)
	facts.fact("Input", string(route.Input))
	facts.paragraph("Condition", route.Condition)
	facts.facts("Mapping", display.Pairs(route.Mapping))
	facts.fact("Key", route.Key)
	facts.facts("Kinds", display.Pairs(route.Kinds))
	facts.fact("Type", string(route.Type))
	facts.fact("Event id", route.EventID)
	facts.fact("Output", string(route.Output))
	facts.fact("Limit", display.RouteLimit(route.Limit))
	facts.fact("Events", display.RouteFlows(stats))
	facts.fact("Dropped", display.RouteDrops(stats))
	facts.fact("Waiting", display.Count(stats.Waiting))
	facts.fact("Dead letters", display.Count(stats.DeadLetters))
	return facts
}

func (r *remote) routeVerb(cmd *cobra.Command, ask func(*client.Client, context.Context, model.RouteRef) (model.Route, error), text func(model.Route) table) *cobra.Command {
	cmd.Args, cmd.Example = takes("ROUTE"), "  crowdpick route "+cmd.Name()+" welcome"
	return r.verb(cmd, func(ctx context.Context, c call) error {
		route, err := ask(c.api, ctx, model.RouteRef{Name: c.args[0]})
		if err != nil {
			return err
		}
		return c.print(route, text(route))
	})
}

func routeWas(done string) func(model.Route) table {
	return func(route model.Route) table { return line("%s route %s", done, model.Quote(route.Name)) }
}

func routeShow(r *remote) *cobra.Command {
	return r.routeVerb(&cobra.Command{Use: "show ROUTE", Aliases: []string{"detail"}, Short: "Show a route, and how it is doing"}, (*client.Client).Route, routeFacts)
}

func routePause(r *remote) *cobra.Command {
	return r.routeVerb(&cobra.Command{Use: "pause ROUTE", Short: "Keep a route's events waiting on disk"}, (*client.Client).PauseRoute, routeWas("Paused"))
}

func routeResume(r *remote) *cobra.Command {
	return r.routeVerb(&cobra.Command{Use: "resume ROUTE", Short: "Send what has waited, and go on"}, (*client.Client).ResumeRoute, routeWas("Resumed"))
}

func routeDelete(r *remote) *cobra.Command {
	var discard bool
	cmd := r.routeVerb(&cobra.Command{Use: "delete ROUTE", Short: "Delete a route for which no event waits"},
		func(api *client.Client, ctx context.Context, ref model.RouteRef) (model.Route, error) {
			return api.DeleteRoute(ctx, model.DeleteRoute{RouteRef: ref, Discard: discard})
		}, routeWas("Deleted"))
	cmd.Flags().BoolVar(&discard, "discard", false, "also if events wait for it, which are then never sent")
	return cmd
}

func routeInputs(r *remote) *cobra.Command {
	return listAllVerb(r, &cobra.Command{
		Use: "inputs", Short: "List the inputs, with their lag and back-pressure", Example: "  crowdpick route inputs", Args: takes(),
	}, (*client.Client).RouteInputs, []string{"INPUT", "KIND", "ROUTES", "IN", "UNMATCHED", "BAD", "LAG", "PRESSURE", "PROBLEM"}, func(input model.RouteInput) []string {
		return []string{
			string(input.Input), string(input.Kind), strconv.Itoa(input.Routes), display.Flow(input.In), display.Count(input.Unmatched.Total),
			display.Count(input.Bad.Total), display.Lag(input), display.Pressure(input), input.Problem,
		}
	})
}
