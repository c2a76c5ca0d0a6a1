package store

import (
	"slices"

	"crowdpick/internal/model"
)

// handDownTags keeps the people of a package that is being deleted under its tags, wherever they live on.
// It refuses if that would also tag other people, whom later tag dedups would then drop.
func (t *txn) handDownTags(deleted *model.Package) error {
	if len(deleted.Tags) == 0 {
		return nil
	}
	var descendants []serial
	for key := range t.ascending(bucketByParent, numberKey(serialOf(deleted.PackageCode))) {
		descendants = append(descendants, serial(lastNumber(key)))
	}
	for _, id := range descendants {
		heir, err := t.packageAt(id)
		if err != nil {
			return err
		}
		if err := t.inheritTags(heir, deleted); err != nil {
			return err
		}
	}
	return nil
}

func (t *txn) inheritTags(heir, deleted *model.Package) error {
	var parents []*model.Package
	for _, code := range heir.Parents {
		if parent, err := t.packageByCode(code); err == nil {
			parents = append(parents, parent)
		} else if model.CodeOf(err) != model.CodeNotFound {
			return err
		}
	}
	parentsStored := len(parents) == len(heir.Parents)
	// A failed package holds nobody, and a stored link of the line answers for those after it.
	if heir.Settled() && !heir.PullStatus.Ready() || parentsStored && !slices.Contains(heir.Parents, deleted.PackageCode) {
		return nil
	}
	// A rule may select more people than those of the packages that it names.
	onlyTheirs := parentsStored && (heir.Operation != nil || heir.Origin == model.OriginPush)
	for _, tag := range deleted.Tags {
		lacks := func(pkg *model.Package) bool { return !model.HasTag(pkg.Tags, tag) }
		if lacks(heir) && (!onlyTheirs || slices.ContainsFunc(parents, lacks)) {
			return model.Errorf(model.CodeConflict, "the people of package %s are also in %s, where tag dedup would miss them; give that one the tag %s, or take the tag off this one",
				model.Quote(deleted.PackageName), model.Quote(heir.PackageName), model.Quote(tag))
		}
	}
	_, err := t.changePackage(heir, func(pkg *model.Package) error {
		return t.retag(pkg, deleted.Tags, nil, "from the deleted "+model.Quote(deleted.PackageName))
	})
	return err
}
