package rules

import (
	"bytes"
	"encoding/json"
	"fmt"

	"crowdpick/internal/model"
)

// Rule reads one version of a rule, as the caller may see it.
func (r *Rules) Rule(caller model.Caller, ref model.RuleVersionRef) (model.Rule, error) {
	rule, err := r.store.Rule(ref.RuleID, ref.Version)
	return r.shownTo(caller, rule), err
}

// List lists rules, as the caller may see them.
func (r *Rules) List(caller model.Caller, filter model.RuleFilter) (model.List[model.Rule], error) {
	list, err := r.store.Rules(filter)
	return r.allShownTo(caller, list), err
}

// Versions lists a rule's versions, as the caller may see them.
func (r *Rules) Versions(caller model.Caller, page model.RulePage) (model.List[model.Rule], error) {
	list, err := r.store.RuleVersions(page.RuleID, page.Page)
	return r.allShownTo(caller, list), err
}

func (r *Rules) allShownTo(caller model.Caller, list model.List[model.Rule]) model.List[model.Rule] {
	for i, rule := range list.Items {
		list.Items[i] = r.shownTo(caller, rule)
	}
	return list
}

// shownTo masks the personal values in a rule for a viewer. Who may edit it needs them whole.
func (r *Rules) shownTo(caller model.Caller, rule model.Rule) model.Rule {
	if !caller.Role.Covers(model.RoleOperator) {
		rule.RuleCondition, rule.ExcludeCondition = r.maskJSON(rule.RuleCondition), r.maskJSON(rule.ExcludeCondition)
		for operator, values := range rule.PreCondition {
			for field, value := range values {
				if operator != model.OpFileURL {
					values[field] = r.maskAs(r.selector().FieldKind(field), value)
				}
			}
		}
	}
	return rule
}

// MaskCondition masks the personal values in a tree that is no rule's.
func (r *Rules) MaskCondition(tree json.RawMessage) json.RawMessage {
	return r.maskAs(model.KindPlain, tree)
}

func (r *Rules) maskJSON(written json.RawMessage) json.RawMessage {
	var code string
	if json.Unmarshal(written, &code) == nil {
		written, _ = json.Marshal(model.MaskCode(code, r.selector().FieldKind)) // Text encodes.
		return written
	}
	return r.maskAs(model.KindPlain, written)
}

func (r *Rules) maskAs(kind model.FieldKind, written json.RawMessage) json.RawMessage {
	decoder := json.NewDecoder(bytes.NewReader(written))
	decoder.UseNumber()
	var document any
	if decoder.Decode(&document) != nil {
		return nil
	}
	masked, _ := json.Marshal(r.mask(document, kind)) // What was decoded encodes.
	return masked
}

// mask hides the values given for every name that is a personal field of any source.
func (r *Rules) mask(value any, kind model.FieldKind) any {
	const byFile = string(model.OpFileURL)
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			if leaf, ok := value["field"].(string); ok && key == "value" && value["operator"] != byFile {
				value[key] = r.mask(inner, r.selector().FieldKind(leaf))
			} else if key != byFile {
				value[key] = r.mask(inner, r.selector().FieldKind(key))
			}
		}
	case []any:
		for i, inner := range value {
			value[i] = r.mask(inner, kind)
		}
	case string, json.Number:
		if kind != model.KindPlain {
			return kind.Mask(fmt.Sprint(value))
		}
	}
	return value
}
