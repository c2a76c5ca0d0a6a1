package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"crowdpick/internal/client"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

func messageCommand() *cobra.Command {
	r := &remote{}
	return r.group(&cobra.Command{
		Use:     "message",
		Short:   "Add, list and discard the messages that wait for the hourly run",
		Example: "  crowdpick message add 42 --type chat --data '{\"from\": \"Ann\"}'\n  crowdpick message list --user 42",
	}, messageAdd(r), messageList(r), messageDiscard(r))
}

func messageAdd(r *remote) *cobra.Command {
	var message model.Message
	var data string
	cmd := r.verb(&cobra.Command{
		Use:     "add USER --type TYPE",
		Short:   "Add a message for the next run",
		Example: "  crowdpick message add 42 --type chat --data '{\"from\": \"Ann\"}'",
		Args:    takes("USER"),
	}, func(ctx context.Context, c call) error {
		message.UserID, message.Data = c.args[0], json.RawMessage(data)
		text, err := json.Marshal(message)
		if err != nil {
			return misusef(`--data is not JSON; write it like '{"from": "Ann"}'`)
		}
		added, err := c.api.AddMessages(ctx, text)
		if err != nil {
			return err
		} else if len(added.Problems) > 0 {
			return errors.New(added.Problems[0].Problem)
		}
		return c.print(added, line("%s", display.MessagesAdded(added)))
	})
	flags := cmd.Flags()
	flags.StringVar((*string)(&message.Type), "type", "", "the message's `TYPE`")
	flags.StringVar(&data, "data", "", "its data, a `JSON` object")
	textFlag(flags, &message.ID, "id", "an `ID` that makes a repeat harmless")
	return cmd
}

func messageList(r *remote) *cobra.Command {
	var filter model.MessageFilter
	cmd := listVerb(r, &cobra.Command{
		Use:     "list",
		Short:   "List the pending messages by person and type, masked",
		Example: "  crowdpick message list --user 42",
		Args:    takes(),
	}, (*client.Client).PendingMessages, &filter, []string{"USER", "TYPE", "STATE", "COUNT", "AT", "EXPIRES", "LAST LOGIN", "DATA"}, func(m model.PendingMessage) []string {
		return []string{m.UserID, string(m.Type), string(m.State), fmt.Sprint(m.Count), when(m.TS), when(m.ExpiresAt), whenIfSet(m.LastLogin), model.Shorten(m.Data, 60)}
	})
	flags := cmd.Flags()
	flags.StringVar(&filter.UserID, "user", "", "only those of this `USER`")
	flags.StringVar((*string)(&filter.Type), "type", "", "only those of this `TYPE`")
	revealFlag(flags, &filter.Reveal)
	pageFlags(flags, &filter.Page)
	return cmd
}

func messageDiscard(r *remote) *cobra.Command {
	var request model.DiscardMessages
	var before string
	cmd := r.verb(&cobra.Command{
		Use:     "discard --user USER | --before TIME",
		Short:   "Remove a person's pending messages unsent, or everybody's from before a time",
		Example: "  crowdpick message discard --user 42 --type chat\n  crowdpick message discard --before now",
		Args:    takes(),
	}, func(ctx context.Context, c call) error {
		if before != "" {
			session, err := c.api.Session(ctx)
			if err != nil {
				return err
			}
			if request.Before, err = model.ParseWhen("--before", before, session.Now); err != nil {
				return misuse{err}
			}
		}
		gone, err := c.api.DiscardMessages(ctx, request)
		if err != nil {
			return err
		}
		return c.print(gone, line("Discarded messages: %s", display.Count(int64(gone.Messages))))
	})
	flags := cmd.Flags()
	textFlag(flags, &request.UserID, "user", "those of this `USER`")
	textFlag(flags, &request.Type, "type", "only the user's of this `TYPE`")
	textFlag(flags, &before, "before", "those from before this `TIME`, in the server's zone; without --user, older ones that arrive later are refused too")
	cmd.MarkFlagsOneRequired("user", "before")
	return cmd
}
