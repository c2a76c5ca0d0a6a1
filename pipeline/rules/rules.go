// Package rules checks rules against the real tables before they are saved, and asks for their packages.
package rules

import (
	"cmp"
	"context"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/turns"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/selection"
	"crowdpick/store"
)

// Rules is the operations on rules.
type Rules struct {
	config   *config.Live
	store    *store.Store
	selector func() *selection.Selector
	files    files.Store
	// previews holds one token for each that runs.
	previews turns.Limit
}

// New makes the operations.
func New(cfg *config.Live, records *store.Store, selector func() *selection.Selector, stored files.Store) *Rules {
	return &Rules{config: cfg, store: records, selector: selector, files: stored, previews: make(turns.Limit, maxPreviews)}
}

// Add saves a new rule and, if the request names a package, queues that in the same step.
func (r *Rules) Add(ctx context.Context, caller model.Caller, request model.AddRule) (model.Rule, error) {
	rule, err := r.Check(ctx, caller, request.Rule)
	switch {
	case err != nil:
		return rule, err
	case request.PackageName == "" && request.Priority != nil:
		return rule, model.Invalid("priority", "belongs to a package; give a packageName too, or remove it")
	case request.PackageName == "":
		return r.store.AddRule(caller.Name, rule, nil)
	}
	first, err := r.Draft(caller, rule, request.PackageName, model.Queueing{Priority: request.Priority, Operator: rule.Operator})
	if err != nil {
		return rule, err
	}
	return r.store.AddRule(caller.Name, rule, &first)
}

// Update saves a new version of a rule. It keeps its owner unless another is named.
func (r *Rules) Update(ctx context.Context, caller model.Caller, edited model.Rule) (model.Rule, error) {
	current, err := r.store.Rule(edited.RuleID, 0)
	if err != nil {
		return current, err
	}
	edited.Operator = cmp.Or(edited.Operator, current.Operator)
	if edited, err = r.Check(ctx, caller, edited); err != nil {
		return edited, err
	}
	return r.store.UpdateRule(caller.Name, edited)
}

func mayWrite(caller model.Caller, form model.ConditionType) error {
	if form.IsCode() && !caller.Role.Covers(model.RoleAdmin) {
		return model.Errorf(model.CodeForbidden, "a rule of type %s needs an admin's token, and the token %s has the role %s; ask an admin, or write a normal rule",
			form, model.Quote(caller.Name), caller.Role)
	}
	return nil
}

// Check refuses a rule that the caller may not save or that could not run now. It writes the
// defaults in, so that they are seen and cannot shift.
func (r *Rules) Check(ctx context.Context, caller model.Caller, rule model.Rule) (_ model.Rule, err error) {
	if err := mayWrite(caller, rule.ConditionType); err != nil {
		return rule, err
	}
	if rule.RuleName, err = model.CleanName("ruleName", rule.RuleName); err != nil {
		return rule, err
	}
	if rule.Operator, err = model.CleanName("operator", cmp.Or(rule.Operator, caller.Name)); err != nil {
		return rule, err
	}
	rule.ConditionType, rule.PushType = cmp.Or(rule.ConditionType, model.ConditionNormal), cmp.Or(rule.PushType, model.PushManual)
	if err := model.OneOf("pushType", "type", rule.PushType, model.PushTypes); err != nil {
		return rule, err
	}
	selected, err := r.selector().Open(ctx, rule.RuleSpec, r.store.Now())
	if err != nil {
		return rule, err
	}
	defer selected.Close()
	// A query's defaults follow its columns.
	var key []string
	if !rule.ConditionType.IsCode() {
		key = []string{selected.Plan.Table.Key.Name}
	}
	if len(rule.SelectFields) == 0 {
		rule.SelectFields = key
	}
	if len(rule.DistinctFields) == 0 {
		rule.DistinctFields = key
	}
	rule.HasHead, rule.Words = new(rule.WritesHeader()), selected.Plan.Words
	var file model.PackageFile
	file.Columns, file.KeyField = selected.Columns()
	err = checkAfterPick(&rule.RuleSpec, file)
	return rule, err
}

// Generate queues a package for a rule's latest version. It needs no database, so it is accepted while one is away.
func (r *Rules) Generate(caller model.Caller, request model.Generate) (model.Package, error) {
	rule, err := r.store.Rule(request.RuleID, 0)
	if err != nil {
		return model.Package{}, err
	}
	draft, err := r.Draft(caller, rule, request.PackageName, model.Queueing{Priority: request.Priority, Operator: request.Operator})
	if err != nil {
		return draft, err
	}
	return r.store.Generate(caller.Name, draft)
}
