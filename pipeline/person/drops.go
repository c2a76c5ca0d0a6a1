package person

import (
	"fmt"
	"slices"
	"strings"

	"crowdpick/internal/model"
	"crowdpick/pipeline/operation"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/selection"
	"crowdpick/store"
)

// maxDrops bounds the drops that are told, since each may have files searched.
const maxDrops = 10

// drop is a line of a side file.
type drop struct {
	key    model.FieldValue
	reason model.DropReason
	// list is the exclusion that matched, in a pick.
	list    string
	matched []string
}

// sideKey describes what names people in a package's side file.
func (s *search) sideKey(pkg model.Package) model.Column {
	if source, known := s.Config.Get().SourceOf(pkg.QuotaCode); known && len(pkg.Parents) == 0 {
		return model.Column{Name: source.Key, Kind: source.Fields[source.Key].Kind}
	}
	return pkg.Columns[max(operation.Place(pkg.Columns, pkg.KeyField), 0)]
}

// drops reads the person's lines of a package's side file: those with their key, or with the very phone or email asked for.
func (s *search) drops(pkg model.Package) (drops []drop, err error) {
	key := s.sideKey(pkg)
	theirs := s.who.in(model.Package{PackageFile: model.PackageFile{Columns: []model.Column{key}, KeyField: key.Name}}, s.normalizer)
	contact := ""
	if strings.Contains(s.who.value, "@") {
		contact = s.normalizer.Text(model.KindEmail, s.who.value)
	} else if model.MaskPerson(s.who.value) != s.who.value {
		contact = s.normalizer.Text(model.KindPhone, s.who.value)
	}
	err = s.EachDrop(pkg, func(row rows.Row) error {
		if len(drops) == maxDrops || !theirs(row) && (contact == "" || !slices.Contains(strings.Split(string(row[2]), "|"), contact)) {
			return nil
		}
		one := drop{key: model.FieldValue{Name: key.Name, Kind: key.Kind, Value: string(row[0])}, reason: model.DropReason(row[1]), matched: strings.Split(string(row[2]), "|")}
		if pkg.Operation == nil && (one.reason == model.DropExcluded || one.reason == model.DropSharedContact) {
			one.list, one.matched = one.matched[0], one.matched[1:]
		}
		drops = append(drops, one)
		return nil
	})
	return drops, err
}

// tell puts a drop in words.
func (s *search) tell(pkg model.Package, drop drop) model.Absence {
	absence := model.Absence{Step: model.AbsenceStep(drop.reason), Key: s.shown(drop.key)[0].Value, Matched: strings.Join(drop.matched, ", ")}
	if !s.answer.Revealed {
		absence.Matched = maskMatched(drop)
	}
	row, other := drop.key.Name+" "+absence.Key, "another row"
	if keptIn, kept := s.keeper(pkg, drop); keptIn.PackageCode != "" {
		// A hash, such as md5(mobile), names nobody to a reader.
		if absence.KeptIn = keptIn.PackageCode; !strings.HasSuffix(kept.Name, ")") {
			absence.KeptKey, other = kept.Value, kept.Name+" "+kept.Value
		}
		if keptIn.PackageCode != pkg.PackageCode {
			other += " in package " + model.Quote(keptIn.PackageName)
		}
	} else if drop.reason != model.DropDuplicate {
		other = "a package that no longer shows them"
	}
	switch drop.reason {
	case model.DropDuplicate:
		absence.Remark = fmt.Sprintf("%s is a duplicate of %s, which came first and also has %s", row, other, absence.Matched)
	case model.DropTagged:
		absence.Remark = fmt.Sprintf("%s was dropped by tag dedup, for %s: see %s", row, absence.Matched, other)
	case model.DropExcluded:
		if absence.Remark = fmt.Sprintf("%s was excluded by %s, for %s", row, drop.list, absence.Matched); drop.list == "" {
			absence.Remark = fmt.Sprintf("%s was excluded, for %s: see %s", row, absence.Matched, other)
		} else if slices.Equal(drop.matched, []string{drop.key.Value}) {
			absence.Remark = fmt.Sprintf("%s was excluded by %s", row, drop.list)
		}
	case model.DropSharedContact:
		absence.Remark = fmt.Sprintf("%s shares %s with somebody whom %s excludes", row, absence.Matched, drop.list)
	case model.DropExpired, model.DropUnconfirmed, model.DropNoAddress, model.DropBadAddress, model.DropRejected:
		absence.Remark = fmt.Sprintf("a pending message of %s was left out by its hourly run, as %s", row, drop.reason)
	case model.DropLimit:
		absence.Remark = row + " came after the rule's limit was reached"
	default:
		absence.Remark = fmt.Sprintf("%s was selected, and has no row in %s", row, pkg.QuotaCode)
	}
	return absence
}

