package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

// ruleAction is what apply does with one file.
type ruleAction string

const (
	actionAdd    ruleAction = "add"
	actionUpdate ruleAction = "update"
	actionNone   ruleAction = "none"
)

// application is one file's part of an apply.
type application struct {
	File     string         `json:"file"`
	Action   ruleAction     `json:"action"`
	RuleID   model.RuleID   `json:"ruleId,omitempty"`
	RuleCode model.RuleCode `json:"ruleCode,omitempty"`
	RuleName string         `json:"ruleName"`
	// Version is the one compared with and, once saved, the new one.
	Version int                `json:"version,omitempty"`
	Diff    []display.DiffLine `json:"diff,omitempty"`
	spec    model.RuleSpec
}

func ruleApply(r *remote) *cobra.Command {
	var dryRun bool
	cmd := r.verb(&cobra.Command{
		Use:   "apply FILE|DIR...",
		Short: "Make the server's rules match rule files",
		Long: `It reads each file, a rule or a list of them, and the .json files in and under a folder, hidden ones apart; -
is standard input. Nothing is saved unless all are sound, and no rule is deleted. A file that says what is
saved makes no new version, and one with no operator keeps the rule's. It needs an operator's token, and an
admin's for a new or changed sql or scala rule. If someone saves a rule meanwhile, it stops there and can be
run again.

Every server numbers its rules from 1, so a code alone matches nothing. A file stands for the first of these:
  1. The rule with its ruleCode and its ruleName.
  2. The only rule with its ruleName.
  3. The rule with its ruleCode, if nothing but the name differs or the rule once had that name,
     and no other file has the rule's present name.
  4. A new rule. So rename a rule in one apply, and change it in the next.
Refused are a file that could stand for two rules, two files for one rule or one new name, and a change whose
file has a version that is no longer the latest.

--json prints dryRun and items, each with file, action (add, update or none), ruleId, ruleCode, ruleName,
version and diff.`,
		Example: "  crowdpick rule apply rules/ --dry-run\n  crowdpick rule apply rules/",
		Args:    takesSeveral(1, "FILE or DIR"),
	}, func(ctx context.Context, c call) error {
		plan, err := c.planApply(ctx)
		if err != nil {
			return fmt.Errorf("%w\nnothing was saved", err)
		}
		if !dryRun {
			plan, err = c.carryOut(ctx, plan)
		}
		result := struct {
			DryRun bool          `json:"dryRun"`
			Items  []application `json:"items"`
		}{dryRun, plan}
		return errors.Join(c.print(result, planText(plan, dryRun)), err)
	})
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "check the files and show the difference, but save nothing")
	return cmd
}

// planApply reads, checks and matches every file.
func (c call) planApply(ctx context.Context) ([]application, error) {
	session, err := c.editor(ctx, "apply rules")
	if err != nil {
		return nil, err
	}
	paths, err := expandFolders(c.args)
	if err != nil {
		return nil, err
	}
	files, problems := readAllRules(paths)
	if err := errors.Join(problems, c.checkAll(ctx, session, files)); err != nil {
		return nil, err
	}
	saved, err := c.allRules(ctx, "")
	if err != nil {
		return nil, err
	}
	m := c.matcher(ctx, saved, files)
	rules, err := m.matchAll(files)
	if err != nil {
		return nil, err
	}
	plan := make([]application, len(files))
	for i, file := range files {
		plan[i] = applicationOf(file, rules[i])
		switch rule, other := rules[i], m.byCode[file.RuleCode]; {
		case plan[i].Action == actionNone:
		case !maySave(session, file):
			problems = errors.Join(problems, fmt.Errorf("%s: only an admin can save an %s rule; use an admin's token", file.place, file.ConditionType))
		case rule != nil && rule == other && file.Version != 0 && file.Version != rule.Version:
			problems = errors.Join(problems, fmt.Errorf("%s: it is an edit of version %d, but the rule is at version %d; export the rule again, or remove the file's version", file.place, file.Version, rule.Version))
		case rule == nil && other != nil:
			note("%s: its ruleCode is that of %s here, which is left alone. To rename a rule, change only its name.", file.place, ruleTitle(*other))
		}
	}
	return plan, problems
}

// editor refuses a token to which rules are shown masked.
func (c call) editor(ctx context.Context, wish string) (model.Session, error) {
	session, err := c.api.Session(ctx)
	if err == nil && !session.Role.Covers(model.RoleOperator) {
		err = fmt.Errorf("a %s sees rules with personal values masked, and so cannot %s; use an operator's token", session.Role, wish)
	}
	return session, err
}

