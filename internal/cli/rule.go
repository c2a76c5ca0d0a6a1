package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"crowdpick/internal/client"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

func ruleCommand() *cobra.Command {
	r := &remote{}
	return r.group(&cobra.Command{
		Use:     "rule",
		Short:   "Save, read and run rules",
		Example: "  crowdpick rule add vip.json\n  crowdpick rule generate vip --name \"vip week 12\" --wait",
	},
		ruleAdd(r), ruleUpdate(r), ruleList(r), ruleDetail(r), ruleVersions(r), ruleDiff(r), ruleDelete(r),
		rulePreview(r), ruleExport(r), ruleApply(r), generateCommand(r, "rule"),
	)
}

func ruleAdd(r *remote) *cobra.Command {
	var packageName string
	cmd := r.verb(&cobra.Command{
		Use:     "add FILE",
		Short:   "Save a new rule from a JSON file, or from standard input with -",
		Long:    "An unknown or repeated key is refused.",
		Example: "  crowdpick rule add vip.json\n  crowdpick rule add - --package-name \"vip week 12\" < vip.json",
		Args:    takes("FILE"),
	}, func(ctx context.Context, c call) error {
		request, err := readRuleFile[model.AddRule](c.args[0])
		if err != nil {
			return err
		}
		request.PackageName = cmp.Or(packageName, request.PackageName)
		rule, err := c.api.AddRule(ctx, request)
		if err != nil {
			return err
		}
		text := line("Added %s", ruleTitle(rule))
		if rule.PackageCode != "" {
			text = append(text, line("Queued package %s", rule.PackageCode)...)
		}
		return c.print(rule, text)
	})
	cmd.Flags().StringVar(&packageName, "package-name", "", "also generate a package of this `NAME`")
	return cmd
}

func ruleUpdate(r *remote) *cobra.Command {
	return r.verb(&cobra.Command{
		Use:   "update [RULE] FILE",
		Short: "Save a new version of a rule",
		Long: `FILE is JSON; - is standard input. RULE may be left out if the file has a ruleId. If the file has a version,
it must still be the latest.`,
		Example: "  crowdpick rule update vip vip.json\n  crowdpick rule detail vip --json > edit.json && vi edit.json && crowdpick rule update edit.json",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) < 2 {
				return takes("FILE")(cmd, args)
			}
			return takes("RULE", "FILE")(cmd, args)
		},
	}, func(ctx context.Context, c call) error {
		rule, err := readRuleFile[model.Rule](c.args[len(c.args)-1])
		if err != nil {
			return err
		}
		if len(c.args) == 2 {
			named, err := c.findRule(ctx, c.args[0])
			if err != nil {
				return err
			}
			if rule.RuleID = cmp.Or(rule.RuleID, named.RuleID); rule.RuleID != named.RuleID {
				return fmt.Errorf("the file has ruleId %d, but you named rule %d; remove its ruleId and version, or name that rule", rule.RuleID, named.RuleID)
			}
		}
		if rule.RuleID == 0 {
			return misusef("the file has no ruleId; name the rule before the file")
		}
		if rule, err = c.api.UpdateRule(ctx, rule); err != nil {
			return err
		}
		return c.print(rule, line("Updated %s to version %d", ruleTitle(rule), rule.Version))
	})
}

func ruleList(r *remote) *cobra.Command {
	var filter model.RuleFilter
	cmd := listVerb(r, &cobra.Command{
		Use:     "list",
		Short:   "List rules, newest first",
		Example: "  crowdpick rule list --source user_info --search vip",
		Args:    takes(),
	}, (*client.Client).Rules, &filter, []string{"ID", "CODE", "NAME", "SOURCE", "VERSION", "OPERATOR", "UPDATED"}, func(rule model.Rule) []string {
		return []string{
			fmt.Sprint(rule.RuleID), string(rule.RuleCode), rule.RuleName, string(rule.QuotaCode),
			strconv.Itoa(rule.Version), rule.Operator, when(rule.UpdatedAt),
		}
	})
	flags := cmd.Flags()
	flags.StringVar(&filter.Search, "search", "", "only rules with this `TEXT` in their name, code, source or operator")
	flags.StringVar((*string)(&filter.QuotaCode), "source", "", "only rules of this `SOURCE`")
	flags.StringVar(&filter.Operator, "operator", "", "only rules of this `OPERATOR`")
	sortFlag(flags, &filter.Sort, model.RuleSorts)
	pageFlags(flags, &filter.Page)
	return cmd
}

