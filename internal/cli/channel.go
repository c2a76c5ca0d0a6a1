package cli

import (
	"cmp"
	"strconv"

	"github.com/spf13/cobra"

	"crowdpick/internal/client"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

func channelCommand() *cobra.Command {
	r := &remote{}
	return r.group(&cobra.Command{
		Use:     "channel",
		Short:   "See where packages can be pushed",
		Example: "  crowdpick channel list",
	}, listAllVerb(r, &cobra.Command{
		Use:     "list",
		Short:   "List the channels",
		Example: "  crowdpick channel list --json",
		Args:    takes(),
	}, (*client.Client).Channels, []string{"NAME", "KIND", "TARGET", "BATCH", "RATE", "FIELDS", "DEFAULT FOR"}, channelCells), nameVerb(r, &cobra.Command{
		Use:     "resume CHANNEL",
		Short:   "End a strategy's pause of a channel early",
		Example: "  crowdpick channel resume sms",
		Args:    takes("CHANNEL"),
	}, (*client.Client).ResumeChannel, func(channel model.Channel) table {
		return line("Resumed %s", channel.Name)
	}))
}

func channelCells(channel model.Channel) []string {
	batch, rate := "whole", "no limit"
	if channel.Batch > 0 {
		batch = display.Count(int64(channel.Batch))
	}
	if channel.Rate > 0 {
		rate = strconv.FormatFloat(channel.Rate, 'f', -1, 64) + "/s"
	}
	if !channel.PausedUntil.IsZero() {
		rate = "paused until " + when(channel.PausedUntil)
	}
	return []string{string(channel.Name), string(channel.Kind), channel.Target, batch, rate, cmp.Or(fieldsText(channel.Fields), "all"), joined(channel.DefaultFor)}
}
