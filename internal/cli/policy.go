package cli

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"crowdpick/internal/client"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

func policyCommand() *cobra.Command {
	r := &remote{}
	return r.group(&cobra.Command{
		Use:     "policy",
		Short:   "Decide who may be contacted, and keep who has unsubscribed",
		Example: "  crowdpick policy save gentle.json\n  crowdpick policy unsubscribe ann@example.com --type promo",
	},
		policySave(r), policyList(r), policyShow(r), policyDelete(r), policyDryRun(r),
		policyUnsubscribe(r), policyResubscribe(r), policyUnsubscribes(r), policyLookup(r), policyUploadList(r), policySources(r), policyDeleteList(r),
	)
}

func messagingFlags(flags *pflag.FlagSet, messaging *model.Messaging, policyUsage string) {
	textFlag(flags, &messaging.Policy, "policy", policyUsage)
	textFlag(flags, &messaging.Type, "type", "the `TYPE` of the message, such as promo")
	textFlag(flags, &messaging.TypeColumn, "type-column", "the `COLUMN` that gives each row's type, in place of --type")
	flags.BoolVar(&messaging.NoWait, "no-wait", false, "skip those who would have to wait for a send window or their best hour")
}

func listPolicies(ctx context.Context, api *client.Client, _ string) []candidate {
	return candidates(api.Policies(ctx))(func(policy model.Policy) candidate { return candidate{policy.Remark, []string{string(policy.Name)}} })
}

func readPolicyFile(path string) (model.Policy, error) {
	return readJSON[model.Policy](path, "a policy; shorten its templates")
}

func policySave(r *remote) *cobra.Command {
	return r.verb(&cobra.Command{
		Use:     "save FILE",
		Short:   "Add a policy from a JSON file, or replace that of its name",
		Long:    "A file with a version is refused if somebody has saved a later one.",
		Example: "  crowdpick policy show gentle --json > gentle.json\n  crowdpick policy save gentle.json",
		Args:    takes("FILE"),
	}, func(ctx context.Context, c call) error {
		policy, err := readPolicyFile(c.args[0])
		if err != nil {
			return err
		}
		if policy, err = c.api.SavePolicy(ctx, policy); err != nil {
			return err
		}
		return c.print(policy, line("Saved policy %s, version %d", policy.Name, policy.Version))
	})
}

func policyList(r *remote) *cobra.Command {
	return listAllVerb(r, &cobra.Command{Use: "list", Short: "List the policies", Example: "  crowdpick policy list", Args: takes()}, (*client.Client).Policies, []string{"NAME", "IDENTITY", "CHANNELS", "VERSION", "SAVED", "REMARK"}, func(policy model.Policy) []string {
		return []string{string(policy.Name), policy.Identity, joined(policy.Channels), strconv.Itoa(policy.Version), when(policy.UpdatedAt), policy.Remark}
	})
}

func policyShow(r *remote) *cobra.Command {
	return r.verb(&cobra.Command{
		Use:     "show POLICY",
		Aliases: []string{"detail"},
		Short:   "Show a policy's rules, and each provider's pace",
		Example: "  crowdpick policy show gentle",
		Args:    takes("POLICY"),
	}, func(ctx context.Context, c call) error {
		policy, err := c.api.Policy(ctx, model.PolicyName(c.args[0]))
		if err != nil {
			return err
		}
		var facts table
		facts.fact("Name", string(policy.Name))
		facts.fact("Version", fmt.Sprintf("%d, saved %s by %s", policy.Version, when(policy.UpdatedAt), policy.UpdatedBy))
		facts.fact("Channels", joined(policy.Channels))
		for _, rule := range display.PolicyRules(policy.PolicySpec) {
			facts.fact(rule.Label, rule.Text)
		}
		return c.print(policy, facts, tableOf(policy.Pace, []string{"PROVIDER", "SENT", "LIMIT", "WAITING", "OPENS"}, func(pace model.ProviderPace) []string {
			sent := fmt.Sprintf("%s in %s", display.Count(int64(pace.Sent)), pace.Per)
			return []string{display.Provider(pace.Provider), sent, display.Speed(pace.Max, pace.Per), display.Count(pace.Waiting), whenIfSet(pace.OpensAt)}
		}))
	})
}

func policyDelete(r *remote) *cobra.Command {
	return nameVerb(r, &cobra.Command{
		Use:     "delete POLICY",
		Short:   "Delete a policy that nothing uses",
		Example: "  crowdpick policy delete gentle",
		Args:    takes("POLICY"),
	}, (*client.Client).DeletePolicy, func(policy model.Policy) table {
		return line("Deleted policy %s", policy.Name)
	})
}

func policyDryRun(r *remote) *cobra.Command {
	var request model.DryRunRequest
	var draftPath string
	cmd := r.packageVerb(&cobra.Command{
		Use:   "dry-run PACKAGE",
		Short: "Show whom a policy would stop, and whom a draft would gain or lose",
		Long:  "A draft is set against the saved policy of its name. Nothing is sent or recorded.",
		Example: `  crowdpick policy dry-run "vip week 12" --policy gentle --type promo
  crowdpick policy dry-run "vip week 12" --draft gentle.json --type promo`,
		Args: takes("PACKAGE"),
	}, func(ctx context.Context, c call, pkg model.Package) error {
		if request.PackageCode = pkg.PackageCode; draftPath != "" {
			draft, err := readPolicyFile(draftPath)
			if err != nil {
				return err
			}
			request.Draft = &draft.PolicySpec
		}
		run, err := c.api.DryRun(ctx, request)
		if err != nil {
			return err
		}
		var facts table
		facts.fact("Would wait", display.Count(run.Waiting))
		if run.Present != nil {
			facts.fact("Gained", display.Count(run.Gained.People))
			facts.fact("Lost", display.Count(run.Lost.People))
		}
		examples := func(title string, difference model.Difference) table {
			return tableOf(difference.Examples, []string{title, "ROW"}, func(person model.StoppedPerson) []string {
				return []string{person.Reason, display.HeldRow(run.Columns, person.Row)}
			})
		}
		return c.print(run, funnelTable(&run.Funnel, run.Present), facts, reasonTable(run.Reasons),
			examples("GAINED, NOW STOPPED BY", run.Gained), examples("LOST TO", run.Lost))
	})
	flags := cmd.Flags()
	messagingFlags(flags, &request.Messaging, "the saved `POLICY` to try, or to set the draft against")
	textFlag(flags, &draftPath, "draft", "try the policy in this `FILE`, without saving it")
	textFlag(flags, &request.Channel, "channel", "also apply the policy of this `CHANNEL`")
	revealFlag(flags, &request.Reveal)
	return cmd
}

// funnelTable lists the stages that stop anybody, beside what they stop at present if that is given.
func funnelTable(funnel, present *model.PolicyFunnel) table {
	if funnel == nil {
		return nil
	}
	before, columns := funnel, 3
	if present != nil {
		before, columns = present, 4
	}
	t := table{{"STAGE", "STOPPED", "LEFT", "AT PRESENT"}, {"people", "", display.Count(funnel.People), ""}}
	for _, stage := range funnel.Stages {
		if was := before.Stopped(stage.Stage); stage.Stopped+was > 0 {
			t = append(t, []string{string(stage.Stage), display.Count(stage.Stopped), display.Count(stage.Left), display.Count(was) + " stopped"})
		}
	}
	t = append(t, []string{"passed", "", display.Count(funnel.Passed), display.Count(before.Passed)})
	for i := range t {
		t[i] = t[i][:columns]
	}
	return t
}
