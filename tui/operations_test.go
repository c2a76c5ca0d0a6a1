package tui

import (
	"archive/zip"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"crowdpick/internal/model"
)

// withIDs makes a package of the people with those ids.
func (s *site) withIDs(name, ids string) model.Package {
	spec := beijing(name + " rule")
	spec.RuleCondition, spec.DistinctFields = json.RawMessage(`[{"type":"UNION","conditionMap":{"In":{"id":[`+ids+`]}}}]`), nil
	return s.settled(must(s.api.AddRule(s.t.Context(), model.AddRule{Rule: model.Rule{RuleSpec: spec}})), name)
}

func (s *site) named(name string) model.Package {
	found := must(s.api.Packages(s.t.Context(), model.PackageFilter{PackageName: name})).Items
	return must(s.api.Wait(s.t.Context(), found[0].PackageCode, func(model.Package) {}))
}

func (s *site) wantIDs(name, want string) {
	s.t.Helper()
	var ids []string
	for _, row := range must(s.api.Sample(s.t.Context(), s.named(name).PackageCode, true)).Rows {
		ids = append(ids, row[0])
	}
	if slices.Sort(ids); strings.Join(ids, ",") != want {
		s.t.Errorf("%s holds %v, want %s", name, ids, want)
	}
}

// markedPair marks "old" (1, 2, 3) and then "new" (3, 4), which is against the order of the list.
func markedPair(t *testing.T) (*site, *console) {
	s := newSite(t, "")
	s.exec(`UPDATE people SET name = 'Wu' WHERE id = 2`) // No workbook can hold its control character.
	s.withIDs("old", "1,2,3")
	s.withIDs("new", "3,4")
	c := s.console()
	c.press("3")
	c.see("▸ new", "A operations", "space mark")
	c.press("G", "space", "g", "space")
	c.see("2 marked")
	return s, c
}

func TestOverlapThenExcludeInTheOrderMarked(t *testing.T) {
	s, c := markedPair(t)
	c.press("A", "overlap", "enter", "enter")
	c.see("In any 4 people", "In all 1 person", "old 3 2 1", "new 2 1 1")
	c.press("esc", "A", "exclude", "enter")
	c.see(`Exclude from "old"`, "• new: 2 people")
	c.press("rest", "tab", "idd", "enter")
	c.see("✗ Compare idd", "Name rest")
	c.press("backspace", "enter")
	c.see(`Queued "rest"`, "▸ rest ✓ 3 picked · 0 not pushed 2")
	c.miss("2 marked")
	s.wantIDs("rest", "1,2")
	c.press("enter")
	c.see("parent old 3 people", "without new 2 people")
	c.miss("version 0")
	c.press("T")
	c.see("▸ parent old")
	c.press("enter")
	c.see("child rest 2 people")
}

func TestMergeAndDistinct(t *testing.T) {
	s, c := markedPair(t)
	c.press("A", "merge", "enter", "new", "enter")
	c.see("✗ Name new")
	c.press("er", "enter")
	c.see("▸ newer ✓ 3 picked · 0 not pushed 4")
	s.wantIDs("newer", "1,2,3,4")
	c.press("R")
	c.see("no rule picked this package")
	c.press("A", "distinct", "enter")
	c.see("distinct does not apply: mark two or more")
	c.press("G", "space", "k", "space", "A", "distinct", "enter", "enter")
	c.see("Queued 2 packages")
	s.wantIDs("old-distinct", "1,2,3")
	s.wantIDs("new-distinct", "4")
}

func TestCutGoesOnWhereItWasRefused(t *testing.T) {
	s := newSite(t, "")
	narrow := beijing("narrow rule")
	narrow.SelectFields, narrow.DistinctFields = []string{"id"}, nil
	s.settled(must(s.api.AddRule(t.Context(), model.AddRule{Rule: model.Rule{RuleSpec: narrow}})), "narrow")
	s.withIDs("wide", "1")
	c := s.console()
	c.press("3")
	c.see("▸ wide")
	c.press("*", "A", "cut", "enter", "f", "tab", "name", "enter")
	c.see("✗ Field name", "1 package left to cut")
	c.press("tab", "s", "tab", "2", "enter")
	c.see("Queued 3 packages")
	s.wantIDs("wide-张三", "1")
	s.wantIDs("narrow-2", "3")
	if all := must(s.api.Packages(t.Context(), model.PackageFilter{})).Items; len(all) != 5 {
		t.Errorf("there are %d packages, want the 2 and their 3 parts", len(all))
	}
}

func TestNoOperationLeavesOutAPackageThatIsNotReady(t *testing.T) {
	s := newSite(t, "")
	s.withIDs("old", "1,2")
	s.withIDs("new", "2")
	s.pause()
	s.generate(s.rule("vip"), "waiting")
	c := s.console()
	c.press("3")
	c.see("▸ waiting")
	c.press("*", "A", "exclude", "enter")
	c.see(`exclude does not apply: "waiting" has no file`)
}

