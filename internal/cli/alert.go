package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crowdpick/internal/client"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

func alertCommand() *cobra.Command {
	r := &remote{}
	return r.group(&cobra.Command{
		Use:     "alert",
		Short:   "Say who is told of failures, and see what they were told",
		Example: "  crowdpick alert set crowdpick --to mail:ops@example.com --to ding\n  crowdpick alert test crowdpick",
	}, alertList(r), alertLines(r), alertSenders(r), alertSet(r), alertTest(r))
}

func alertList(r *remote) *cobra.Command {
	var filter model.AlertFilter
	cmd := listVerb(r, &cobra.Command{
		Use:     "list",
		Short:   "List the alerts, newest first, and how far each has come",
		Example: "  crowdpick alert list --faults",
		Args:    takes(),
	}, (*client.Client).Alerts, &filter, []string{"ID", "AT", "LINE", "STATE", "SUPPRESSED", "TITLE", "ERROR"}, func(alert model.Alert) []string {
		fault := ""
		if at := slices.IndexFunc(alert.Sends, func(send model.AlertSend) bool { return send.Error != "" }); at >= 0 {
			fault = alert.Sends[at].String() + ": " + alert.Sends[at].Error
		}
		return []string{fmt.Sprint(alert.AlertID), when(alert.At), string(alert.Line), string(alert.State()), display.Count(alert.Suppressed), alert.Title, fault}
	})
	flags := cmd.Flags()
	flags.StringVar((*string)(&filter.Line), "line", "", "only those of this `LINE`")
	flags.StringVar(&filter.Search, "search", "", "only those with this `TEXT` in their line, kind, title or text")
	flags.BoolVar(&filter.Faults, "faults", false, "only those that have not reached a recipient at the latest attempt")
	pageFlags(flags, &filter.Page)
	return cmd
}

func alertLines(r *remote) *cobra.Command {
	return r.verb(&cobra.Command{
		Use:     "lines",
		Short:   "List the lines with their alert settings, and those that have none",
		Example: "  crowdpick alert lines",
		Args:    takes(),
	}, func(ctx context.Context, c call) error {
		list, err := c.api.AlertLines(ctx)
		if err != nil {
			return err
		}
		return c.print(list, lineTable(list.Items...))
	})
}

func lineTable(lines ...model.AlertLine) table {
	return tableOf(lines, []string{"LINE", "ALERTS", "RAISED", "SUPPRESSED", "UNTOLD", "INTERVAL", "A DAY", "RECIPIENTS"}, func(line model.AlertLine) []string {
		cells := []string{string(line.Line), line.State(), display.Count(line.Raised), display.Count(line.Suppressed), display.Count(line.Untold)}
		if settings := line.Settings; settings != nil {
			cells = append(cells, settings.MinInterval, fmt.Sprint(settings.DailyLimit), display.Recipients(settings.Recipients))
		}
		return cells
	})
}

func alertSenders(r *remote) *cobra.Command {
	return listAllVerb(r, &cobra.Command{
		Use:     "senders",
		Short:   "List the senders of the server's config",
		Example: "  crowdpick alert senders",
		Args:    takes(),
	}, (*client.Client).Senders, []string{"SENDER", "KIND"}, func(sender model.Sender) []string {
		return []string{string(sender.Sender), string(sender.Kind)}
	})
}

func alertSet(r *remote) *cobra.Command {
	var (
		request model.SetAlerts
		to      []string
		on, off bool
		limit   int
		cmd     *cobra.Command
	)
	cmd = r.verb(&cobra.Command{
		Use:     "set LINE",
		Short:   "Change a line's alert settings; what is not named stays",
		Example: "  crowdpick alert set crowdpick --to mail:ops@example.com --to ding --interval 30m --daily-limit 3\n  crowdpick alert set trains --off",
		Args:    takes("LINE"),
	}, func(ctx context.Context, c call) error {
		if request.Line = model.Line(c.args[0]); on || off {
			request.Enabled = &on
		}
		if cmd.Flags().Changed("daily-limit") {
			request.DailyLimit = &limit
		}
		if cmd.Flags().Changed("to") {
			request.Recipients = model.ParseRecipients(strings.Join(to, ","))
		}
		line, err := c.api.SetAlerts(ctx, request)
		if err != nil {
			return err
		}
		return c.print(line, lineTable(line))
	})
	flags := cmd.Flags()
	flags.StringArrayVar(&to, "to", nil, "a `RECIPIENT`: SENDER, or SENDER:ADDRESS for mail and SMS; repeat it to give the whole list")
	flags.StringVar(&request.MinInterval, "interval", "", "the least `TIME` between two alerts of a group, such as 10m or 0s; at first "+model.DefaultAlertInterval)
	flags.IntVar(&limit, "daily-limit", 0, fmt.Sprintf("send at most `N` alerts of a group a day; at first %d", model.DefaultDailyAlerts))
	flags.BoolVar(&on, "on", false, "turn the line's alerts on")
	flags.BoolVar(&off, "off", false, "turn the line's alerts off, and keep its settings")
	cmd.MarkFlagsMutuallyExclusive("on", "off")
	return cmd
}

func alertTest(r *remote) *cobra.Command {
	return r.verb(&cobra.Command{
		Use:     "test LINE",
		Short:   "Send a test alert to each recipient of a line, now",
		Long:    "It exits 1 if one is not reached.",
		Example: "  crowdpick alert test crowdpick",
		Args:    takes("LINE"),
	}, func(ctx context.Context, c call) error {
		alert, err := c.api.TestAlerts(ctx, model.Line(c.args[0]))
		if err != nil {
			return err
		}
		err = c.print(alert, tableOf(alert.Sends, []string{"RECIPIENT", "STATE", "ERROR"}, func(send model.AlertSend) []string {
			return []string{send.String(), string(send.State), send.Error}
		}))
		if err == nil && alert.Faulty() {
			err = errors.New("the test has not reached every recipient")
		}
		return err
	})
}

func listLines(ctx context.Context, api *client.Client, _ string) []candidate {
	return candidates(api.AlertLines(ctx))(func(line model.AlertLine) candidate { return candidate{"", []string{string(line.Line)}} })
}

func listSenders(ctx context.Context, api *client.Client, _ string) []candidate {
	return candidates(api.Senders(ctx))(func(sender model.Sender) candidate {
		return candidate{string(sender.Kind), []string{string(sender.Sender)}}
	})
}
