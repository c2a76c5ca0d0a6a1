package hourly

import (
	"context"
	"slices"
	"strconv"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/operation"
	"crowdpick/pipeline/rows"
	"crowdpick/store"
)

// clear takes the push's outcomes into the pending messages, and removes what is past its time.
func (s *stage) clear(ctx context.Context) error {
	if s.run.PushID != 0 {
		push, err := s.Store.Push(s.run.PushID)
		if err == nil {
			err = s.record(ctx, &s.run, push)
		}
		if err != nil {
			return err
		}
	}
	if err := s.Store.ExpireMessages(s.settings, s.run.JudgedAt); err != nil {
		return err
	}
	// A conflict is a store too busy to sweep, and the next run makes up for it.
	if err := s.Store.ExpireRuns(s.settings.Keep); err != nil && model.CodeOf(err) != model.CodeConflict {
		return err
	}
	return s.Store.FinishStage(s.run)
}

func over(push model.Push) bool { return push.Over() && !push.Closing }

// record must be given the push as it was before its people are read: only one that was over then sends no more.
func (s *stage) record(ctx context.Context, run *model.MessageRun, push model.Push) error {
	by := store.SentBy{PushID: push.PushID, Over: over(push), Again: run.Stage == model.RunDone}
	typeAt, versionAt := operation.Place(push.Columns, config.ColumnType), operation.Place(push.Columns, config.ColumnVersion)
	addressAt := max(operation.Place(push.Columns, s.settings.Address), 0)
	var batch []store.Sent
	spared, err := s.pushes.Spared(push)
	if err != nil {
		return err
	}
	var at uint32
	err = s.pushes.EachOutcome(ctx, push.PushID, func(row rows.Row, outcome model.Outcome) error {
		if outcome == model.OutcomeFailed && spared.Contains(at) {
			outcome = model.OutcomeSkipped // Like that, it is free for the next run.
		}
		at++
		version, err := strconv.ParseUint(string(row[versionAt]), 10, 64)
		if err != nil {
			return err
		}
		sent := store.Sent{UserID: string(row[0]), Type: model.MessageType(row[typeAt]), Version: version, Outcome: outcome, Address: addressDigest(string(row[addressAt]))}
		if batch = append(batch, sent); len(batch) == rowsPerCommit {
			batch, err = batch[:0], s.Store.RecordSent(by, batch)
		}
		return err
	})
	if err == nil {
		err = s.Store.RecordSent(by, batch)
	}
	if err == nil {
		run.Outcomes, run.Reasons, run.PushOver = push.Counts, slices.Clone(push.Reasons), by.Over
	}
	return err
}

// catchUp takes in what the pushes of earlier runs have done since, by retries and late results.
func (s *stage) catchUp(ctx context.Context) error {
	runs, err := s.Store.RunsAwaited()
	for i := 0; i < len(runs) && err == nil; i++ {
		// Where retention has removed the outcomes, the messages stay unconfirmed, which sends nothing twice.
		if err = s.catchUpOn(ctx, runs[i]); model.CodeOf(err) == model.CodeNotFound || model.CodeOf(err) == model.CodeRemoved {
			err = nil
		}
	}
	return err
}

func (s *stage) catchUpOn(ctx context.Context, run model.MessageRun) error {
	push, err := s.Store.Push(run.PushID)
	if err != nil {
		return err
	}
	// A push with no retry left would keep its failed people's messages from this run.
	if push.PushStatus == model.PushFailed && push.NextRetryAt.IsZero() && push.Counts.Pending == 0 && push.Hold == "" && !push.Paused {
		if push, err = s.pushes.End(ctx, system, model.PushRef{PushID: push.PushID}); err != nil {
			return err
		}
	}
	if push.Counts == run.Outcomes && over(push) == run.PushOver {
		return nil
	}
	if err := s.record(ctx, &run, push); err != nil {
		return err
	}
	return s.Store.NoteRun(run)
}