func TestTagTransferDownloadAndDeleteTheMarked(t *testing.T) {
	s, c := markedPair(t)
	c.resize(130, 30)
	c.press("A", "tag", "enter", "sms, spring", "enter")
	c.see("Changed the tags of 2 packages", "3 sms, spring")
	c.press("*", "A", "tag", "enter", "tab", "sms", "enter")
	c.miss("sms", "2 marked")
	c.press("*", "A", "transfer", "enter", "mei", "enter")
	c.see("Transferred 2 packages")
	old := s.named("old")
	if old.Operator != "mei" || !slices.Equal(old.Tags, []string{"spring"}) {
		t.Errorf("old belongs to %s, with the tags %v", old.Operator, old.Tags)
	}

	dir := t.TempDir()
	c.press("*", "A", "xlsx", "enter", dir, "enter")
	c.see("Wrote 5 people")
	workbook := must(zip.OpenReader(filepath.Join(dir, string(old.PackageCode)+".xlsx")))
	defer workbook.Close()
	check(must(workbook.Open("xl/workbook.xml")).Close())
	if files := must(os.ReadDir(dir)); len(files) != 2 {
		t.Errorf("the folder holds %v, want two workbooks", files)
	}

	c.press("A", "delete", "enter")
	c.see("Delete 2 packages, with 5 people?", "• old: 3 people", "[ Cancel ]")
	c.press("tab", "enter")
	c.see("No packages yet")
}

func TestUploadIsPreviewedCorrectedAndSaved(t *testing.T) {
	s := newSite(t, "")
	path := filepath.Join(t.TempDir(), "fair.csv")
	check(os.WriteFile(path, []byte("mobile,badge\n13800000001,badge-one\n13800000002,badge-two,extra\n13800000003,badge-three\n13800000001,badge-one\n"), 0o600))
	c := s.console()
	c.press("3", "n", path+"x", "enter")
	c.see("✗ File", "cannot read")
	c.press("backspace", "enter")
	c.see("3 rows, key mobile drops 1 duplicate, 1 problem", "▸ mobile phone key", "✗ line 3", "138****0001 badge-one")
	c.press("e")
	c.see("Upload a package", "fair.csv")
	c.press("enter")
	c.see("▸ mobile phone key")
	c.press("j", "enter", "s", "tab", "y", "tab", "pass", "enter")
	c.see("▸ pass secret key")
	c.miss("badge-one", "13800000001", "phone key")
	c.press("s", "enter")
	c.see("✗ Problems", "1 line cannot be read")
	c.press("right", "tab", "leads", "enter")
	c.see(`Saved "fair" with 2 people`, "Origin uploaded", "Tags leads")
	c.miss("queue", "Attempts")
	want := []model.Column{{Name: "mobile", Kind: model.KindPhone}, {Name: "pass", Kind: model.KindSecret}}
	if got := s.named("fair"); got.KeyField != "pass" || !slices.Equal(got.Columns, want) {
		t.Errorf("saved with the key %q and the columns %v", got.KeyField, got.Columns)
	}
}

func TestBuilderEditsAndKeepsTagsCutAndTagDedup(t *testing.T) {
	s := newSite(t, "")
	must(s.api.Tag(t.Context(), model.TagRequest{PackageCodes: []model.PackageCode{s.withIDs("sent", "1").PackageCode}, Tags: []string{"sms"}}))
	spec := beijing("vip")
	spec.Tags, spec.Cut = []string{"a, b"}, &model.Cut{By: model.CutByPercent, Percents: []float64{89.5, 10.5}, Salt: "x", Field: "mobile"}
	rule := must(s.api.AddRule(t.Context(), model.AddRule{Rule: model.Rule{RuleSpec: spec}}))
	c := s.console()
	c.editFirst("vip", "Select")
	c.press("G", "kkk")
	for _, row := range []string{"Cut", "Tags"} { // Accepting a form as it is changes nothing.
		c.see("▸ " + row)
		c.press("enter", "enter")
		c.miss("enter accept")
		c.press("k")
	}
	c.press("enter", "sms", "tab", "soon", "enter")
	c.see("✗ Days soon")
	c.press("backspace", "backspace", "backspace", "backspace", "7", "enter")
	c.see("tagged sms of the last 7 days")
	c.press("s")
	c.see("as version 2")
	spec.TagExcludeCondition = &model.TagExclusion{Tags: []string{"sms"}, WithinDays: 7, Fields: spec.DistinctFields}
	finishing := func(spec model.RuleSpec) string {
		return string(must(json.Marshal(model.RuleSpec{Tags: spec.Tags, Cut: spec.Cut, TagExcludeCondition: spec.TagExcludeCondition})))
	}
	if got := finishing(must(s.api.Rule(t.Context(), rule.RuleID, 0)).RuleSpec); got != finishing(spec) {
		t.Errorf("saved %s, want %s", got, finishing(spec))
	}
	c.press("enter")
	c.see("Tag dedup drops those in packages tagged sms", "Tags a, b", "Cut 89.5% / 10.5% by mobile")
	c.press("m", "run", "enter")
	c.see("6 deduplicated", "child run-1")
	s.wantIDs("run", "2")
}

func TestCutSaysThatAPartIsEmpty(t *testing.T) {
	s := newSite(t, "")
	s.withIDs("one", "1")
	c := s.console()
	c.press("3")
	c.see("▸ one")
	c.press("A", "cut", "enter", "p", "tab", "2", "enter")
	c.see(`"one-2" will be empty`)
}
