package cli

import (
	"context"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

func ruleDiff(r *remote) *cobra.Command {
	var asked []int
	return r.ruleVerb(&cobra.Command{
		Use:   "diff RULE [V1 [V2]]",
		Short: "Show what changed between two versions of a rule",
		Long: `V2 is the latest by default, and V1 the one before it. Emails and runs of nine or more digits are masked.
--json prints diff, a list of change (same, removed or added) and text, masked only for a viewer.`,
		Example: "  crowdpick rule diff vip\n  crowdpick rule diff vip 1 3",
		Args: func(cmd *cobra.Command, args []string) error {
			names := []string{"RULE", "V1", "V2"}
			if err := takes(names[:min(max(len(args), 1), len(names))]...)(cmd, args); err != nil {
				return err
			}
			for _, arg := range args[1:] {
				version, err := strconv.Atoi(arg)
				if err != nil || version < 1 {
					return misusef("%s is not a version; give a number from \"crowdpick rule versions\"", model.Quote(arg))
				}
				asked = append(asked, version)
			}
			return nil
		},
	}, func(ctx context.Context, c call, latest model.Rule) error {
		versions := []int{max(latest.Version-1, 1), latest.Version}
		copy(versions, asked)
		before, err := c.api.Rule(ctx, latest.RuleID, versions[0])
		if err != nil {
			return err
		}
		after, err := c.api.Rule(ctx, latest.RuleID, versions[1])
		if err != nil {
			return err
		}
		lines := display.RuleDiff(before.RuleSpec, after.RuleSpec)
		text := slices.Concat(line("- version %s", versionTitle(before)), line("+ version %s", versionTitle(after)))
		switch {
		case latest.Version == 1:
			text = line("There is only version 1.")
		case len(lines) == 0:
			text = line("Versions %d and %d are the same.", before.Version, after.Version)
		}
		return c.print(struct {
			RuleID model.RuleID       `json:"ruleId"`
			From   int                `json:"from"`
			To     int                `json:"to"`
			Diff   []display.DiffLine `json:"diff,omitempty"`
		}{latest.RuleID, before.Version, after.Version, lines}, text, diffText(lines))
	})
}

func versionTitle(rule model.Rule) string {
	return strconv.Itoa(rule.Version) + ", saved " + when(rule.UpdatedAt) + " by " + rule.UpdatedBy
}

// diffText masks what looks personal, since a difference often ends up in a CI log.
func diffText(lines []display.DiffLine) (t table) {
	for _, changed := range lines {
		t = append(t, []string{model.MaskText(changed.String())})
	}
	return t
}
