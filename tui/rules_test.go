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

func TestThePartsOfACutAreNoRuns(t *testing.T) {
	s := newSite(t, "")
	pkg := s.settled(s.rule("vip"), "spring")
	must(s.api.Cut(t.Context(), model.CutRequest{PackageCode: pkg.PackageCode, Cut: model.Cut{By: "parts", Parts: 2}}))
	c := s.console()
	c.press("4")
	c.see("▸ 1 vip")
	c.press("enter")
	c.see("2 spring")
	c.miss("spring-1")
	c.press("L")
	c.see("spring-1")
}
