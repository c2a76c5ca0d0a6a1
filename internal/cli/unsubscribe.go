package cli

import (
	"context"

	"github.com/spf13/cobra"

	"crowdpick/internal/client"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

func listUnsubscribeLists(ctx context.Context, api *client.Client, _ string) (lists []candidate) {
	sources, _ := api.UnsubscribeSources(ctx)
	for _, source := range sources.Items {
		if source.Origin == model.ViaList {
			lists = append(lists, candidate{"", []string{source.Name}})
		}
	}
	return lists
}

func policyUnsubscribe(r *remote) *cobra.Command {
	var kind model.MessageType
	cmd := r.verb(&cobra.Command{
		Use:     "unsubscribe VALUE",
		Short:   "Send a key, phone or email no more messages",
		Example: "  crowdpick policy unsubscribe 13800000001\n  crowdpick policy unsubscribe ann@example.com --type promo",
		Args:    takes("VALUE"),
	}, func(ctx context.Context, c call) error {
		entry, err := c.api.Unsubscribe(ctx, model.UnsubscribeRequest{Value: c.args[0], Type: kind})
		if err != nil {
			return err
		}
		return c.print(entry, line("%s is unsubscribed from %s", entry.Value, entry.Scope()))
	})
	textFlag(cmd.Flags(), &kind, "type", "only from messages of this `TYPE` (default: from all)")
	return cmd
}

func (c call) printStanding(standing model.Standing, err error) error {
	if err != nil {
		return err
	} else if len(standing.Unsubscribes) == 0 {
		return c.print(standing, line("%s is not unsubscribed", standing.Value))
	}
	return c.print(standing, tableOf(standing.Unsubscribes, unsubscribeHeader, unsubscribeCells))
}

func policyResubscribe(r *remote) *cobra.Command {
	var kind model.MessageType
	cmd := r.verb(&cobra.Command{
		Use:     "resubscribe VALUE",
		Short:   "Take back an unsubscribe, which is audited, and show those that still hold",
		Example: "  crowdpick policy resubscribe ann@example.com --type promo",
		Args:    takes("VALUE"),
	}, func(ctx context.Context, c call) error {
		return c.printStanding(c.api.Resubscribe(ctx, model.UnsubscribeRequest{Value: c.args[0], Type: kind}))
	})
	textFlag(cmd.Flags(), &kind, "type", "take back the one from this `TYPE` (default: the one from all)")
	return cmd
}

func policyLookup(r *remote) *cobra.Command {
	return r.verb(&cobra.Command{
		Use:     "lookup VALUE",
		Short:   "Say what a key, phone or email is unsubscribed from, which is audited",
		Example: "  crowdpick policy lookup ann@example.com",
		Args:    takes("VALUE"),
	}, func(ctx context.Context, c call) error {
		return c.printStanding(c.api.LookUpUnsubscribes(ctx, c.args[0]))
	})
}

var unsubscribeHeader = []string{"VALUE", "UNSUBSCRIBED FROM", "THROUGH", "AT", "BY"}

func unsubscribeCells(entry model.Unsubscribe) []string {
	return []string{entry.Value, entry.Scope(), entry.Where(), whenIfSet(entry.At), entry.By}
}

func policyUnsubscribes(r *remote) *cobra.Command {
	var filter model.UnsubscribeFilter
	cmd := listVerb(r, &cobra.Command{
		Use:     "unsubscribes",
		Short:   "List those who unsubscribed by request or link, newest first",
		Example: "  crowdpick policy unsubscribes --type promo",
		Args:    takes(),
	}, (*client.Client).Unsubscribes, &filter, unsubscribeHeader, unsubscribeCells)
	textFlag(cmd.Flags(), &filter.Type, "type", "only those from this `TYPE`, or from all")
	revealFlag(cmd.Flags(), &filter.Reveal)
	pageFlags(cmd.Flags(), &filter.Page)
	return cmd
}

func policyUploadList(r *remote) *cobra.Command {
	var options model.UnsubscribeUpload
	cmd := r.verb(&cobra.Command{
		Use:     "upload-list FILE --name NAME",
		Short:   "Unsubscribe everyone in a CSV, TSV or xlsx file, or a bare list",
		Example: "  crowdpick policy upload-list complaints.xlsx --name complaints\n  crowdpick policy upload-list left.csv --name left --columns user_id,email --type promo",
		Args:    cobra.MatchAll(takes("FILE"), needs("name", &options.Name, "give the list a name that no other has")),
	}, func(ctx context.Context, c call) error {
		file, err := openInput(c.args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		list, err := c.api.UploadUnsubscribes(ctx, options, file)
		if err != nil {
			return err
		}
		return c.print(list, line("Values in the list %s: %s, of %s, unsubscribed from %s",
			list.Name, display.Count(list.Values), joined(list.Columns), display.UnsubscribedFrom(list.Types...)))
	})
	flags := cmd.Flags()
	flags.StringVar(&options.Name, "name", "", "the list's `NAME`")
	textFlag(flags, &options.Type, "type", "the `TYPE` for rows that name none (default: all messages)")
	textFlag(flags, &options.Columns, "columns", "the `COLUMNS` with keys, phones or emails (default: value, the only one, or all phones and emails)")
	flags.StringVar(&options.Sheet, "sheet", "", "the workbook's `SHEET` to read")
	readingFlags(flags, &options.Encoding, func(has bool) { options.HasHead = &has })
	return cmd
}

func policySources(r *remote) *cobra.Command {
	return listAllVerb(r, &cobra.Command{
		Use:     "sources",
		Short:   "List the uploaded lists and the tables of unsubscribes",
		Example: "  crowdpick policy sources",
		Args:    takes(),
	}, (*client.Client).UnsubscribeSources, []string{"NAME", "KIND", "VALUES", "FROM", "COLUMNS", "AT", "BY", "PROBLEM"}, func(source model.UnsubscribeSource) []string {
		return []string{source.Name, string(source.Origin), display.Count(source.Values), display.UnsubscribedFrom(source.Types...), joined(source.Columns), whenIfSet(source.At), source.By, source.Problem}
	})
}

func policyDeleteList(r *remote) *cobra.Command {
	return nameVerb(r, &cobra.Command{
		Use:     "delete-list LIST",
		Short:   "Delete an uploaded list, whose people may then be contacted again",
		Example: "  crowdpick policy delete-list complaints",
		Args:    takes("LIST"),
	}, (*client.Client).DeleteUnsubscribeList, func(list model.UnsubscribeSource) table {
		return line("Deleted the list %s, with its values: %s", list.Name, display.Count(list.Values))
	})
}
