package cli

import (
	"github.com/spf13/cobra"

	"crowdpick/internal/client"
	"crowdpick/internal/model"
)

func excludeCommand() *cobra.Command {
	r := &remote{}
	return r.group(&cobra.Command{
		Use:     "exclude",
		Short:   "Show the standing lists of people who are not to be picked",
		Example: "  crowdpick exclude list",
	}, listAllVerb(r, &cobra.Command{
		Use:     "list",
		Short:   "List the standing exclusion lists",
		Example: "  crowdpick exclude list",
		Args:    takes(),
	}, (*client.Client).ExclusionLists, []string{"NAME", "FROM", "FIELD", "APPLIES"}, func(list model.ExclusionList) []string {
		from, applies := "source "+string(list.Source), "when a rule names it"
		if list.Source == "" {
			from = "file " + list.File
		}
		if list.Always {
			applies = "to every pick"
		}
		return []string{string(list.Name), from, list.Field, applies}
	}))
}
