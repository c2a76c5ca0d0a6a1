package store

import (
	"fmt"
	"slices"
	"strings"

	"crowdpick/internal/model"
)

// Derived is a package that an operation will make.
type Derived struct {
	model.Package
	// Named is true if an operator chose the name. Any other gets a number if it is taken.
	Named bool
}

// Operate queues all the packages of one operation, whose inputs must be ready.
func (s *Store) Operate(by string, drafts []Derived) ([]model.Package, error) {
	return update(s, by, func(t *txn) ([]model.Package, error) { return t.operate(drafts) })
}

func (t *txn) operate(drafts []Derived) (made []model.Package, err error) {
	for _, code := range drafts[0].Operation.Reads() {
		if input, err := t.packageByCode(code); err != nil {
			return nil, err
		} else if !input.PullStatus.Ready() {
			return nil, wrongStatus(input, "be worked on")
		} else if err := input.CheckFileKept(); err != nil {
			return nil, err
		}
	}
	var first model.PackageCode
	for i, draft := range drafts {
		pkg := draft.Package
		if pkg.PackageCode = t.nextCode(); i == 0 {
			first = pkg.PackageCode
		}
		pkg.Operation = new(*pkg.Operation)
		pkg.Operation.First, pkg.Operation.Output, pkg.Operation.Outputs = first, i, len(drafts)
		if pkg.Ancestors, err = t.ancestors(pkg.Parents); err != nil {
			return nil, err
		}
		if !draft.Named {
			pkg.PackageName = t.freeName(pkg.PackageName)
		}
		if pkg, err = t.insert(pkg, model.EventQueued); err != nil {
			return nil, err
		}
		made = append(made, pkg)
	}
	return made, nil
}

// freeName numbers a name that crowdpick made up, if it is taken.
func (t *txn) freeName(wanted string) string {
	const numberRoom = 10
	wanted = model.Shorten(wanted, model.MaxNameLength-numberRoom)
	name := wanted
	for number := 2; t.get(bucketNames, []byte(name)) != nil; number++ {
		name = fmt.Sprintf("%s (%d)", wanted, number)
	}
	return name
}

// CutDue queues the parts that a package is to be cut into once it is ready. With none, why says why not.
func (s *Store) CutDue(code model.PackageCode, parts []Derived, why string) error {
	_, err := s.updatePackage(model.BySystem, code, func(t *txn, pkg *model.Package) error {
		if pkg.PendingCut == nil {
			return wrongStatus(pkg, "be cut again")
		}
		if pkg.PendingCut = nil; len(parts) == 0 {
			pkg.Remark = joinRemarks(pkg.Remark, why)
			t.note(pkg, model.EventNotCut, why)
			t.handOn(pkg, nil)
			return nil
		}
		t.note(pkg, model.EventCut, fmt.Sprintf("parts: %d", len(parts)))
		t.handOn(pkg, parts)
		_, err := t.operate(parts)
		return err
	})
	return err
}

// StillNeeded reports whether any package of an operation waits or runs.
func (s *Store) StillNeeded(operation model.Operation) (bool, error) {
	return view(s, func(t *txn) (bool, error) {
		first := serialOf(operation.First)
		for key := range t.ascending(bucketReaders, numberKey(serialOf(operation.Inputs[0]))) {
			if id := serial(lastNumber(key)); first <= id && id < first+serial(operation.Outputs) {
				return true, nil
			}
		}
		return false, nil
	})
}

// updateAll is one step that changes several packages, all or none.
func (s *Store) updateAll(by string, codes []model.PackageCode, change func(*txn, *model.Package) error) ([]model.Package, error) {
	return update(s, by, func(t *txn) (changed []model.Package, _ error) {
		for _, code := range codes {
			before, err := t.packageByCode(code)
			if err != nil {
				return nil, err
			}
			after, err := t.changePackage(before, func(pkg *model.Package) error { return change(t, pkg) })
			if err != nil {
				return nil, err
			}
			changed = append(changed, after)
		}
		return changed, nil
	})
}

// Tag adds and removes tags. A package that has them so already is left as it is.
func (s *Store) Tag(by string, request model.TagRequest) ([]model.Package, error) {
	return s.updateAll(by, request.PackageCodes, func(t *txn, pkg *model.Package) error {
		return t.retag(pkg, request.Tags, request.Remove, "")
	})
}

func (t *txn) retag(pkg *model.Package, added, removed []string, why string) error {
	tags := slices.DeleteFunc(model.WithTags(pkg.Tags, added), func(tag string) bool { return model.HasTag(removed, tag) })
	if len(tags) > model.MaxTags {
		return model.Invalid("tags", "package %s would have over %d tags, which is the limit; remove some", model.Quote(pkg.PackageName), model.MaxTags)
	}
	if !slices.Equal(tags, pkg.Tags) {
		t.note(pkg, model.EventTagged, joinRemarks(fmt.Sprintf("[%s] → [%s]", strings.Join(pkg.Tags, ", "), strings.Join(tags, ", ")), why))
		pkg.Tags = tags
	}
	return nil
}

// Transfer gives packages to another operator.
func (s *Store) Transfer(by string, codes []model.PackageCode, operator string) ([]model.Package, error) {
	return s.updateAll(by, codes, func(t *txn, pkg *model.Package) error {
		if pkg.Operator != operator {
			t.note(pkg, model.EventTransferred, pkg.Operator+" → "+operator)
			pkg.Operator = operator
		}
		return nil
	})
}
