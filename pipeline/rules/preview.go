package rules

import (
	"context"
	"errors"
	"os"

	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
)

// maxPreviews bounds the load that people who are typing put on the databases and on our memory.
const maxPreviews = 4

// Preview shows what a pick would do now. It stops when ctx ends.
func (r *Rules) Preview(ctx context.Context, caller model.Caller, request model.PreviewRequest) (model.Preview, error) {
	rule, err := r.toPreview(caller, request)
	if err != nil {
		return model.Preview{}, err
	}
	limit := r.config.Get().Pick.PreviewTimeout.Duration
	ctx, cancel := context.WithTimeoutCause(ctx, limit,
		model.Errorf(model.CodeUnavailable, "the preview was not done within %s; narrow the rule, add an index, raise pick.preview_timeout, or generate a package", limit))
	defer cancel()
	if err := r.previews.Take(ctx); err != nil {
		return model.Preview{}, err
	}
	defer r.previews.Release()
	preview, err := r.preview(ctx, rule.RuleSpec)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return preview, err
}

func (r *Rules) toPreview(caller model.Caller, request model.PreviewRequest) (model.Rule, error) {
	switch {
	case (request.Rule == nil) == (request.RuleID == 0):
		return model.Rule{}, model.Invalid("rule", `give either "ruleId" for a saved rule, or "rule" with a draft`)
	case request.Rule == nil:
		return r.store.Rule(request.RuleID, request.Version)
	case !caller.Role.Covers(model.RoleOperator):
		// The count for a chosen phone would tell a viewer what masking hides.
		return model.Rule{}, model.Errorf(model.CodeForbidden, "previewing a draft needs an operator's token, and %s is a %s; preview a saved rule by its ruleId", caller.Name, caller.Role)
	}
	return *request.Rule, mayWrite(caller, request.Rule.ConditionType)
}

func (r *Rules) preview(ctx context.Context, rule model.RuleSpec) (model.Preview, error) {
	selected, err := r.selector().Open(ctx, rule, r.store.Now())
	if err != nil {
		return model.Preview{}, err
	}
	defer selected.Close()
	dir, err := os.MkdirTemp(r.config.Get().Server.WorkDir(), "preview-*")
	if err != nil {
		return model.Preview{}, files.LocalFailure("spool", err)
	}
	defer os.RemoveAll(dir)
	return selected.Preview(ctx, dir)
}

// ExclusionLists lists the standing lists.
func (r *Rules) ExclusionLists() model.List[model.ExclusionList] {
	lists := model.List[model.ExclusionList]{Items: []model.ExclusionList{}}
	cfg := r.config.Get()
	for _, name := range cfg.ExcludeNames() {
		list := cfg.Excludes[name]
		lists.Items = append(lists.Items, model.ExclusionList{Name: name, Source: list.Source, File: list.File, Field: list.Field, Always: list.Always})
	}
	return lists
}
