package tui

import (
	"os"
	"path/filepath"
	"testing"

	"crowdpick/internal/model"
)

// useEditor makes $VISUAL a sed script, which the returned function rewrites. Drafts go to the returned folder.
func useEditor(t *testing.T) (types func(script string), drafts string) {
	dir, drafts := t.TempDir(), t.TempDir()
	script := filepath.Join(dir, "edit.sed")
	t.Setenv("TMPDIR", drafts)
	t.Setenv("VISUAL", "sed -i -f "+script)
	return func(text string) { check(os.WriteFile(script, []byte(text), 0o600)) }, drafts
}

func TestNewRuleSurvivesRefusals(t *testing.T) {
	s := newSite(t, "")
	types, _ := useEditor(t)
	c := s.console()
	c.press("4")
	c.see("No rules yet. Press n")
	types("")
	c.press("n")
	c.see("unchanged")

	types(`s/"ruleName": ""/"ruleName": "Shanghai"/; s/COLUMN/citty/; s/VALUE/上海/; s/hasHead/hasHed/`)
	c.press("n")
	c.see("The rule was not saved", `"hasHed"`, "[ Edit again ]")
	types("s/hasHed/hasHead/")
	c.press("enter")
	c.see(`"citty"`)
	c.press("esc")
	c.see("Not saved. n takes up the text again")
	types("s/citty/city/")
	c.press("n")
	c.see(`Saved "Shanghai" as version 1`, "▸ 1 Shanghai", "上海")
	if got := s.settled(model.Rule{RuleID: 1}, "check").PeopleNumber; got != 1 {
		t.Errorf("the rule selects %d people, want 1", got)
	}
}

func TestEditOfAStaleVersionIsRefusedAndNotLost(t *testing.T) {
	s := newSite(t, "")
	rule := s.rule("vip")
	types, drafts := useEditor(t)
	c := s.console()
	c.press("4")
	c.see("▸ 1 vip")
	types(`s/"vip"/"mine",/`)
	c.press("e")
	c.see("not valid JSON at line 2")
	if files := must(os.ReadDir(drafts)); len(files) != 1 {
		t.Errorf("the folder of drafts holds %v, want one file", files)
	}

	rule.RuleName = "theirs"
	must(s.api.UpdateRule(t.Context(), rule))
	types("s/,,/,/")
	c.press("enter")
	c.see("Version 2 was saved by ops while you edited version 1")
	if got := must(s.api.Rule(t.Context(), rule.RuleID, 0)).RuleName; got != "theirs" {
		t.Fatalf("the rule was overwritten unasked, as %q", got)
	}
	c.press("tab", "tab", "enter")
	c.see(`Saved "mine" as version 3`)
}

func TestEditorThatFailsSavesNothing(t *testing.T) {
	s := newSite(t, "")
	useEditor(t)
	t.Setenv("VISUAL", "false")
	c := s.console()
	c.press("4", "n")
	c.see(`the editor "false" failed`)
	c.press("tab", "tab", "enter")
	c.see("Discarded the draft", "No rules yet")
}

func TestOnlyAnUnusedRuleIsDeleted(t *testing.T) {
	s := newSite(t, "")
	s.rule("unused")
	s.settled(s.rule("used"), "its run")
	c := s.console()
	c.press("4")
	c.see("▸ 2 used")
	c.press("d")
	c.see("packages refer to this rule")
	c.press("L")
	c.see(`Packages of "used" 1`, "▸ its run")
	c.press("esc", "j", "d", "tab", "enter")
	c.see(`Deleted the rule "unused"`, "Rules 1")
}
