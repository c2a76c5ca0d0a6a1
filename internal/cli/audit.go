package cli

import (
	"context"

	"github.com/spf13/cobra"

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
	var page model.Page
	cmd := r.verb(&cobra.Command{
		Use:     "list",
		Short:   "List the audit log, newest first",
		Example: "  crowdpick audit list --limit 20",
		Args:    takes(),
	}, func(ctx context.Context, c call) error {
		list, err := c.api.Audit(ctx, page)
		if err != nil {
			return err
		}
		return printList(c.printer, list, []string{"AT", "BY", "ACTION", "TARGET", "NAME", "REMARK"}, func(entry model.AuditEntry) []string {
			return []string{when(entry.At), entry.By, string(entry.Action), entry.Target, entry.Name, entry.Remark}
		})
	})
	pageFlags(cmd.Flags(), &page)
	return cmd
}
