package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"crowdpick/internal/model"
)

// generateCommand is a verb of both rule and package, which parent names.
func generateCommand(r *remote, parent string) *cobra.Command {
	var ruleName string
	var wait bool
	priority := priorityValue(model.DefaultPriority)
	request := model.Generate{Priority: (*model.Priority)(&priority)}
	cmd := r.verb(&cobra.Command{
		Use:     "generate RULE --name NAME",
		Short:   "Queue a pick, which makes a package from a rule",
		Example: fmt.Sprintf("  crowdpick %[1]s generate vip --name \"vip week 12\" --wait\n  crowdpick %[1]s generate --rule 3 --name urgent --priority 9 --json", parent),
		Args: func(cmd *cobra.Command, args []string) error {
			if ruleName != "" {
				args = append([]string{ruleName}, args...)
			}
			if err := takes("RULE")(cmd, args); err != nil {
				return err
			}
			ruleName = args[0]
			return needsName(&request.PackageName)(cmd, args)
		},
	}, func(ctx context.Context, c call) error {
		rule, err := c.findRule(ctx, ruleName)
		if err != nil {
			return err
		}
		request.RuleID = rule.RuleID
		pkg, err := c.api.Generate(ctx, request)
		if err != nil {
			return err
		}
		return c.queued(ctx, pkg, wait)
	})
	flags := cmd.Flags()
	flags.StringVar(&ruleName, "rule", "", "the `RULE`, in place of the argument")
	nameFlag(flags, &request.PackageName)
	flags.Var(&priority, "priority", "0 (last) to 9 (first)")
	operatorFlag(flags, &request.Operator)
	waitFlag(flags, &wait)
	return cmd
}
