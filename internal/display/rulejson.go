package display

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"crowdpick/internal/model"
)

// jsonWidth is how long a line may be before its object or list is opened up.
const jsonWidth = 100

// ruleKeys and conditionKeys are written first, in the order in which people read them. Other keys are sorted.
var (
	ruleKeys      = append([]string{"ruleCode"}, jsonKeys[model.RuleSpec]()...)
	conditionKeys = slices.Concat(jsonKeys[model.Element](), jsonKeys[model.Domain]())
)

// RuleJSON writes a rule as readable JSON that is safe for a terminal, with no final line break.
// Rules that differ only in spacing, escapes or the order of keys give the same text.
func RuleJSON(spec model.RuleSpec) string { return RuleFile("", spec) }

// RuleFile is RuleJSON with the rule's code, if it has one.
func RuleFile(code model.RuleCode, spec model.RuleSpec) string {
	// A draft may hold raw JSON that is broken. It is shown as the text that it is.
	spec.RuleCondition, spec.ExcludeCondition = valid(spec.RuleCondition), valid(spec.ExcludeCondition)
	before := spec.PreCondition
	spec.PreCondition = model.ConditionMap{}
	for operator, fields := range before {
		spec.PreCondition[operator] = map[string]json.RawMessage{}
		for field, value := range fields {
			spec.PreCondition[operator][field] = valid(value)
		}
	}
	data, _ := json.Marshal(spec) // Nothing else in it can fail.
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	rule := map[string]any{}
	_ = decoder.Decode(&rule)
	if code != "" {
		rule["ruleCode"] = string(code)
	}
	var text strings.Builder
	nodeOf(rule, ruleKeys).open(&text, "")
	return text.String()
}

func valid(raw json.RawMessage) json.RawMessage {
	switch {
	case len(raw) == 0:
		return nil
	case json.Valid(raw):
		return raw
	}
	return json.RawMessage(quote(string(raw)))
}

func jsonKeys[Struct any]() (keys []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Struct]()) {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		keys = append(keys, key)
	}
	return keys
}

// node is a JSON value with its one-line form.
type node struct {
	// label is the key and its colon, in an object.
	label, flat string
	items       []node
}

func nodeOf(value any, first []string) (n node) {
	switch value := value.(type) {
	case map[string]any:
		rank := func(key string) uint { return uint(slices.Index(first, key)) } // -1 sorts last.
		for _, key := range slices.SortedFunc(maps.Keys(value), func(a, b string) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b)) }) {
			item := nodeOf(value[key], conditionKeys)
			item.label = quote(key) + ": "
			n.items = append(n.items, item)
		}
		n.flat = "{" + n.joined() + "}"
	case []any:
		for _, item := range value {
			n.items = append(n.items, nodeOf(item, conditionKeys))
		}
		n.flat = "[" + n.joined() + "]"
	case string:
		n.flat = quote(value)
	case nil:
		n.flat = "null"
	default:
		n.flat = fmt.Sprint(value)
	}
	return n
}

func (n node) joined() string {
	parts := make([]string, len(n.items))
	for i, item := range n.items {
		parts[i] = item.label + item.flat
	}
	return strings.Join(parts, ", ")
}

// open writes an object or list with one item a line.
func (n node) open(text *strings.Builder, indent string) {
	text.WriteString(n.flat[:1])
	for i, item := range n.items {
		if i > 0 {
			text.WriteString(",")
		}
		start := indent + "  " + item.label
		text.WriteString("\n" + start)
		if len(item.items) == 0 || utf8.RuneCountInString(start)+utf8.RuneCountInString(item.flat) < jsonWidth {
			text.WriteString(item.flat)
		} else {
			item.open(text, indent+"  ")
		}
	}
	text.WriteString("\n" + indent + n.flat[len(n.flat)-1:])
}

// quote writes a JSON string in which only what must be escaped, or could steer a terminal, is.
func quote(s string) string {
	return JSON(string(model.PlainJSON(s)))
}
