package strictjson

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"

	"crowdpick/internal/model"
)

// What is accepted means what it does to encoding/json, and no key can be slipped in a second time.
func FuzzDecode(f *testing.F) {
	for _, seed := range []string{
		`{"ruleName":"a","selectFields":["x"],"limit":3,"hasHead":false,"cut":{"by":"percent","percents":[90,10]}}`,
		`{"ruleName":"a","preCondition":{"Equal":{"city":"北京"}},"ruleCondition":[{"all":true}]}`,
		`{"ruleName":"a","ruleName":"b"}`, `{"RULENAME":1}`, `{} x`, `[[[[`, `null`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var got, want model.RuleSpec
		if err := Decode("", data, &got); err != nil {
			if model.CodeOf(err) == model.CodeInternal {
				t.Fatalf("%v is no refusal", err)
			}
			return
		}
		data = bytes.TrimPrefix(data, []byte("\ufeff"))
		if err := json.Unmarshal(data, &want); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, want %+v, %v", got, want, err)
		}
		if err := DecodeLoosely(data, new(model.RuleSpec)); err != nil {
			t.Fatal("refused only when read loosely:", err)
		}
		if twice := bytes.Replace(data, []byte("{"), []byte(`{"ruleName":"",`), 1); got.RuleName != "" && Decode("", twice, new(model.RuleSpec)) == nil {
			t.Fatalf("accepted %s", twice)
		}
	})
}
