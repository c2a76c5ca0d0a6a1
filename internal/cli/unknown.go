package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"crowdpick/internal/client"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

func unknownCommand() *cobra.Command {
	r := &remote{}
	return r.group(&cobra.Command{
		Use:     "unknown",
		Short:   "See the reasons of failure that no strategy matched",
		Example: "  crowdpick unknown list\n  crowdpick unknown draft 3 > strategy.json",
	}, unknownList(r), unknownDraft(r), unknownDismiss(r))
}

func unknownList(r *remote) *cobra.Command {
	var filter model.UnknownFilter
	cmd := listVerb(r, &cobra.Command{
		Use:     "list",
		Short:   "List the groups of unknown reasons, newest first",
		Example: "  crowdpick unknown list --line trains",
		Args:    takes(),
	}, (*client.Client).UnknownReasons, &filter, []string{"GROUP", "LINE", "TYPE", "CHANNEL", "COUNT", "FIRST", "LAST", "LATEST", "KEY"}, func(group model.UnknownReason) []string {
		return []string{
			fmt.Sprint(group.UnknownID), string(group.Line), string(group.BizType), group.Channel, display.Count(group.Count),
			when(group.FirstAt), when(group.LastAt), cmp.Or(string(group.PackageCode), group.CallerKey), model.Shorten(group.Key, 200),
		}
	})
	flags := cmd.Flags()
	flags.StringVar((*string)(&filter.Line), "line", "", "only those of this `LINE`")
	flags.StringVar((*string)(&filter.BizType), "biz-type", "", "only those of this `TYPE` of work")
	flags.StringVar(&filter.Channel, "channel", "", "only those of this `CHANNEL` or queue")
	flags.StringVar(&filter.Search, "search", "", "only those with this `TEXT` in their line, type, channel or key")
	pageFlags(flags, &filter.Page)
	return cmd
}

func unknownID(text string) (model.UnknownID, error) {
	return idOf[model.UnknownID](text, "a group's number", "unknown list")
}

func unknownDraft(r *remote) *cobra.Command {
	return r.verb(&cobra.Command{
		Use:     "draft GROUP",
		Short:   "Print, as JSON, a strategy that matches a group's reasons",
		Example: "  crowdpick unknown draft 3 > strategy.json\n  crowdpick strategy apply strategy.json --dry-run",
		Args:    takes("GROUP"),
	}, func(ctx context.Context, c call) error {
		id, err := unknownID(c.args[0])
		if err != nil {
			return err
		}
		// A cursor is the id that the page before ended with.
		list, err := c.api.UnknownReasons(ctx, model.UnknownFilter{Page: model.Page{Limit: 1, Cursor: fmt.Sprint(uint64(id) + 1)}})
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(list.Items, func(group model.UnknownReason) bool { return group.UnknownID == id && !group.Overflow }) {
			return fmt.Errorf(`there is no group %d with a key; "crowdpick unknown list" shows the groups`, id)
		}
		return writeJSON(os.Stdout, list.Items[0].Draft())
	})
}

func unknownDismiss(r *remote) *cobra.Command {
	return r.verb(&cobra.Command{
		Use:     "dismiss GROUP",
		Short:   "Forget a group; its next failure begins it anew",
		Example: "  crowdpick unknown dismiss 3",
		Args:    takes("GROUP"),
	}, func(ctx context.Context, c call) error {
		id, err := unknownID(c.args[0])
		if err != nil {
			return err
		}
		group, err := c.api.DismissUnknown(ctx, id)
		if err != nil {
			return err
		}
		return c.print(group, line("Group %d is dismissed: %s", id, model.Shorten(group.Key, 200)))
	})
}

func listUnknown(ctx context.Context, api *client.Client, _ string) []candidate {
	return candidates(api.UnknownReasons(ctx, model.UnknownFilter{}))(func(group model.UnknownReason) candidate {
		return candidate{model.Shorten(group.Key, 60), []string{fmt.Sprint(group.UnknownID)}}
	})
}