func maySave(session model.Session, file filedRule) bool {
	return !file.ConditionType.IsCode() || session.Role.Covers(model.RoleAdmin)
}

func expandFolders(args []string) (paths []string, err error) {
	for _, arg := range args {
		if info, err := os.Stat(arg); arg == "-" || err != nil || !info.IsDir() {
			paths = append(paths, arg)
			continue
		}
		inside, err := ruleFilesIn(arg)
		if err != nil {
			return nil, err
		}
		if len(inside) == 0 {
			return nil, fmt.Errorf("the folder %s has no .json file; fill it with \"crowdpick rule export --dir\"", arg)
		}
		paths = append(paths, inside...)
	}
	return paths, nil
}

// checkAll turns each file into the rule that the server would save. Code that the caller may not
// check stays as written, so that an unchanged sql rule does not bar an operator from a folder.
func (c call) checkAll(ctx context.Context, session model.Session, files []filedRule) (problems error) {
	for i, file := range files {
		checked, err := c.api.CheckRule(ctx, model.Rule{RuleSpec: file.RuleSpec})
		if model.CodeOf(err) == model.CodeForbidden && !maySave(session, file) {
			continue
		}
		if err == nil {
			checked.RuleName, err = model.CleanName("ruleName", file.RuleName)
		}
		if err != nil {
			problems = errors.Join(problems, fmt.Errorf("%s: %w", file.place, err))
			if model.CodeOf(err) != model.CodeInvalid {
				break
			}
			continue
		}
		if strings.TrimSpace(file.Operator) == "" {
			checked.Operator = ""
		}
		files[i].RuleSpec = checked.RuleSpec
	}
	return problems
}

func applicationOf(file filedRule, rule *model.Rule) application {
	a := application{File: file.place, Action: actionAdd, RuleName: file.RuleName, spec: file.RuleSpec}
	if rule == nil {
		for text := range strings.SplitSeq(display.RuleJSON(a.spec), "\n") {
			a.Diff = append(a.Diff, display.DiffLine{Change: display.Added, Text: text})
		}
		return a
	}
	a.Action, a.spec = actionUpdate, file.specFor(rule)
	a.RuleID, a.RuleCode, a.Version = rule.RuleID, rule.RuleCode, rule.Version
	if a.Diff = display.RuleDiff(rule.RuleSpec, a.spec); len(a.Diff) == 0 {
		a.Action = actionNone
	}
	return a
}

// carryOut saves in order, and gives the part of the plan that is done.
func (c call) carryOut(ctx context.Context, plan []application) ([]application, error) {
	for i, a := range plan {
		rule, err := model.Rule{RuleID: a.RuleID, Version: a.Version, RuleSpec: a.spec}, error(nil)
		switch a.Action {
		case actionNone:
			continue
		case actionAdd:
			rule, err = c.api.AddRule(ctx, model.AddRule{Rule: rule})
		case actionUpdate:
			rule, err = c.api.UpdateRule(ctx, rule)
		}
		if err != nil {
			return plan[:i], fmt.Errorf("%s: %w\nstopped after %d of %d rules; apply again to go on", a.File, err, i, len(plan))
		}
		plan[i].RuleID, plan[i].RuleCode, plan[i].Version = rule.RuleID, rule.RuleCode, rule.Version
	}
	return plan, nil
}

func planText(plan []application, dryRun bool) (t table) {
	counts := map[ruleAction]int{}
	for _, a := range plan {
		counts[a.Action]++
		title := ruleTitle(model.Rule{RuleID: a.RuleID, RuleSpec: a.spec})
		switch {
		case a.Action == actionNone:
		case a.Action == actionAdd && dryRun:
			t = slices.Concat(t, line("%s would add %s", a.File, model.Quote(a.RuleName)), diffText(a.Diff))
		case dryRun:
			t = slices.Concat(t, line("%s would update %s from version %d", a.File, title, a.Version), diffText(a.Diff))
		case a.Action == actionAdd:
			t = append(t, line("Added %s from %s", title, a.File)...)
		default:
			t = append(t, line("Updated %s to version %d from %s", title, a.Version, a.File)...)
		}
	}
	format := "%d added, %d updated, %d unchanged"
	if dryRun {
		format = "%d to add, %d to update, %d unchanged; nothing was saved"
	}
	return append(t, line(format, counts[actionAdd], counts[actionUpdate], counts[actionNone])...)
}
