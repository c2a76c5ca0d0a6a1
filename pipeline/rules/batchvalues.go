package rules

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"crowdpick/internal/model"
)

// replacer puts a package's values into conditions, and notes which conditions it met.
type replacer struct {
	values model.ConditionMap
	met    map[string]bool
}

func conditionName(operator model.Operator, field string) string {
	return string(operator) + "." + field
}

// withValues gives a copy of a rule with other values. Its exclusions stay, so that no caller can lift one.
func withValues(rule model.RuleSpec, values model.ConditionMap) (_ model.RuleSpec, err error) {
	r := replacer{values: values, met: map[string]bool{}}
	rule.PreCondition = r.inMap(rule.PreCondition)
	switch {
	case len(values) == 0 || rule.ConditionType.IsCode():
	case rule.ConditionType == model.ConditionUserDomain:
		rule.RuleCondition, err = rewrite(rule.RuleCondition, r.inDomain)
	default:
		rule.RuleCondition, err = rewrite(rule.RuleCondition, r.inElements)
	}
	if err != nil {
		return rule, err
	}
	for _, operator := range slices.Sorted(maps.Keys(values)) {
		for _, field := range slices.Sorted(maps.Keys(values[operator])) {
			if name := conditionName(operator, field); !r.met[name] {
				return rule, model.Invalid("values", "the rule has no condition %s whose value could be replaced; it has [%s]",
					model.Quote(name), strings.Join(slices.Sorted(maps.Keys(r.met)), ", "))
			}
		}
	}
	return rule, nil
}

func rewrite[Condition any](written json.RawMessage, change func(*Condition)) (json.RawMessage, error) {
	var condition Condition
	if err := json.Unmarshal(written, &condition); err != nil {
		return nil, fmt.Errorf("the saved ruleCondition: %w", err)
	}
	change(&condition)
	return json.Marshal(condition)
}

func (r replacer) value(operator model.Operator, field string, own json.RawMessage) json.RawMessage {
	r.met[conditionName(operator, field)] = true
	if value, given := r.values[operator][field]; given {
		return value
	}
	return own
}

// inMap gives a copy, since the packages of a batch share the rule's map.
func (r replacer) inMap(conditions model.ConditionMap) model.ConditionMap {
	replaced := model.ConditionMap{}
	for operator, values := range conditions {
		replaced[operator] = map[string]json.RawMessage{}
		for field, value := range values {
			replaced[operator][field] = r.value(operator, field, value)
		}
	}
	return replaced
}

func (r replacer) inElements(elements *[]model.Element) {
	for i := range *elements {
		element := &(*elements)[i]
		element.ConditionMap, element.Having = r.inMap(element.ConditionMap), r.inMap(element.Having)
	}
}

func (r replacer) inDomain(domain *model.Domain) {
	for i := range domain.Conditions {
		r.inDomain(&domain.Conditions[i])
	}
	if domain.Field == "" {
		return
	}
	operator, isPlain := domain.Operator.Plain()
	if !isPlain {
		operator = model.Operator(domain.Operator)
	}
	domain.Value = r.value(operator, domain.Field, domain.Value)
}

// addMatchFile narrows a package's own copy of a rule to the people in a file.
func (r *Rules) addMatchFile(rule *model.RuleSpec, asked model.BatchPackage) error {
	field := asked.MatchField
	switch {
	case asked.MatchFile == "" && field != "":
		return model.Invalid("matchField", "belongs to a matchFile; give one, or remove it")
	case asked.MatchFile == "":
		return nil
	case field == "":
		var phones []string
		for name, configured := range r.config.Get().Sources[rule.QuotaCode].Fields {
			if configured.Kind == model.KindPhone {
				phones = append(phones, name)
			}
		}
		if len(phones) != 1 {
			return model.Invalid("matchField", "is missing, and %s has %d phone fields; name the field that the file lists", rule.QuotaCode, len(phones))
		}
		field = phones[0]
	}
	matched := rule.PreCondition[model.OpFileURL]
	if matched[field] != nil {
		return model.Invalid("matchFile", "the rule already matches %s against a file; to use another, give it in values as fileurl", model.Quote(field))
	} else if matched == nil {
		matched = map[string]json.RawMessage{}
	}
	matched[field], _ = json.Marshal(asked.MatchFile) // Text encodes.
	rule.PreCondition[model.OpFileURL] = matched
	return nil
}
