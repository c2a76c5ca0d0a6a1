package cli

import (
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

// deliveryFlags refuses an empty value, which would choose everyone.
func deliveryFlags(flags *pflag.FlagSet, filter *model.DeliveryFilter) {
	flags.Func("outcome", "only people with these `OUTCOMES`, with commas between: "+joined(model.Outcomes), func(text string) error {
		for word := range strings.SplitSeq(strings.ToLower(text), ",") {
			if word = strings.TrimSpace(word); !slices.Contains(model.Outcomes, model.Outcome(word)) {
				return errors.New(model.Unknown("outcome", model.Outcome(word), model.Outcomes))
			}
			filter.Outcome = strings.TrimPrefix(filter.Outcome+","+word, ",")
		}
		return nil
	})
	textFlag(flags, &filter.Reason, "reason", "only people with this `REASON`, as \"push show\" lists it")
	textFlag(flags, &filter.Value, "value", "only people with this whole `VALUE` as their key, phone, email or delivery id")
}

func pushDetails(r *remote) *cobra.Command {
	var request model.DetailsRequest
	cmd := r.pushVerb(&cobra.Command{
		Use:     "details PUSH",
		Short:   "List a push's people with their outcomes, phones and emails masked",
		Long:    "They come in the package's order.",
		Example: "  crowdpick push details 7 --outcome failed,unknown\n  crowdpick push details 7 --value 10000000003 --reveal",
		Args:    takes("PUSH"),
	}, func(ctx context.Context, c call, push model.Push) error {
		request.PushID = push.PushID
		details, err := c.api.Details(ctx, request)
		if err != nil {
			return err
		}
		header := slices.Concat([]string{"DELIVERY"}, columnNames(details.Columns), []string{"OUTCOME", "TRIES", "AT", "REASON"})
		people := tableOf(details.Items, header, func(one model.Delivery) []string {
			return slices.Concat([]string{string(one.DeliveryID)}, one.Row, []string{string(one.Outcome), strconv.Itoa(one.Tries), whenIfSet(one.At), one.Reason})
		})
		if err := c.print(details, people); err != nil || c.json {
			return err
		}
		if details.Next != "" {
			note("%s people match; for more, add --cursor %s", display.Count(details.Matching), details.Next)
		} else if details.Matching == 0 {
			note("Nobody matches.")
		}
		return nil
	})
	flags := cmd.Flags()
	deliveryFlags(flags, &request.DeliveryFilter)
	revealFlag(flags, &request.Reveal)
	pageFlags(flags, &request.Page)
	return cmd
}

func pushExport(r *remote) *cobra.Command {
	var request model.ExportRequest
	var file outputFile
	cmd := r.pushVerb(&cobra.Command{
		Use:     "export PUSH",
		Short:   "Fetch a push's people with their outcomes, as CSV or xlsx",
		Long:    "Each row has its outcome and reason. The export is audited.",
		Example: "  crowdpick push export 7 --outcome rejected -o dead.xlsx",
		Args:    cobra.MatchAll(takes("PUSH"), file.check(r, "an export", "push details")),
	}, func(ctx context.Context, c call, push model.Push) error {
		request.PushID, request.Format = push.PushID, file.format
		err := file.write(ctx, func(ctx context.Context, w io.Writer) error { return c.api.ExportDetails(ctx, request, w) })
		if err != nil || file.streams() {
			return err
		}
		return c.print(push, line("Saved the people of push %d to %s", push.PushID, file.path))
	})
	deliveryFlags(cmd.Flags(), &request.DeliveryFilter)
	file.addFlags(cmd.Flags())
	return cmd
}

func pushToPackage(r *remote) *cobra.Command {
	var request model.RepackRequest
	var wait bool
	cmd := r.pushVerb(&cobra.Command{
		Use:     "to-package PUSH --name NAME",
		Short:   "Make a package of some of a push's people",
		Example: `  crowdpick push to-package 7 --outcome rejected,unknown --name "not reached by sms"`,
		Args:    cobra.MatchAll(takes("PUSH"), needsName(&request.PackageName)),
	}, func(ctx context.Context, c call, push model.Push) error {
		request.PushID = push.PushID
		pkg, err := c.api.Repack(ctx, request)
		if err != nil {
			return err
		}
		return c.queued(ctx, pkg, wait)
	})
	flags := cmd.Flags()
	deliveryFlags(flags, &request.DeliveryFilter)
	nameFlag(flags, &request.PackageName)
	operatorFlag(flags, &request.Operator)
	waitFlag(flags, &wait)
	return cmd
}
