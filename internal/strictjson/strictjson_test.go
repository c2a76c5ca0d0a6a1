package strictjson

import (
	"strings"
	"testing"

	"crowdpick/internal/model"
)

func TestDecodeKeepsEveryDigit(t *testing.T) {
	var got []model.Element
	err := Decode("", []byte(`[{"type": "UNION", "conditionMap": {"Equal": {"id": 18446744073709551615}}}]`), &got)
	if err != nil || string(got[0].ConditionMap[model.OpEqual]["id"]) != "18446744073709551615" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestRefusals(t *testing.T) {
	for document, says := range map[string]string{
		" ":                                     "is empty",
		`{"rulename": "a"}`:                     `"rulename"; did you mean "ruleName"`,
		`{"ruleName": "a", "ruleName": "b"}`:    `"ruleName" is given twice`,
		`{"ruleCondition": [{"a": 1, "a": 2}]}`: `ruleCondition[0]: the key "a" is given twice`,
		`{"ruleName": "a"} {}`:                  "not valid JSON",
		"{\n\"ruleName\": \"a\",\n}":            "line 3",
		`{"ruleName": "a"`:                      "ends too early",
		"{\"ruleName\": \"\xb1\xb1\"}":          "not UTF-8",
		`{"hasHead": "yes"}`:                    "hasHead: must be true or false",
		`{"selectFields": "a"}`:                 "selectFields: must be a list",
		`{"priority": 1.5}`:                     "priority: must be a whole number",
		`[]`:                                    "must be an object",

		`{"ruleCondition": ` + strings.Repeat("[", 1<<20): "nested too deeply",
	} {
		if err := Decode("", []byte(document), new(model.AddRule)); model.CodeOf(err) != model.CodeInvalid || !strings.Contains(err.Error(), says) {
			t.Errorf("%.60s: got %v, want %s", document, err, says)
		}
	}
}
