package rules

import (
	"cmp"
	"encoding/json"
	"slices"

	"crowdpick/internal/model"
	"crowdpick/pipeline/operation"
	"crowdpick/pipeline/query"
)

// Draft gives the package that a rule's version is to be queued as. It needs no database.
func (r *Rules) Draft(caller model.Caller, rule model.Rule, name string, queueing model.Queueing) (draft model.Package, err error) {
	source, known := r.config.Get().SourceOf(rule.QuotaCode)
	if !known {
		return draft, model.Errorf(model.CodeConflict, "the rule's source %s is no longer in the config; put it back, or change the rule", rule.QuotaCode)
	}
	draft = model.Package{
		RuleID: rule.RuleID, RuleVersion: rule.Version, Queue: r.config.Get().QueueOf(rule.QuotaCode),
		Tags: rule.Tags, TagExclusion: rule.TagExcludeCondition, PendingCut: rule.Cut, Parents: parents(rule.RuleSpec),
	}
	if draft.PackageName, err = model.CleanName("packageName", name); err != nil {
		return draft, err
	}
	if len(draft.Parents) > 0 {
		if draft.Ancestors, err = r.store.Ancestors(draft.Parents); err != nil {
			return draft, err
		}
	}
	draft.HasHead = rule.WritesHeader()
	for _, name := range rule.SelectFields {
		function, field, _ := query.SplitCall(name)
		draft.Columns = append(draft.Columns, model.Column{Name: name, Kind: source.Fields[field].Kind, Hash: model.HashName(function)})
		if name == source.Key {
			draft.KeyField = name
		}
	}
	return draft, queueing.Apply(&draft, caller)
}

// parents lists the earlier packages from which a rule takes people.
func parents(rule model.RuleSpec) (codes []model.PackageCode) {
	var elements []model.Element
	_ = json.Unmarshal(rule.RuleCondition, &elements) // The other forms have none.
	for _, element := range elements {
		if element.PackageCode != "" && element.Type != model.Diff && !slices.Contains(codes, element.PackageCode) {
			codes = append(codes, element.PackageCode)
		}
	}
	return codes
}

// checkAfterPick checks what a rule asks for once its package is picked, and writes the defaults in.
func checkAfterPick(rule *model.RuleSpec, file model.PackageFile) (err error) {
	picked := model.Package{PackageName: "of this rule", PackageFile: file}
	if rule.Tags, err = model.CleanTags("tags", rule.Tags); err != nil {
		return err
	}
	if rule.Cut != nil {
		if err := operation.CheckCut("cut.", *rule.Cut, picked); err != nil {
			return err
		}
	}
	if rule.TagExcludeCondition == nil {
		return nil
	}
	const place = "tagExcludeCondition."
	condition := *rule.TagExcludeCondition
	if condition.Tags, err = model.CleanTags(place+"tags", condition.Tags); err != nil || len(condition.Tags) == 0 {
		return cmp.Or(err, error(model.Invalid(place+"tags", "is missing; name the tags of the packages whose people are to be left out")))
	}
	if condition.WithinDays < 0 || condition.WithinDays > maxWithinDays {
		return model.Invalid(place+"withinDays", "must be from 1 to %d, or left out for packages of any age", maxWithinDays)
	}
	written := file.ColumnNames()
	if len(condition.Fields) == 0 && !slices.ContainsFunc(rule.DistinctFields, func(field string) bool { return !slices.Contains(written, field) }) {
		condition.Fields = rule.DistinctFields
	}
	if condition.Fields, err = operation.SharedFields(condition.Fields, []model.Package{picked}); err != nil {
		return model.Invalid(place+"fields", "must be among the selectFields (%v)", err)
	}
	rule.TagExcludeCondition = &condition
	return nil
}

const maxWithinDays = 36_500
