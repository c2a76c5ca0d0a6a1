package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"crowdpick/internal/client"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

func routeIngest(r *remote) *cobra.Command {
	return r.verb(&cobra.Command{
		Use:     "ingest INPUT FILE",
		Short:   "Hand JSON Lines to an HTTP input; - is standard input",
		Long:    "A line that is no event becomes a dead letter. It exits 1 if that leaves no event.",
		Example: `  echo '{"event": "signup", "mobile": "10000000003"}' | crowdpick route ingest shop -`,
		Args:    takes("INPUT", "FILE"),
	}, func(ctx context.Context, c call) error {
		file, err := openInput(c.args[1])
		if err != nil {
			return err
		}
		defer file.Close()
		ingested, err := c.api.Ingest(ctx, model.InputName(c.args[0]), withoutBOM(file))
		if err != nil {
			return err
		} else if ingested.DeadLetters > 0 {
			note(`Some lines are no events; "crowdpick route dead-letters --input %s" says why.`, c.args[0])
		}
		err = c.print(ingested, line("Events stored: %s, dead letters: %s", display.Count(ingested.Accepted), display.Count(ingested.DeadLetters)))
		if err == nil && ingested.Accepted == 0 && ingested.DeadLetters > 0 {
			return errors.New("no line is an event; write one {…} on each")
		}
		return err
	})
}

func routeTest(r *remote) *cobra.Command {
	var request model.RouteTest
	var draftPath, event string
	cmd := r.verb(&cobra.Command{
		Use:   "test [ROUTE]",
		Short: "Show what would go where, for an event or for the latest real ones",
		Long: `It shows what a saved route or a draft, and the other routes of its input, would do. Without --event, the
input's latest events are taken. Nothing is sent.`,
		Example: `  crowdpick route test welcome --event '{"event": "signup"}'
  crowdpick route test --draft welcome.json`,
		Args: cobra.MaximumNArgs(1),
	}, func(ctx context.Context, c call) (err error) {
		var draft model.Route
		switch request.Event = json.RawMessage(event); {
		case event != "" && !json.Valid(request.Event):
			return misusef(`--event is not JSON; write it like '{"event": "signup"}'`)
		case (len(c.args) > 0) == (draftPath != "") && (len(c.args) > 0 || request.Input == ""):
			return misusef("give one of a ROUTE, --draft FILE and --input INPUT")
		case len(c.args) > 0:
			draft, err = c.api.Route(ctx, model.RouteRef{Name: c.args[0]})
			request.Route = &draft
		case draftPath != "":
			draft, err = readRouteFile(draftPath)
			request.Route = &draft
		}
		if err != nil {
			return err
		}
		list, err := c.api.TestRoute(ctx, request)
		if err != nil {
			return err
		}
		return c.print(list, testedTables(list.Items)...)
	})
	flags := cmd.Flags()
	textFlag(flags, &draftPath, "draft", "try the route in this `FILE`, without saving it")
	textFlag(flags, &request.Input, "input", "try the saved routes of this `INPUT`")
	textFlag(flags, &event, "event", "the event, a `JSON` object")
	revealFlag(flags, &request.Reveal)
	return cmd
}

func testedTables(events []model.TestedEvent) (tables []table) {
	for _, event := range events {
		var facts table
		facts.fact("Event", event.Event)
		facts.fact("Problem", event.Problem)
		for _, route := range event.Routes {
			facts.fact("  "+route.Route, display.Tested(route))
		}
		tables = append(tables, facts)
	}
	return tables
}

func routeTail(r *remote) *cobra.Command {
	var request model.TailRequest
	var follow bool
	cmd := r.verb(&cobra.Command{
		Use: "tail [ROUTE]", Short: "Show the latest matched events, masked", Example: "  crowdpick route tail welcome --follow", Args: cobra.MaximumNArgs(1),
	}, func(ctx context.Context, c call) error {
		if len(c.args) > 0 {
			request.Name = c.args[0]
		}
		cells := func(entry model.TailEntry) []string {
			return []string{when(entry.At), entry.Route, string(entry.Output), display.Fate(entry), entry.Event}
		}
		if follow {
			return c.api.FollowTail(ctx, request, func(entry model.TailEntry) error { return c.print(entry, table{cells(entry)}) })
		}
		list, err := c.api.RouteTail(ctx, request)
		if err != nil {
			return err
		}
		return printList(c.printer, list, []string{"AT", "ROUTE", "OUTPUT", "FATE", "EVENT"}, cells)
	})
	cmd.Flags().BoolVar(&follow, "follow", false, "go on showing new ones, oldest first, also after a restart; of a fast stream, only some")
	revealFlag(cmd.Flags(), &request.Reveal)
	cmd.MarkFlagsMutuallyExclusive("follow", "reveal")
	return cmd
}

func deliveryCells(delivery model.RouteDelivery) []string {
	return []string{delivery.Route, string(delivery.Output), string(delivery.DeliveryID), when(delivery.At), display.Addressee(delivery.Addressee), display.RouteOutcome(delivery)}
}

var deliveryHeader = []string{"ROUTE", "OUTPUT", "DELIVERY", "AT", "WHO", "OUTCOME"}

