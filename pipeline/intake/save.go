package intake

import (
	"cmp"
	"context"
	"fmt"

	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/selection"
	"crowdpick/pipeline/sheet"
)

// Save makes a package of an upload. After a refusal the upload still waits, so the request can be mended.
func (in *Intake) Save(ctx context.Context, caller model.Caller, request model.SaveUpload) (model.Package, error) {
	u, err := in.shelf.take(request.UploadID)
	if err != nil {
		return model.Package{}, err
	}
	made, err := in.save(ctx, caller, u, request)
	if err != nil {
		in.shelf.release(u)
	} else {
		in.shelf.discard(u)
	}
	return made, err
}

func (in *Intake) save(ctx context.Context, caller model.Caller, u *upload, request model.SaveUpload) (made model.Package, err error) {
	draft, err := newDraft(caller, model.OriginUpload, request.PackageName, cmp.Or(request.Operator, u.operator), request.Tags)
	if err != nil {
		return made, err
	}
	err = in.read(ctx, u, func(t *table) error {
		judge, err := in.prepare(t, request)
		if err != nil {
			return err
		}
		draft.Columns, draft.KeyField, draft.HasHead = t.columns, t.keyField(), true
		made, err = in.picker.Receive(ctx, caller.Name, draft, func(workDir string, sink selection.Sink) (model.Counts, error) {
			budget := dedup.NewBudget(workDir, in.config.Get().Pick.DedupMemoryMiB<<20)
			defer budget.Close()
			s := saving{table: t, judge: judge, sink: sink, skipProblems: request.SkipProblems, normalize: in.normalizing(t)}
			if len(judge.Fields) > 0 {
				s.seen = budget.LastSet()
			}
			return s.run(ctx)
		})
		return err
	})
	return made, err
}

// prepare gives a table the request's columns and key, and says how its duplicates are known.
func (in *Intake) prepare(t *table, request model.SaveUpload) (*dedup.Judge, error) {
	if err := t.setColumns(request.Columns); err != nil {
		return nil, err
	}
	if request.KeyField != nil {
		if err := t.setKey(*request.KeyField); err != nil {
			return nil, err
		}
	}
	if len(request.DistinctFields) == 0 && t.key != sheet.NoKey {
		request.DistinctFields = []string{t.keyField()}
	}
	judge := &dedup.Judge{Normalizer: in.normalizer}
	for _, name := range request.DistinctFields {
		at, err := t.place("distinctFields", name)
		if err != nil {
			return nil, err
		}
		judge.Fields = append(judge.Fields, dedup.Field{At: at, Kind: dedup.KindOf(t.columns[at])})
	}
	return judge, nil
}

// saving accounts for every line of a table.
type saving struct {
	table        *table
	judge        *dedup.Judge
	seen         *dedup.Set
	sink         selection.Sink
	skipProblems bool
	normalize    func(rows.Row) rows.Row
	counts       model.Counts
}

func (s *saving) run(ctx context.Context) (model.Counts, error) {
	s.counts.Dropped = map[model.DropReason]int64{}
	err := s.table.each(ctx, s.person, s.problem)
	switch {
	case err != nil || s.counts.Written > 0:
	case s.counts.Read > 0:
		err = &sheet.Problem{Message: "none of its lines can be read, so it holds no people; upload it without a name to see why"}
	default:
		err = errNobody
	}
	return s.counts, err
}

func (s *saving) person(row rows.Row) error {
	s.counts.Read++
	row = s.normalize(row)
	verdicts, err := s.judge.Add(s.seen, []rows.Row{row})
	if err != nil {
		return dedupFailure(err)
	}
	switch verdicts[0] {
	case dedup.Seen:
		s.counts.Dropped[model.DropDuplicate]++
		at := max(s.table.key, 0)
		key := s.judge.Normalizer.AppendMatched(nil, dedup.KindOf(s.table.columns[at]), row[at])
		return s.sink.Drop(key, model.DropDuplicate, s.judge.Matched(row))
	case dedup.Blank:
		s.counts.KeptEmpty++
	}
	s.counts.Written++
	return s.sink.Keep(row)
}

func (s *saving) problem(problem *sheet.Problem) error {
	if !s.skipProblems {
		return &sheet.Problem{Line: problem.Line, Message: problem.Message + " (or set skipProblems to leave such lines out)"}
	}
	s.counts.Read++
	s.counts.Dropped[model.DropUnreadable]++
	return s.sink.Drop(nil, model.DropUnreadable, fmt.Append(nil, "line ", problem.Line))
}
