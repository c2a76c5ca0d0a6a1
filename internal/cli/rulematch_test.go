package cli

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"crowdpick/internal/model"
)

// rulesOf reads rules written as "CODE NAME CONTENT", a comma apart.
func rulesOf(text string) (rules []model.Rule) {
	for i, one := range strings.Split(text, ",") {
		words := strings.Fields(one)
		spec := model.RuleSpec{RuleName: words[1], RuleCondition: json.RawMessage(`"` + words[2] + `"`)}
		rules = append(rules, model.Rule{RuleID: model.RuleID(i + 1), RuleCode: model.RuleCode(words[0]), RuleSpec: spec})
	}
	return rules
}

func TestAFileIsMatchedOnlyToARuleThatIsPlainlyItsOwn(t *testing.T) {
	for name, c := range map[string]struct{ saved, files, want string }{
		"an edit":                        {"R1 a x, R2 b y", "R2 b z", "R2"},
		"no code":                        {"R1 a x, R2 b y", "- b z", "R2"},
		"another server's codes":         {"R1 a x, R2 b y", "R1 b z, R2 a x", "R2 R1"},
		"an unrelated rule's code":       {"R1 a x", "R1 b y", "new"},
		"a rename":                       {"R1 a x", "R1 b x", "R1"},
		"a name that the rule once had":  {"R1 a x", "R1 former y", "R1"},
		"that name without the code":     {"R1 a x", "R2 former y", "new"},
		"a copy beside its original":     {"R1 a x", "R1 copy x, R1 a x", "new R1"},
		"that copy, applied again":       {"R1 a x, R2 copy x", "R1 copy x, R1 a x", "R2 R1"},
		"namesakes, by code":             {"R1 a x, R2 a y", "R2 a z, R1 a x", "R2 R1"},
		"namesakes, with no code":        {"R1 a x, R2 a y", "- a z", `could stand for R1 "a" or R2 "a"`},
		"namesakes with swapped codes":   {"R1 a x, R2 a y", "R1 a y", "could stand for"},
		"a rename to a name that is had": {"R1 a x, R2 b y", "R1 b x", `could stand for R1 "a" or R2 "b"`},
		"swapped names":                  {"R1 a x, R2 b y", "R1 b x, R2 a y", "could stand for"},
		"two files for a rule":           {"R1 a x", "R1 a y, - a z", `file0 and file1 both stand for rule 1 "a"`},
		"two files for a new rule":       {"R1 a x", "R7 b y, R8 b z", `both stand for a new rule "b"`},
	} {
		var files []filedRule
		for i, rule := range rulesOf(c.files) {
			files = append(files, filedRule{Rule: rule, place: fmt.Sprint("file", i)})
		}
		versions := func(model.RuleID) ([]model.Rule, error) { return rulesOf("R1 former w"), nil }
		rules, err := newMatcher(rulesOf(c.saved), files, versions).matchAll(files)
		var codes []string
		for _, rule := range rules {
			if rule == nil {
				rule = &model.Rule{RuleCode: "new"}
			}
			codes = append(codes, string(rule.RuleCode))
		}
		if got := strings.Join(codes, " "); err == nil && got != c.want || err != nil && (!strings.Contains(c.want, "stand") || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, c.want)
		}
	}
}

func TestARuleNameMakesASafeFileName(t *testing.T) {
	dir := t.TempDir()
	for name, want := range map[string]string{
		`../..\CON: "北京"?`:       "R1-con-北京.json",
		"...":                    "R1.json",
		strings.Repeat("𠀀", 200): "R1-" + strings.Repeat("𠀀", 47) + ".json",
	} {
		if got := freeFileName(dir, model.Rule{RuleCode: "R1", RuleSpec: model.RuleSpec{RuleName: name}}); got != filepath.Join(dir, want) {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
