package person

import (
	"errors"
	"fmt"
	"io/fs"

	"crowdpick/internal/model"
	"crowdpick/store"
)

// maxAsked bounds how many packages of a lineage are searched for one answer.
const maxAsked = 20

func (s *search) add(pkg model.Package, absence model.Absence) {
	absence.PackageCode, absence.PackageName = pkg.PackageCode, pkg.PackageName
	s.answer.Absences = append(s.answer.Absences, absence)
}

func (s *search) say(pkg model.Package, step model.AbsenceStep, format string, args ...any) {
	s.add(pkg, model.Absence{Step: step, Remark: fmt.Sprintf(format, args...)})
}

// explain tells which rows of the person a package dropped and, if it neither holds nor dropped any, why it never had them.
func (s *search) explain(trail store.Trail, held bool) error {
	pkg := describe(trail)
	s.asked[pkg.PackageCode] = true
	if trail.Package == nil {
		if !held {
			s.say(pkg, model.AbsentUntold, "the package has been deleted, and with it the record of whom it dropped")
		}
		return nil
	}
	if !pkg.FileRemovedAt.IsZero() {
		if !held {
			s.say(pkg, model.AbsentUntold, "the record of whom the package dropped was %s", model.RemovedOn(pkg.FileRemovedAt))
		}
		return nil
	}
	drops, err := s.drops(pkg)
	if errors.Is(err, fs.ErrNotExist) {
		s.note("the side file of package %s is gone, so whom it dropped cannot be told", model.Quote(pkg.PackageName))
	} else if err != nil {
		return err
	}
	for _, drop := range drops {
		s.add(pkg, s.tell(pkg, drop))
	}
	switch {
	case held || len(drops) > 0:
		return nil
	case len(pkg.Parents) > 0:
		return s.askParents(pkg)
	case pkg.RuleID != 0:
		s.tryCondition(pkg)
	case pkg.Counts.Dropped[model.DropUnreadable] > 0:
		s.say(pkg, model.AbsentFromFile, "they were not in the file that was handed in, unless on one of its %d unreadable lines", pkg.Counts.Dropped[model.DropUnreadable])
	default:
		s.say(pkg, model.AbsentFromFile, "they were not in the file that was handed in")
	}
	return nil
}

func (s *search) holds(pkg model.Package) (bool, error) {
	theirs, err := s.find(store.Trail{Package: &pkg}, s.who.in(pkg, s.normalizer))
	return len(theirs.rows) > 0, err
}

func (s *search) askParents(pkg model.Package) error {
	for _, code := range pkg.Parents {
		if s.asked[code] {
			continue
		} else if len(s.asked) >= maxAsked {
			s.note("only %d of the packages that it came from were searched; ask about the others one by one", maxAsked)
			return nil
		}
		parent, err := s.Store.Package(code)
		if model.CodeOf(err) == model.CodeNotFound {
			s.say(pkg, model.AbsentUntold, "it came from package %s, which has been deleted", code)
			continue
		} else if err != nil {
			return err
		}
		held, err := s.holds(parent)
		switch {
		case model.CodeOf(err) == model.CodeRemoved:
			s.say(pkg, model.AbsentUntold, "it came from package %s, whose file was %s", code, model.RemovedOn(parent.FileRemovedAt))
			continue
		case err != nil:
		case !held:
			err = s.explain(store.Trail{Package: &parent}, false)
		case pkg.Origin == model.OriginCut:
			err = s.askSiblings(pkg, parent)
		case pkg.Origin == model.OriginPush:
			s.say(pkg, model.AbsentByOutcome, "they are in package %s, and its push gave them another outcome than those chosen for this one", model.Quote(parent.PackageName))
		default:
			s.say(pkg, model.AbsentUntold, "they are in package %s, and the side file does not name them by this value; try their key", model.Quote(parent.PackageName))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// askSiblings finds the part of a cut that got the person.
func (s *search) askSiblings(part, whole model.Package) error {
	children, err := s.Store.Packages(model.PackageFilter{Parent: whole.PackageCode, Page: model.Page{Limit: model.MaxPageSize}})
	if err != nil {
		return err
	}
	for _, other := range children.Items {
		if other.Operation == nil || other.Operation.First != part.Operation.First || other.PackageCode == part.PackageCode || !other.PullStatus.Ready() {
			continue
		}
		if held, err := s.holds(other); err != nil && model.CodeOf(err) != model.CodeRemoved {
			return err
		} else if held {
			s.add(part, model.Absence{Step: model.AbsentByCut, KeptIn: other.PackageCode, Remark: "the cut put them in package " + model.Quote(other.PackageName)})
			return nil
		}
	}
	s.say(part, model.AbsentByCut, "the cut of package %s put them in another part", model.Quote(whole.PackageName))
	return nil
}

// tryCondition is for somebody whom a pick never read, of which there is no record.
func (s *search) tryCondition(pkg model.Package) {
	const unread = "the pick did not select them"
	source := s.Config.Get().Sources[pkg.QuotaCode]
	if source.Flow != "" {
		s.say(pkg, model.AbsentUntold, "%s, and %s is on the cluster, where a condition cannot be tried on one person", unread, pkg.QuotaCode)
		return
	}
	rule, err := s.Store.SpecOf(pkg)
	if err != nil {
		s.say(pkg, model.AbsentUntold, "%s, and its rule cannot be read: %v", unread, err)
		return
	}
	keys := s.who.keys(s.Config.Get().PeopleKey(pkg.QuotaCode))
	if s.Config.Get().IsProfiles(pkg.QuotaCode) {
		keys = append(keys, s.who.keys(model.ProfileDevice)...)
	}
	trial, err := s.Selector().Try(s.ctx, rule, pkg.CreatedAt, s.who.value, keys, s.workDir)
	if err != nil {
		s.say(pkg, model.AbsentUntold, "%s, and its condition cannot be tried now: %v", unread, err)
		return
	}
	absence := model.Absence{Today: true, Steps: trial.Steps, Values: s.shown(trial.Values...)}
	// The step to name is the one after which they were never in again.
	out := len(trial.Steps)
	for out > 0 && trial.Steps[out-1].Count == 0 {
		out--
	}
	switch {
	case !trial.Known:
		absence.Step, absence.Steps, absence.Remark = model.AbsentFromSource, nil, fmt.Sprintf("nobody in %s has this key, phone or email today", pkg.QuotaCode)
	case out == len(trial.Steps):
		absence.Step, absence.Remark = model.AbsentThen, "they meet the condition on today's data, so their data has changed since the pick"
	default:
		absence.Step, absence.Remark = model.AbsentByCondition, "on today's data they do not meet the condition, at: "+trial.Steps[out].Label
	}
	s.add(pkg, absence)
}
