package rules

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io/fs"
	"time"

	"crowdpick/internal/model"
	"crowdpick/pipeline/operation"
	"crowdpick/store"
)

// OutGenerate queues a batch of packages, all or none, each by its own copy of one rule.
// A repeat gives the first request's packages, and needs no database.
func (r *Rules) OutGenerate(ctx context.Context, caller model.Caller, request model.OutGenerate) (made model.List[model.Package], err error) {
	batch, err := identifyBatch(request)
	if err != nil {
		return made, err
	}
	if made.Items, err = r.store.EarlierBatch(batch); made.Items != nil || err != nil {
		return made, err
	}
	rule, err := r.store.Rule(request.RuleID, 0)
	if err != nil {
		return made, err
	}
	if err := request.Apply(&model.Package{}, caller); err != nil {
		return made, err
	}
	named := map[string]bool{}
	for i, asked := range request.Packages {
		draft, spec, err := r.draftOwn(ctx, caller, rule, asked, request.Queueing)
		if err == nil && named[draft.PackageName] {
			err = model.Invalid("packageName", "%s names an earlier package of the batch too; give each its own name", model.Quote(draft.PackageName))
		}
		if err != nil {
			return made, model.InBatch(i, err)
		}
		named[draft.PackageName], draft.Origin, draft.RequestID = true, model.OriginRequest, batch.RequestID
		batch.Drafts, batch.Specs = append(batch.Drafts, draft), append(batch.Specs, spec)
	}
	if err := r.checkMatchFiles(ctx, request.Packages); err != nil {
		return made, err
	}
	made.Items, err = r.store.GenerateBatch(caller.Name, batch)
	return made, err
}

// checkMatchFiles refuses a file that is known to be missing. While the FTP server is away the batch
// is accepted, since its picks are retried.
func (r *Rules) checkMatchFiles(ctx context.Context, packages []model.BatchPackage) error {
	const patience = 10 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	found := map[string]bool{}
	for i, asked := range packages {
		if asked.MatchFile == "" || found[asked.MatchFile] {
			continue
		}
		_, err := r.files.Size(ctx, asked.MatchFile)
		if errors.Is(err, fs.ErrNotExist) {
			return model.InBatch(i, model.Invalid("matchFile", "there is no file %s; put it there first, or mend its path", model.Quote(asked.MatchFile)))
		} else if err != nil {
			break
		}
		found[asked.MatchFile] = true
	}
	return nil
}

func identifyBatch(request model.OutGenerate) (batch store.Batch, err error) {
	if len(request.Packages) == 0 || len(request.Packages) > model.MaxBatch {
		return batch, model.Invalid("packages", `must hold from 1 to %d, such as {"packageName":"north"}`, model.MaxBatch)
	}
	if request.RequestID == "" {
		return batch, nil
	}
	if batch.RequestID, err = model.CleanName("requestId", request.RequestID); err != nil {
		return batch, err
	}
	// Encoding it again evens out spaces and the order of keys.
	asked, err := json.Marshal(request)
	digest := sha256.Sum256(asked)
	batch.Digest = digest[:]
	return batch, err
}

// draftOwn gives one package of a batch with its copy of the rule, which it checks against the real tables.
func (r *Rules) draftOwn(ctx context.Context, caller model.Caller, rule model.Rule, asked model.BatchPackage, queueing model.Queueing) (draft model.Package, spec model.RuleSpec, err error) {
	if asked.Cut != nil {
		rule.Cut = asked.Cut
	}
	if draft, err = r.Draft(caller, rule, asked.PackageName, queueing); err != nil {
		return draft, spec, err
	}
	if spec, err = withValues(rule.RuleSpec, asked.Values); err != nil {
		return draft, spec, err
	}
	if err := r.addMatchFile(&spec, asked); err != nil {
		return draft, spec, err
	}
	selected, err := r.selector().Open(ctx, spec, r.store.Now())
	if err != nil {
		return draft, spec, err
	}
	defer selected.Close()
	if spec.Cut != nil {
		picked := model.Package{PackageName: draft.PackageName}
		picked.Columns, picked.KeyField = selected.Columns()
		err = operation.CheckCut("cut.", *spec.Cut, picked)
	}
	return draft, spec, err
}