// maskMatched masks all but the row's own key, since a side file does not say of which kind a value is.
func maskMatched(drop drop) string {
	var shown []string
	for _, value := range drop.matched {
		kind := model.KindPhone
		if value == drop.key.Value {
			kind = drop.key.Kind
		} else if strings.Contains(value, "@") {
			kind = model.KindEmail
		}
		shown = append(shown, kind.Mask(value))
	}
	return strings.Join(shown, ", ")
}

// comparison gives the fields by which a drop was decided, and the packages in which its match may be.
func (s *search) comparison(pkg model.Package, reason model.DropReason) (fields []string, among []model.Package, err error) {
	var codes []model.PackageCode
	switch {
	case reason == model.DropTagged:
		among, err = s.Store.Rivals(pkg)
		return pkg.TagExclusion.Fields, among, err
	case pkg.Operation != nil:
		if fields, codes = pkg.Operation.Fields, pkg.Operation.Inputs; reason == model.DropExcluded {
			codes = pkg.Operation.Without
		}
	case reason != model.DropDuplicate:
		return nil, nil, nil
	case pkg.RuleID != 0:
		rule, err := s.Store.SpecOf(pkg)
		return rule.DistinctFields, []model.Package{pkg}, err
	default:
		among = []model.Package{pkg}
	}
	for _, code := range codes {
		if other, err := s.Store.Package(code); err == nil {
			among = append(among, other)
		}
	}
	return fields, among, nil
}

// keeper finds the row for which another was dropped, and gives its key as it may be shown.
func (s *search) keeper(pkg model.Package, drop drop) (model.Package, model.FieldValue) {
	fields, among, err := s.comparison(pkg, drop.reason)
	for i := 0; i < len(among) && err == nil; i++ {
		var kept found
		if kept, err = s.find(store.Trail{Package: &among[i]}, s.matching(among[i], fields, drop.matched)); len(kept.rows) > 0 {
			at := max(operation.Place(among[i].Columns, among[i].KeyField), 0)
			return among[i], s.shown(model.FieldValue{Name: among[i].Columns[at].Name, Kind: among[i].Columns[at].Kind, Value: kept.rows[0][at]})[0]
		}
	}
	if err != nil {
		s.note("the row that was kept could not be looked for: %v", err)
	}
	return model.Package{}, model.FieldValue{}
}

// matching gives a test of whether a row has all the values that matched. If the package lacks their
// one field, it goes by who has that value today.
func (s *search) matching(pkg model.Package, fields, matched []string) func(rows.Row) bool {
	var tests []func(rows.Row) bool
	for i, value := range matched {
		sought, at := selection.NewSought(pkg.Columns, s.normalizer), -1
		if len(fields) == len(matched) {
			at = operation.Place(pkg.Columns, fields[i])
		}
		switch {
		case value == "":
			continue
		case at >= 0:
			sought.Add(at, value)
		case len(fields) == 1:
			return s.identify(value).in(pkg, s.normalizer)
		default:
			sought.AddAnywhere(pkg.KeyField, value)
		}
		tests = append(tests, sought.In)
	}
	return func(row rows.Row) bool {
		return len(tests) > 0 && !slices.ContainsFunc(tests, func(test func(rows.Row) bool) bool { return !test(row) })
	}
}
