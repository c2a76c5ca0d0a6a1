package cli

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"crowdpick/internal/client"
	"crowdpick/internal/model"
	"crowdpick/internal/strictjson"
)

const maxResultFileMiB = 8

func pushResult(r *remote) *cobra.Command {
	return r.verb(&cobra.Command{
		Use:   "result FILE",
		Short: "Report late results, as a channel's receiver would",
		Long:  "FILE is the JSON that pushResult takes. It is audited if an operator's token reports them.",
		Example: `  crowdpick push result results.json
  echo '{"pushId": 7, "results": [{"deliveryId": "7-k3v9qa-1041", "success": true}]}' | crowdpick push result -`,
		Args: takes("FILE"),
	}, func(ctx context.Context, c call) error {
		text, err := readLimited(c.args[0], maxResultFileMiB, "results; split it into several")
		if err != nil {
			return err
		}
		// As on the route, a receiver's own keys are let through.
		var results model.PushResults
		if err := strictjson.DecodeLoosely(text, &results); err != nil {
			return fmt.Errorf("%s is not a message of results: %w", fileTitle(c.args[0]), err)
		}
		push, err := c.api.PushResult(ctx, results)
		if err != nil {
			return err
		}
		return c.print(push, pushSummary(push))
	})
}

func pushSetAside(r *remote) *cobra.Command {
	var page model.Page
	cmd := listVerb(r, &cobra.Command{
		Use:     "set-aside",
		Short:   "List the messages from the result queue that could not be used, newest first",
		Example: "  crowdpick push set-aside --limit 20",
		Args:    takes(),
	}, (*client.Client).SetAside, &page, []string{"ID", "AT", "PROBLEM", "MESSAGE"}, func(message model.SetAside) []string {
		return []string{fmt.Sprint(message.ID), when(message.At), message.Problem, fmt.Sprintf("%.200s", message.Body)}
	})
	pageFlags(cmd.Flags(), &page)
	return cmd
}

func pushDismiss(r *remote) *cobra.Command {
	var upTo int64
	return r.verb(&cobra.Command{
		Use:     "dismiss ID",
		Short:   "Remove the messages that were set aside, up to and including one",
		Example: "  crowdpick push dismiss 12",
		Args: cobra.MatchAll(takes("ID"), func(_ *cobra.Command, args []string) (err error) {
			if upTo, err = strconv.ParseInt(args[0], 10, 64); err != nil || upTo < 1 {
				return misusef("%s is not a message's id; see \"crowdpick push set-aside\"", model.Quote(args[0]))
			}
			return nil
		}),
	}, func(ctx context.Context, c call) error {
		dismissed, err := c.api.Dismiss(ctx, model.SetAsideID(upTo))
		if err != nil {
			return err
		}
		return c.print(dismissed, line("Messages dismissed: %d", dismissed.Messages))
	})
}