func ruleDetail(r *remote) *cobra.Command {
	var version int
	cmd := r.ruleVerb(&cobra.Command{
		Use:     "detail RULE",
		Short:   "Show a rule",
		Long:    "With --json, it is in the form that add and update take.",
		Example: "  crowdpick rule detail vip\n  crowdpick rule detail 3 --version 1 --json",
		Args:    takes("RULE"),
	}, func(ctx context.Context, c call, rule model.Rule) (err error) {
		if version != 0 {
			if rule, err = c.api.Rule(ctx, rule.RuleID, version); err != nil {
				return err
			}
		}
		return c.print(rule, ruleFacts(rule))
	})
	cmd.Flags().IntVar(&version, "version", 0, "show version `N` and not the latest")
	return cmd
}

func ruleVersions(r *remote) *cobra.Command {
	var page model.Page
	cmd := r.ruleVerb(&cobra.Command{
		Use:     "versions RULE",
		Short:   "List a rule's versions, newest first",
		Example: "  crowdpick rule versions vip",
		Args:    takes("RULE"),
	}, func(ctx context.Context, c call, rule model.Rule) error {
		list, err := c.api.RuleVersions(ctx, rule.RuleID, page)
		if err != nil {
			return err
		}
		return printList(c.printer, list, []string{"VERSION", "SAVED", "BY", "NAME", "SELECTS"}, func(rule model.Rule) []string {
			return []string{strconv.Itoa(rule.Version), when(rule.UpdatedAt), rule.UpdatedBy, rule.RuleName, strings.ReplaceAll(rule.Words, "\n", " ")}
		})
	})
	pageFlags(cmd.Flags(), &page)
	return cmd
}

func ruleDelete(r *remote) *cobra.Command {
	return r.ruleVerb(&cobra.Command{
		Use:     "delete RULE",
		Short:   "Delete a rule that no package or schedule uses",
		Example: "  crowdpick rule delete vip",
		Args:    takes("RULE"),
	}, func(ctx context.Context, c call, rule model.Rule) error {
		rule, err := c.api.DeleteRule(ctx, rule.RuleID)
		if err != nil {
			return err
		}
		return c.print(rule, line("Deleted %s", ruleTitle(rule)))
	})
}

func ruleTitle(rule model.Rule) string {
	return fmt.Sprintf("rule %d %s", rule.RuleID, model.Quote(rule.RuleName))
}

// ruleFacts gives the conditions in the server's words, where personal values are masked.
func ruleFacts(rule model.Rule) (t table) {
	t.fact("Name", rule.RuleName)
	t.fact("Id", fmt.Sprint(rule.RuleID))
	t.fact("Code", string(rule.RuleCode))
	t.fact("Version", versionTitle(rule))
	t.fact("Source", string(rule.QuotaCode))
	t.fact("Type", string(rule.ConditionType))
	t.paragraph("Selects", rule.Words)
	t.fact("Excludes", strings.Join(exclusionsOf(rule), ", "))
	t.fact("Fields", strings.Join(rule.SelectFields, ", "))
	t.fact("Distinct", strings.Join(rule.DistinctFields, ", "))
	t.fact("Sorted", strings.Join(rule.SortFields, ", "))
	if rule.Limit != nil {
		t.fact("Limit", display.Count(*rule.Limit))
	}
	if rule.TagExcludeCondition != nil {
		t.fact("Drops", display.TagExclusion(*rule.TagExcludeCondition))
	}
	t.fact("Tags", strings.Join(rule.Tags, ", "))
	if rule.Cut != nil {
		t.fact("Cut", display.Cut(*rule.Cut))
	}
	t.fact("Runs", string(rule.PushType))
	t.fact("Header", yesNo(rule.WritesHeader()))
	t.fact("Operator", rule.Operator)
	t.fact("In use", yesNo(rule.IsUse))
	return t
}

func exclusionsOf(rule model.Rule) (names []string) {
	for _, name := range rule.Exclude {
		names = append(names, string(name))
	}
	var elements []model.Element
	if json.Unmarshal(rule.ExcludeCondition, &elements) == nil && len(elements) > 0 {
		names = append(names, "its excludeCondition")
	}
	return names
}

func yesNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}
