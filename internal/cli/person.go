package cli

import (
	"context"
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

func personCommand() *cobra.Command {
	r := &remote{}
	return r.group(&cobra.Command{
		Use:     "person",
		Short:   "Find out what has happened to one person",
		Example: "  crowdpick person explain 10000000003",
	}, personExplain(r))
}

func personExplain(r *remote) *cobra.Command {
	var request model.ExplainRequest
	var packageName string
	cmd := r.verb(&cobra.Command{
		Use:   "explain VALUE",
		Short: "List the packages that hold a key, phone or email, or say why one lacks it",
		Long: `It also says what each push did for that person, and is audited. With --package it names the step that left
them out, and exits 0 either way. With --json, the pages are joined into one answer.`,
		Example: "  crowdpick person explain 10000000003\n  crowdpick person explain 1041 --package \"vip week 12\"",
		Args:    takes("VALUE"),
	}, func(ctx context.Context, c call) error {
		if request.Value = c.args[0]; packageName != "" {
			return c.explainIn(ctx, request, packageName)
		}
		answer, err := c.explainEverywhere(ctx, request)
		if err != nil {
			return err
		}
		return c.print(answer, explanationText(answer, display.Found(answer))...)
	})
	textFlag(cmd.Flags(), &packageName, "package", "say why this `PACKAGE` holds or lacks them")
	revealFlag(cmd.Flags(), &request.Reveal)
	return cmd
}

func (c call) explainIn(ctx context.Context, request model.ExplainRequest, name string) error {
	pkg, missing := c.findPackage(ctx, name)
	if missing != nil {
		// A deleted package is still known by its code, if it was pushed.
		pushes, err := c.api.Pushes(ctx, model.PushFilter{PackageCode: model.PackageCode(name), Page: model.Page{Limit: 1}})
		if err != nil || len(pushes.Items) == 0 {
			return missing
		}
		pkg.PackageCode, pkg.PackageName = pushes.Items[0].PackageCode, pushes.Items[0].PackageName
	}
	request.PackageCode = pkg.PackageCode
	answer, err := c.api.Explain(ctx, request)
	if err != nil {
		return err
	}
	return c.print(answer, explanationText(answer, display.Verdict(answer, pkg.PackageName))...)
}

func (c call) explainEverywhere(ctx context.Context, request model.ExplainRequest) (model.Explanation, error) {
	answer, err := c.api.Explain(ctx, request)
	for err == nil && answer.Next != "" {
		if isTerminal(os.Stderr) {
			note("%s", display.Found(answer))
		}
		var page model.Explanation
		request.Cursor = answer.Next
		page, err = c.api.Explain(ctx, request)
		answer.Extend(page)
	}
	return answer, err
}

func explanationText(answer model.Explanation, verdict string) []table {
	var who, held, pushes table
	accounts := []string{"no source has this value today"}
	for i, account := range answer.Accounts {
		accounts = append(accounts[:i], display.Account(account))
	}
	who.facts("Who", accounts)
	who.facts("Unsubscribed", display.Unsubscribed(answer.Unsubscribes))
	who.facts("Note", answer.Notes)
	for _, holding := range answer.Packages {
		name := holding.PackageName
		if holding.Deleted {
			name = fmt.Sprintf("%s (deleted)", name)
		}
		for _, row := range holding.Sample.Rows {
			held = append(held, []string{name, string(holding.PackageCode), when(holding.CreatedAt), display.HeldRow(holding.Sample.Columns, row)})
		}
		for _, push := range holding.Pushes {
			pushes = append(pushes, []string{strconv.FormatInt(int64(push.PushID), 10), name, string(push.Channel), string(push.DeliveryID), whenIfSet(push.At), display.Outcome(push.Delivery)})
		}
	}
	tables := []table{line("%s", verdict), who}
	for _, absence := range answer.Absences {
		tables = append(tables, absenceText(absence))
	}
	asIs := func(row []string) []string { return row }
	return append(tables,
		tableOf(held, []string{"PACKAGE", "CODE", "CREATED", "ROW"}, asIs),
		tableOf(pushes, []string{"PUSH", "PACKAGE", "CHANNEL", "DELIVERY", "AT", "OUTCOME"}, asIs),
		tableOf(answer.Routed, deliveryHeader, deliveryCells))
}

func absenceText(absence model.Absence) (facts table) {
	facts.fact("Package", absence.PackageName)
	facts.fact("Step", string(absence.Step))
	facts.paragraph("Why", absence.Remark)
	facts.facts("Trial", display.Trial(absence.Steps))
	facts.fact("Values", display.Values(absence.Values))
	if absence.Today {
		facts.fact("Caution", display.TodayOnly)
	}
	return facts
}
