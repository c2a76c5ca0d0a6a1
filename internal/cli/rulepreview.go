package cli

import (
	"context"

	"github.com/spf13/cobra"

	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

func rulePreview(r *remote) *cobra.Command {
	var request model.PreviewRequest
	var file string
	var withSQL bool
	cmd := r.verb(&cobra.Command{
		Use:   "preview RULE|--file FILE",
		Short: "Show whom a rule selects now, step by step, and write nothing",
		Long: `It shows the count, the rule in words, what each step leaves, and masked rows. A rule on the cluster is not
counted.`,
		Example: "  crowdpick rule preview vip\n  crowdpick rule preview --file draft.json --sql",
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case file == "":
				return takes("RULE")(cmd, args)
			case len(args) > 0 || request.Version != 0:
				return misusef("--file stands for a saved rule; leave out RULE and --version")
			}
			return nil
		},
	}, func(ctx context.Context, c call) error {
		if file != "" {
			draft, err := readRuleFile[model.AddRule](file)
			if err != nil {
				return err
			}
			request.Rule = &model.Rule{RuleSpec: draft.RuleSpec}
		} else {
			rule, err := c.findRule(ctx, c.args[0])
			if err != nil {
				return err
			}
			request.RuleID = rule.RuleID
		}
		preview, err := c.api.Preview(ctx, request)
		if err != nil {
			return err
		}
		return c.print(preview, previewText(preview, withSQL)...)
	})
	flags := cmd.Flags()
	flags.StringVar(&file, "file", "", "preview the draft in this `FILE`; - is standard input")
	flags.IntVar(&request.Version, "version", 0, "preview version `N` and not the latest")
	flags.BoolVar(&withSQL, "sql", false, "also show the SQL")
	return cmd
}

func previewText(preview model.Preview, withSQL bool) []table {
	var facts, sample table
	if preview.Uncounted != "" {
		facts.fact("People", "not counted: "+preview.Uncounted)
	} else {
		facts.fact("People", display.Count(preview.Count))
		facts.fact("Counts", display.Funnel(preview.Counts))
	}
	facts.paragraph("Selects", preview.Words)
	if withSQL {
		facts.paragraph("SQL", preview.SQL)
	}
	steps := tableOf(preview.Steps, []string{"LEFT", "AFTER"}, func(step model.Step) []string {
		return []string{display.Count(step.Count), step.Label}
	})
	if len(preview.Sample.Rows) > 0 {
		sample = sampleTable(preview.Sample)
	}
	return []table{facts, steps, sample}
}