func routeDeliveries(r *remote) *cobra.Command {
	var filter model.RouteDeliveryFilter
	cmd := r.verb(&cobra.Command{
		Use:     "deliveries [ROUTE]",
		Short:   "List whom routes have sent to, each with an outcome",
		Example: "  crowdpick route deliveries welcome --outcome skipped\n  crowdpick route deliveries --value 10000000003",
		Args:    cobra.MaximumNArgs(1),
	}, func(ctx context.Context, c call) error {
		if len(c.args) > 0 {
			route, err := c.api.Route(ctx, model.RouteRef{Name: c.args[0]})
			if filter.RouteID = route.RouteID; err != nil {
				return err
			}
		}
		list, err := c.api.RouteDeliveries(ctx, filter)
		if err != nil {
			return err
		}
		return printList(c.printer, list, deliveryHeader, deliveryCells)
	})
	flags := cmd.Flags()
	textFlag(flags, &filter.Outcome, "outcome", "only those with these `OUTCOMES`, with commas between")
	textFlag(flags, &filter.Value, "value", "only those of this `VALUE`: a whole key, phone, email or deliveryId")
	revealFlag(flags, &filter.Reveal)
	pageFlags(flags, &filter.Page)
	return cmd
}

func letterIDs(args []string) (ids []model.DeadLetterID, _ error) {
	for _, arg := range args {
		id, err := strconv.ParseInt(arg, 10, 64)
		if err != nil || id < 1 {
			return nil, misusef("%s is not the id of a dead letter; to name a route, use --route", model.Quote(arg))
		}
		ids = append(ids, model.DeadLetterID(id))
	}
	return ids, nil
}

func listDeadLetters(ctx context.Context, api *client.Client, _ string) []candidate {
	return candidates(api.DeadLetters(ctx, model.DeadLetterFilter{}))(func(letter model.DeadLetter) candidate {
		return candidate{letter.Reason, []string{fmt.Sprint(letter.ID)}}
	})
}

func routeDeadLetters(r *remote) *cobra.Command {
	var filter model.DeadLetterFilter
	cmd := r.verb(&cobra.Command{
		Use:     "dead-letters [LETTER]",
		Short:   "List the events that could not be read or delivered, or show one whole",
		Example: "  crowdpick route dead-letters --route welcome\n  crowdpick route dead-letters 12 --reveal",
		Args:    cobra.MaximumNArgs(1),
	}, func(ctx context.Context, c call) error {
		ids, err := letterIDs(c.args)
		if err != nil {
			return err
		} else if len(ids) > 0 {
			filter.ID = ids[0]
		}
		list, err := c.api.DeadLetters(ctx, filter)
		if err != nil {
			return err
		}
		return printList(c.printer, list, []string{"ID", "AT", "INPUT", "ROUTE", "REASON", "EVENT"}, func(letter model.DeadLetter) []string {
			if filter.ID == 0 {
				letter.Event = model.Shorten(letter.Event, 60)
			}
			if letter.Unknown {
				letter.Reason = "(may have been sent) " + letter.Reason
			}
			return []string{fmt.Sprint(letter.ID), when(letter.At), string(letter.Input), letter.Route, letter.Reason, letter.Event}
		})
	})
	flags := cmd.Flags()
	textFlag(flags, &filter.Name, "route", "only those of this `ROUTE`")
	textFlag(flags, &filter.Input, "input", "only those of this `INPUT`")
	revealFlag(flags, &filter.Reveal)
	pageFlags(flags, &filter.Page)
	return cmd
}

func (r *remote) lettersVerb(cmd *cobra.Command, choice *model.DeadLetterChoice, done string,
	move func(*client.Client, context.Context, model.DeadLetterChoice) (model.DeadLettersMoved, error),
) *cobra.Command {
	textFlag(cmd.Flags(), &choice.Name, "route", "all of this `ROUTE`")
	textFlag(cmd.Flags(), &choice.Input, "input", "all of this `INPUT`")
	cmd.Flags().BoolVar(&choice.All, "all", false, "all dead letters")
	cmd.Args = cobra.ArbitraryArgs
	return r.verb(cmd, func(ctx context.Context, c call) (err error) {
		if choice.IDs, err = letterIDs(c.args); err != nil {
			return err
		} else if len(choice.IDs) == 0 && choice.Name == "" && choice.Input == "" && !choice.All {
			return misusef("give the ids of dead letters, or --route, --input or --all")
		}
		moved, err := move(c.api, ctx, *choice)
		if err != nil {
			return err
		} else if moved.Left > 0 {
			note("Left: %s. They are unreadable, their route is gone, or they may have been sent and need --unknown.", display.Count(moved.Left))
		}
		return c.print(moved, line("Dead letters %s: %s", done, display.Count(moved.Moved)))
	})
}

func routeReplay(r *remote) *cobra.Command {
	var choice model.DeadLetterChoice
	cmd := r.lettersVerb(&cobra.Command{
		Use: "replay [LETTER...]", Short: "Give dead letters to their routes again", Example: "  crowdpick route replay --route welcome",
	}, &choice, "replayed", (*client.Client).ReplayDeadLetters)
	cmd.Flags().BoolVar(&choice.Unknown, "unknown", false, "also those that may have been sent, so that a person may be contacted twice")
	return cmd
}

func routeDiscard(r *remote) *cobra.Command {
	return r.lettersVerb(&cobra.Command{
		Use: "discard [LETTER...]", Short: "Remove dead letters for good", Example: "  crowdpick route discard 12 13",
	}, &model.DeadLetterChoice{}, "discarded", (*client.Client).DiscardDeadLetters)
}
