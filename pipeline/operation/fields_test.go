package operation

import (
	"slices"
	"testing"

	"crowdpick/internal/model"
)

func TestPhoneUnderAnotherNameIsCompared(t *testing.T) {
	w := newWorld(t, "")
	ours := w.add([]string{"id", "mobile"}, true, column("mobile", "13800000001", "13800000002"))
	theirs := w.add([]string{"tel"}, true, column("tel", "+86 13800000002", "13800000003"))
	theirs.Columns[0].Kind, theirs.KeyField = model.KindPhone, "tel"
	for _, fields := range [][]string{{"mobile"}, {"tel"}} {
		run := func(kind model.Origin, inputs int) []*result {
			return w.run(model.Operation{Kind: kind, Fields: fields}, inputs, ours, theirs)
		}
		equal(t, "excluded", run(model.OriginExclude, 1)[0].kept, [][]string{{"", "13800000001"}})
		copied := run(model.OriginDistinct, 2)[1]
		equal(t, "distinct", copied.kept, [][]string{{"13800000003"}})
		equal(t, "its column", copied.Columns[0].Name, "tel")
		merged := run(model.OriginMerge, 2)[0]
		equal(t, "merged", merged.kept, [][]string{{"", "13800000001"}, {"", "13800000002"}, {"", "13800000003"}})
		equal(t, "their columns", merged.Columns, []model.Column{{Name: "id"}, {Name: fields[0], Kind: model.KindPhone}})
		overlap, err := w.Overlap(t.Context(), []model.Package{ours, theirs}, fields, t.TempDir())
		check(t, err)
		equal(t, "in any and in all", []int64{overlap.Union, overlap.Intersection}, []int64{3, 1})
	}
}

func TestBareListIsComparedWithTheKey(t *testing.T) {
	w := newWorld(t, "")
	ours, list := w.add([]string{"city", "id"}, true, column("id", "1", "2")), w.add([]string{"column1"}, false, column("column1", "2", "3"))
	ours.KeyField, ours.QuotaCode = "id", "people"
	equal(t, "without the list", w.run(model.Operation{Kind: model.OriginExclude}, 1, ours, list)[0].kept, [][]string{{"", "1"}})
	equal(t, "from the list", w.run(model.Operation{Kind: model.OriginExclude}, 1, list, ours)[0].kept, [][]string{{"3"}})
}

func TestAColumnIsNeverGuessed(t *testing.T) {
	pkg := func(source model.QuotaCode, columns ...model.Column) model.Package {
		return model.Package{PackageName: "p", QuotaCode: source, PackageFile: model.PackageFile{Columns: columns, KeyField: columns[0].Name}}
	}
	phone := func(name string) model.Column { return model.Column{Name: name, Kind: model.KindPhone} }
	ours := pkg("people", model.Column{Name: "id"}, phone("mobile"), phone("home"), model.Column{Name: "city"})
	for what, c := range map[string]struct {
		other  model.Package
		fields []string
		words  string
	}{
		"two phones":            {pkg("", phone("a"), phone("b")), []string{"mobile"}, `column "mobile"`},
		"our other phone":       {pkg("", phone("home")), []string{"mobile"}, `column "mobile"`},
		"one column for two":    {pkg("", phone("tel")), []string{"mobile", "home"}, `column "home"`},
		"digests":               {pkg("", model.Column{Name: "tel", Kind: model.KindPhone, Hash: model.HashMD5}), []string{"mobile"}, "hashed with md5"},
		"another source's key":  {pkg("orders", model.Column{Name: "order_id"}), nil, `column "id"`},
		"a file's own numbers":  {pkg("", model.Column{Name: "row"}, phone("tel")), nil, `compare by "mobile"`},
		"phones against a key":  {pkg("", phone("column1")), nil, `compare by "mobile"`},
		"a list against no key": {pkg("", model.Column{Name: "column1"}), []string{"city"}, `column "city"`},
	} {
		t.Run(what, func(t *testing.T) {
			before := slices.Clone(c.other.Columns)
			_, err := SharedFields(c.fields, []model.Package{ours, c.other})
			refused(t, err, c.words)
			equal(t, "the package's columns", c.other.Columns, before)
		})
	}
}
