package draft

import (
	"bytes"
	"testing"
)

// What the builder saves, it can open again, and saves the same.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`{"ruleName":"a","ruleCondition":[{"type":"UNION","conditionMap":{"Equal":{"city":"北京"},"In":{"age":[1,2]}}}],"preCondition":{"NotNull":{"mobile":true}}}`,
		`{"conditionType":"user_domain","ruleCondition":{"logic":"or","conditions":[{"field":"zip","operator":"eq","value":"1"}]}}`,
		`{"conditionType":"sql","ruleCondition":"SELECT 1","excludeCondition":[{"type":"UNION","all":true}]}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		opened, err := Parse(text)
		if err != nil {
			return
		}
		again, err := Parse(opened.JSON())
		if err != nil {
			t.Fatalf("%s: %v", opened.JSON(), err)
		} else if !bytes.Equal(again.JSON(), opened.JSON()) {
			t.Fatalf("%s became %s", opened.JSON(), again.JSON())
		}
	})
}
