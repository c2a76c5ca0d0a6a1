package hourly

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/operation"
	"crowdpick/pipeline/rows"
)

var system = model.Caller{Name: model.BySystem, Role: model.RoleAdmin}

// send starts the run's push, and ends the stage once everybody has been tried. Retries and results may follow.
func (s *stage) send(ctx context.Context) error {
	if s.run.Counts.Written == 0 {
		return s.Store.FinishStage(s.run)
	} else if s.run.PushID == 0 {
		return s.startPush(ctx)
	}
	push, err := s.Store.Push(s.run.PushID)
	if err != nil || push.PushStatus == model.PushPushing || push.PushStatus == model.PushScheduled || push.Closing {
		return err
	}
	if push.Faulty() {
		s.run.Remark = fmt.Sprintf("push %d has failed, with %s; what certainly was not sent goes with the next run", push.PushID, push.Counts)
	}
	return s.Store.FinishStage(s.run)
}

func (s *stage) startPush(ctx context.Context) error {
	// It is there already after a crash, or if an operator has pushed the package by hand.
	made, err := s.Store.Pushes(model.PushFilter{PackageCode: s.run.PackageCode})
	if err != nil {
		return err
	}
	var push model.Push
	if at := slices.IndexFunc(made.Items, func(push model.Push) bool {
		return push.PushStatus != model.PushNone && (push.Operator == model.BySystem || push.Channel == s.settings.Channel)
	}); at >= 0 {
		push = made.Items[at]
	} else if stale, err := s.discardStale(); err != nil {
		return err
	} else if stale {
		return s.Store.RemakePackage(s.run)
	} else if push, err = s.pushes.SetCrowd(ctx, system, model.SetCrowd{
		PackageCode: s.run.PackageCode, Channel: s.settings.Channel,
		Messaging: model.Messaging{Policy: s.settings.Policy, TypeColumn: config.ColumnType, NoWait: true},
	}); err != nil {
		return model.Lasting("messages.push", err)
	}
	s.run.PushID, s.run.Fault = push.PushID, ""
	return s.Store.NoteRun(s.run)
}

// discardStale reports whether the package is gone, or deletes it if its addresses and columns may be out of date.
func (s *stage) discardStale() (bool, error) {
	pkg, err := s.Store.Package(s.run.PackageCode)
	if err == nil && s.fits(pkg) && s.Store.Now().Sub(pkg.CreatedAt) < s.settings.Every.Duration {
		return false, nil
	} else if err == nil {
		_, err = s.Store.DeletePackage(model.BySystem, pkg.PackageCode)
	}
	if model.CodeOf(err) == model.CodeNotFound {
		err = nil
	}
	return true, err
}

// fits reports whether a package has the columns that the config now asks for.
func (s *stage) fits(pkg model.Package) bool {
	pkg.Columns = slices.DeleteFunc(slices.Clone(pkg.Columns), func(column model.Column) bool { return column.Withheld })
	return slices.Equal(pkg.ColumnNames(), s.settings.Columns(s.cfg.Sources[s.settings.Source].Key))
}

// outdated says why a row that its push would repeat no longer stands for what is pending, or gives "".
func (r *Runs) outdated(push model.Push, row rows.Row) (string, error) {
	settings := r.Config.Get().Messages
	if settings == nil {
		return "the hourly run has been turned off", nil
	}
	column := func(name string) string { return string(row[operation.Place(push.Columns, name)]) }
	kind := model.MessageType(column(config.ColumnType))
	version, badVersion := strconv.ParseUint(column(config.ColumnVersion), 10, 64)
	missing, badCount := strconv.Atoi(column(config.ColumnCount))
	pending, err := r.Store.PendingMessages(string(row[0]), kind, nil, 1)
	if err = cmp.Or(err, badVersion, badCount); err != nil {
		return "", err
	}
	const reason = "the message has been replaced or discarded, or has expired"
	if len(pending) == 0 {
		return reason, nil
	}
	rules, replacementWaits := settings.TypeOf(kind), false
	for _, part := range pending[0].Parts {
		if part.Version > version {
			replacementWaits = !rules.AddUp && part.LeftTo == 0
		} else if (part.LeftTo == 0 || part.LeftTo == push.PushID) && part.TS.Add(rules.Expire.Duration).After(r.Store.Now()) {
			missing--
		}
	}
	if missing <= 0 {
		return "", nil
	}
	// Stopping one row gives up its whole batch, so a replaced message may still go ahead of its replacement.
	state, err := r.Store.Hourly()
	if err != nil || replacementWaits && (state.Open == nil || state.Open.PushID == push.PushID || state.Open.PackageCode == "") {
		return "", err
	}
	return reason, nil
}
