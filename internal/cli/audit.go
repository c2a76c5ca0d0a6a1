package cli

import (
	"github.com/spf13/cobra"

	"crowdpick/internal/client"
	"crowdpick/internal/model"
)

func auditCommand() *cobra.Command {
	r := &remote{}
	return r.group(&cobra.Command{
		Use:     "audit",
		Short:   "Read who changed, downloaded or revealed what",
		Example: "  crowdpick audit list",
	}, auditList(r))
}

func auditList(r *remote) *cobra.Command {
	var filter model.AuditFilter
	cmd := listVerb(r, &cobra.Command{
		Use:     "list",
		Short:   "List the audit log, newest first",
		Example: "  crowdpick audit list --limit 20\n  crowdpick audit list --by ops --action downloaded",
		Args:    takes(),
	}, (*client.Client).Audit, &filter, []string{"AT", "BY", "ACTION", "TARGET", "NAME", "REMARK"}, func(entry model.AuditEntry) []string {
		return []string{when(entry.At), entry.By, string(entry.Action), entry.Target, entry.Name, entry.Remark}
	})
	flags := cmd.Flags()
	flags.StringVar(&filter.Search, "search", "", "only entries with this `TEXT` in any column but the time")
	flags.StringVar(&filter.By, "by", "", "only what the token of this `NAME` did")
	flags.StringVar(&filter.Action, "action", "", "only this `ACTION`, whole or by half: package.deleted, package or deleted")
	pageFlags(flags, &filter.Page)
	return cmd
}
