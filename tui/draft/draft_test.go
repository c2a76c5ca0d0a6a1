package draft

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"crowdpick/internal/model"
)

func parse(t *testing.T, text string) *Draft {
	t.Helper()
	d, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestNothingIsLostByOpeningAndSaving(t *testing.T) {
	for _, text := range []string{
		`{"ruleName":"<a>","quotaCode":"p","conditionType":"normal","ruleCondition":[{"type":"UNION","all":true},` +
			`{"type":"INTER","quotaCode":"o","conditionMap":{"Equal":{"a":9007199254740993,"b":0.10000000000000000001},"In":{"a":[1e400,"07"]}},"having":{"Equal":{"a":3}}},` +
			`{"type":"DIFF","packageCode":"P1","field":"mobile"}],"preCondition":{"IsNull":{"x":true}},"exclude":["l"],` +
			`"excludeCondition":[{"conditionMap":{"fileurl":{"m":"/a.csv"}}}],"selectFields":["md5(m)"],"distinctFields":["m"],"sortFields":["a desc"],` +
			`"limit":9223372036854775807,"hasHead":false,"pushType":"week","operator":"me"}`,
		`{"ruleName":"","quotaCode":"p","conditionType":"user_domain","ruleCondition":{"logic":"or","conditions":[{"field":"a","operator":"isNull"},` +
			`{"logic":"and","conditions":[{"field":"t","operator":"containsAll","value":[18446744073709551615]},{"field":"t","operator":"geq","value":1.50}]}]}}`,
		`{"ruleName":"","quotaCode":"p","conditionType":"sql","ruleCondition":"SELECT *\nFROM p WHERE a < 1"}`,
	} {
		if got := encode(parse(t, string(parse(t, text).Clone().JSON())).Spec(), ""); string(got) != text {
			t.Errorf("got  %s\nwant %s", got, text)
		}
	}
}

func TestWhatWouldBeLostIsRefused(t *testing.T) {
	for _, text := range []string{
		`{"ruleCondition":[{"conditionMap":{"Equal":{"a":1,"a":2}}}]}`,
		`{"ruleCondition":[{"havng":{}}]}`,
		`{"conditionType":"user_domain","ruleCondition":{"logic":"and","field":"a","conditions":[]}}`,
	} {
		if _, err := Parse([]byte(text)); err == nil {
			t.Errorf("%s was read", text)
		}
	}
	element := parse(t, `{"ruleCondition":[{"conditionMap":{"NotEqual":{"a":1}}}]}`).Select.Children[0]
	if element.Put(&Node{Field: "a", Operator: model.OpNotEqual}, nil) == nil {
		t.Error("a second condition took the key of the first")
	}
}

func shape(n *Node) string {
	if n.Kind == Condition {
		return n.Field
	}
	var parts []string
	for _, child := range n.Children {
		parts = append(parts, shape(child))
	}
	return "(" + strings.Join(parts, " "+string(n.Logic)+" ") + ")"
}

func TestEditsOfATree(t *testing.T) {
	d := parse(t, `{"conditionType":"user_domain"}`)
	a, b, c, e := &Node{Field: "a"}, &Node{Field: "b"}, &Node{Field: "c"}, &Node{Field: "e"}
	d.Select.Children = []*Node{a, b, c, e}
	for _, step := range []struct {
		edit func()
		want string
	}{
		{func() { _, _ = d.Join(b) }, "((a or b) and c and e)"},
		{func() { _, _ = d.Bracket(a, e) }, "((a or b) and c and e)"},
		{func() { _, _ = d.Join(c) }, "((a or b or c) and e)"},
		{func() { _, _ = d.Bracket(c, a) }, "(((a and c) or b) and e)"},
		{func() { d.Unbracket(a) }, "(((c) or a or b) and e)"},
		{func() { d.Remove(c) }, "((a or b) and e)"},
		{func() { d.Move(e, -1); d.Move(e, -1) }, "(e and (a or b))"},
		{func() { d.Unbracket(d.Parent(a)); d.Select.Toggle() }, "(e or a or b)"},
	} {
		if step.edit(); shape(d.Select) != step.want {
			t.Fatalf("got %s, want %s", shape(d.Select), step.want)
		}
	}
}

func TestFormChangesOnlyIfItSaysTheSame(t *testing.T) {
	const unions = `[{"type":"UNION","conditionMap":{"Equal":{"a":1,"b":2}}},{"type":"UNION","conditionMap":{"IsNull":{"c":true}}}]`
	d := parse(t, `{"ruleCondition":`+unions+`}`)
	tree, same := d.Convert(model.ConditionUserDomain)
	if d.Select = tree; !same || shape(tree) != "((a and b) or c)" {
		t.Fatalf("got %s, %v", shape(tree), same)
	}
	if list, same := d.Convert(model.ConditionNormal); !same || string(list.raw()) != unions {
		t.Errorf("got %s, %v", list.raw(), same)
	}
	tree.Toggle()
	tree.Children[0].Toggle()
	if _, same := d.Convert(model.ConditionNormal); same {
		t.Error("(a or b) and c became elements")
	}
	if _, same := parse(t, `{"ruleCondition":`+strings.ReplaceAll(unions, "UNION", "INTER")+`}`).Convert(model.ConditionUserDomain); same {
		t.Error("INTER, which is on people, became and, which is on rows")
	}
}

func TestFieldsOfferWhatSuitsThem(t *testing.T) {
	number := Field{SourceColumn: model.SourceColumn{Type: model.TypeDecimal}}
	for typed, want := range map[string]string{"12345678901234567890.10": `12345678901234567890.10`, "007": `"007"`, "[1]": `"[1]"`, `a"`: `"a\""`} {
		if got := number.Value(typed); !slices.Equal(got, json.RawMessage(want)) {
			t.Errorf("%s is written as %s, want %s", typed, got, want)
		}
	}
	encrypted := Field{SourceColumn: model.SourceColumn{Type: model.TypeText, Encrypted: true}}
	if got := encrypted.Operators(true); !slices.Equal(got, []model.Operator{"Equal", "NotEqual", "In", "NotIn", "IsNull", "NotNull", "fileurl"}) {
		t.Errorf("an encrypted field is offered %v", got)
	}
	list := Field{SourceColumn: model.SourceColumn{Type: model.TypeText, Declared: "list"}}
	if got := list.Operators(true); !slices.Equal(got, []model.Operator{"containsArray", "containsAll", "containsNone", "IsNull", "NotNull"}) {
		t.Errorf("a list is offered %v", got)
	}
	if slices.Contains(number.Operators(true), model.OpLike) {
		t.Error("a number is offered Like")
	}
}
