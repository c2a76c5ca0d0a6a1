package packs

import (
	"context"
	"os"
	"slices"
	"strings"
	"unicode"

	"crowdpick/internal/failpoint"
	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
	"crowdpick/store"
)

// Made is the answer of an operation: its new packages.
type Made = model.List[model.Package]

// ready reads packages that are to be worked on, of which the request's field must name at least so many.
func (p *Packs) ready(field string, codes []model.PackageCode, least int) (packages []model.Package, err error) {
	if len(codes) < least || len(codes) > model.MaxInputs {
		return nil, model.Invalid(field, "must name from %d to %d packages", least, model.MaxInputs)
	}
	for i, code := range codes {
		pkg, err := p.store.Package(code)
		switch {
		case err != nil:
			return nil, err
		case slices.Contains(codes[:i], code):
			return nil, model.Invalid(field, "package %s is named twice; name it once", model.Quote(pkg.PackageName))
		case !pkg.PullStatus.Ready():
			return nil, files.NotReady(pkg)
		}
		packages = append(packages, pkg)
	}
	return packages, nil
}

// plan drafts the packages of an operation. name is that of its one package, or "" to name them after their inputs.
func (p *Packs) plan(ctx context.Context, caller model.Caller, operation model.Operation, read []model.Package, name string, queueing model.Queueing) (drafts []store.Derived, err error) {
	common := model.Package{Origin: operation.Kind, Queue: model.OperationsQueue, Operation: &operation}
	if err := queueing.Apply(&common, caller); err != nil {
		return nil, err
	}
	outputs, err := p.engine.Plan(ctx, &operation, read)
	if err != nil {
		return nil, err
	}
	for i, output := range outputs {
		draft, from := store.Derived{Package: common, Named: name != ""}, output.From[0]
		draft.Columns, draft.KeyField, draft.HasHead, draft.Part, draft.PackageName = output.Columns, output.KeyField, output.HasHead, output.Part, name
		for _, parent := range output.From {
			draft.Parents = append(draft.Parents, parent.PackageCode)
		}
		if len(output.From) == 1 {
			draft.RuleID, draft.RuleCode, draft.RuleName, draft.RuleVersion, draft.QuotaCode = from.RuleID, from.RuleCode, from.RuleName, from.RuleVersion, from.QuotaCode
		}
		if draft.Part = model.Shorten(draft.Part, model.MaxNameLength); operation.Kind == model.OriginCut {
			draft.PackageName = nameAfter(from, draft.Part)
		} else if !draft.Named {
			draft.PackageName = nameAfter(from, "distinct")
		}
		// Which parts of a cut by percent are empty is known only once they are made.
		if cut := operation.Cut; cut != nil && (from.PeopleNumber == 0 || cut.By == model.CutByParts && int64(i) >= from.PeopleNumber) {
			draft.Remark = model.EmptyPart
		}
		drafts = append(drafts, draft)
	}
	return drafts, nil
}

// nameAfter shortens a long name, and not the ending that tells its packages apart.
func nameAfter(input model.Package, ending string) string {
	const nameLetters, endingLetters = 140, 45
	ending = strings.Join(strings.FieldsFunc(ending, unicode.IsControl), " ")
	return strings.TrimSpace(model.Shorten(input.PackageName, nameLetters) + "-" + model.Shorten(ending, endingLetters))
}

func (p *Packs) operate(ctx context.Context, caller model.Caller, operation model.Operation, read []model.Package, name string, queueing model.Queueing) (made Made, err error) {
	if operation.Kind == model.OriginMerge || operation.Kind == model.OriginExclude {
		if name, err = model.CleanName("packageName", name); err != nil {
			return made, err
		}
	}
	drafts, err := p.plan(ctx, caller, operation, read, name, queueing)
	if err == nil {
		made.Items, err = p.store.Operate(caller.Name, drafts)
	}
	return made, err
}

// Cut queues the parts of a package.
func (p *Packs) Cut(ctx context.Context, caller model.Caller, request model.CutRequest) (Made, error) {
	codes := []model.PackageCode{request.PackageCode}
	read, err := p.ready("packageCode", codes, 1)
	if err != nil {
		return Made{}, err
	}
	return p.operate(ctx, caller, model.Operation{Kind: model.OriginCut, Inputs: codes, Cut: &request.Cut}, read, "", request.Queueing)
}

// Distinct queues a copy of each package without the people of those before it.
func (p *Packs) Distinct(ctx context.Context, caller model.Caller, request model.DistinctRequest) (Made, error) {
	read, err := p.ready("packageCodes", request.PackageCodes, 1)
	if err != nil {
		return Made{}, err
	}
	return p.operate(ctx, caller, model.Operation{Kind: model.OriginDistinct, Inputs: request.PackageCodes, Fields: request.Fields}, read, "", request.Queueing)
}

// Merge queues one package of the people of several.
func (p *Packs) Merge(ctx context.Context, caller model.Caller, request model.MergeRequest) (Made, error) {
	read, err := p.ready("packageCodes", request.PackageCodes, 2)
	if err != nil {
		return Made{}, err
	}
	return p.operate(ctx, caller, model.Operation{Kind: model.OriginMerge, Inputs: request.PackageCodes, Fields: request.Fields}, read, request.PackageName, request.Queueing)
}

// Exclude queues a package without the people of others.
func (p *Packs) Exclude(ctx context.Context, caller model.Caller, request model.ExcludeRequest) (Made, error) {
	if len(request.Without) == 0 {
		return Made{}, model.Invalid("without", "is missing; name the packages whose people are to be left out")
	}
	operation := model.Operation{Kind: model.OriginExclude, Inputs: []model.PackageCode{request.PackageCode}, Without: request.Without, Fields: request.Fields}
	read, err := p.ready("without", operation.Reads(), 2)
	if err != nil {
		return Made{}, err
	}
	return p.operate(ctx, caller, operation, read, request.PackageName, request.Queueing)
}

// Overlap counts the people that packages share. One is counted at a time, and it stops when ctx ends.
func (p *Packs) Overlap(ctx context.Context, _ model.Caller, request model.OverlapRequest) (model.Overlap, error) {
	read, err := p.ready("packageCodes", request.PackageCodes, 2)
	if err != nil {
		return model.Overlap{}, err
	}
	if err := p.counting.Take(ctx); err != nil {
		return model.Overlap{}, err
	}
	defer p.counting.Release()
	dir, err := os.MkdirTemp(p.config.Get().Server.WorkDir(), "overlap-*")
	if err != nil {
		return model.Overlap{}, files.LocalFailure("spool", err)
	}
	defer os.RemoveAll(dir)
	return p.engine.Overlap(ctx, read, request.Fields, dir)
}

// CutDue handles a store.TimerCut. While the FTP server is away it fails, and is tried again.
func (p *Packs) CutDue(ctx context.Context, timer store.Timer) error {
	whole, err := p.store.Package(timer.PackageCode)
	if err != nil || whole.PendingCut == nil {
		return err
	}
	operation := model.Operation{Kind: model.OriginCut, Inputs: []model.PackageCode{whole.PackageCode}, Cut: whole.PendingCut}
	parts, err := p.plan(ctx, model.Caller{}, operation, []model.Package{whole}, "", model.Queueing{Priority: &whole.Priority, Operator: whole.Operator})
	if ctx.Err() != nil || model.IsPassing(err) {
		return err
	} else if err != nil {
		return p.store.CutDue(whole.PackageCode, nil, "cut.failed: "+err.Error())
	}
	failpoint.At(failpoint.CutPlanned)
	return p.store.CutDue(whole.PackageCode, parts, "")
}
