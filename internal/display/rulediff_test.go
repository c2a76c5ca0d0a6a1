package display

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"crowdpick/internal/model"
)

func ruleOf(condition string) model.RuleSpec {
	return model.RuleSpec{RuleName: "R&D <北京>", QuotaCode: "users", ConditionType: "normal", RuleCondition: json.RawMessage(condition)}
}

func TestRuleJSONIsCanonicalAndKeepsEveryDigit(t *testing.T) {
	spec := ruleOf(`[{"conditionMap":{"In":{"z":[9007199254740993,1.50],"a":["\u0041\u001b\u009b\u202e"]}},
		"type":"UNION"},{"all":true,"type":"INTER"}]`)
	want := `{
  "ruleCode": "R1",
  "ruleName": "R&D <北京>",
  "quotaCode": "users",
  "conditionType": "normal",
  "ruleCondition": [
    {
      "type": "UNION",
      "conditionMap": {"In": {"a": ["A\u001b\u009b\u202e"], "z": [9007199254740993, 1.50]}}
    },
    {"type": "INTER", "all": true}
  ]
}`
	if got := RuleFile("R1", spec); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	var again model.RuleSpec
	if err := json.Unmarshal([]byte(want), &again); err != nil || RuleDiff(spec, again) != nil {
		t.Errorf("read again, it differs: %v %v", err, RuleDiff(spec, again))
	}
	if got := RuleJSON(ruleOf(`[{`)); !strings.Contains(got, `"ruleCondition": "[{"`) {
		t.Errorf("a broken draft gives\n%s", got)
	}
}

func TestRuleDiffFoldsWhatIsUnchanged(t *testing.T) {
	var ids []string
	for id := 1000; id < 1040; id++ {
		ids = append(ids, fmt.Sprint(id))
	}
	list := "[" + strings.Join(ids, ",") + "]"
	after := ruleOf(strings.Replace(list, "1020", "7", 1))
	after.Limit = new(int64(5))
	var got []string
	for _, line := range RuleDiff(ruleOf(list), after) {
		got = append(got, strings.Join(strings.Fields(line.String()), " "))
	}
	want := []string{
		"… 22 unchanged lines", "1017,", "1018,", "1019,", "- 1020,", "+ 7,", "1021,", "1022,", "1023,",
		"… 14 unchanged lines", "1038,", "1039", "],", `+ "limit": 5`, "}",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
