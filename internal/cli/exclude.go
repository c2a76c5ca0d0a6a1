package cli

import (
	"context"

	"github.com/spf13/cobra"

	"crowdpick/internal/model"
)

func excludeCommand() *cobra.Command {
	r := &remote{}
	return r.group(&cobra.Command{
		Use:     "exclude",
		Short:   "Show the standing lists of people who are not to be picked",
		Example: "  crowdpick exclude list",
	}, r.verb(&cobra.Command{
		Use:     "list",
		Short:   "List the standing exclusion lists",
		Example: "  crowdpick exclude list",
		Args:    takes(),
	}, func(ctx context.Context, c call) error {
		lists, err := c.api.ExclusionLists(ctx)
		if err != nil {
			return err
		}
		return printList(c.printer, lists, []string{"NAME", "FROM", "FIELD", "APPLIES"}, func(list model.ExclusionList) []string {
			from, applies := "source "+string(list.Source), "when a rule names it"
			if list.Source == "" {
				from = "file " + list.File
			}
			if list.Always {
				applies = "to every pick"
			}
			return []string{string(list.Name), from, list.Field, applies}
		})
	}))
}
