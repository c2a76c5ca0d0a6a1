package screen

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/builder"
	"crowdpick/tui/keys"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

const compareField = "fields"

type packageList = model.List[model.Package]

// operations holds the forms of the menu. made follows one that has queued packages.
type operations struct {
	selection
	made func([]model.Package)
}

func (s selection) operateAction(made func([]model.Package)) ui.Action {
	return action(keys.Operate, unless(len(s.packages) > 0, lang.T(noPackage)), func() tea.Cmd { return s.menu(s.deleteAction(), made) })
}

// menu lists every operation. One that does not apply says why when it is chosen.
func (s selection) menu(remove ui.Action, made func([]model.Package)) tea.Cmd {
	o := operations{s, made}
	// A package that is not ready is never just left out: an exclusion without it would keep its people.
	var unready string
	if at := slices.IndexFunc(s.packages, func(pkg model.Package) bool { return !isReady(pkg) }); at >= 0 {
		unready = lang.F("%s has no file until it is picked", model.Quote(s.packages[at].PackageName))
	}
	few := cmp.Or(unless(len(s.packages) > 1, lang.F("mark two or more with %s", keys.Mark.Label)), unready)
	one := cmp.Or(unless(len(s.packages) == 1, lang.T("it takes one package")), unready)
	entry := func(label, note, why string, run func() tea.Cmd) widget.Choice {
		if why == "" {
			return widget.Choice{Label: label, Note: note, Run: run}
		}
		return widget.Choice{Label: label, Note: lang.F("not now: %s", why), Run: func() tea.Cmd {
			s.Warn(lang.F("%s does not apply: %s", label, why))
			return nil
		}}
	}
	csv, xlsx := s.downloadAction(model.FormatCSV), s.downloadAction(model.FormatXLSX)
	s.Show(widget.NewPicker(s.Env, lang.F("Operations on %s", named(s.packages)), []widget.Choice{
		entry(lang.T("cut"), lang.T("into parts: by size, number, percent or field"), unready, o.askCut),
		entry(lang.T("merge"), lang.T("one package with each person once"), few, o.askMerge),
		entry(lang.T("exclude"), lang.T("the first marked, without the others' people"), few, o.askExclude),
		entry(lang.T("distinct"), lang.T("copies in which the earlier marked keeps a person"), few, o.askDistinct),
		entry(lang.T("overlap"), lang.T("count the people they share; makes nothing"), few, o.askOverlap),
		entry(lang.T("tag"), lang.T("add or remove tags"), "", o.askTag),
		entry(lang.T("transfer"), lang.T("give to another operator"), "", o.askTransfer),
		entry(lang.T("breakdown"), lang.T("chart its people by a profile tag"), one, func() tea.Cmd {
			return s.Open(newBreakdown(s.desk, s.packages[0].PackageName, model.BreakdownRequest{Crowd: model.Crowd{PackageCode: s.packages[0].PackageCode}}))
		}),
		entry(lang.T("publish"), lang.T("as an audience, for lookups"), one, func() tea.Cmd { return s.publishPackage(s.packages[0]) }),
		entry(lang.T("download csv"), lang.T("to this machine; audited"), csv.Why, csv.Run),
		entry(lang.T("download xlsx"), lang.T("to this machine; audited"), xlsx.Why, xlsx.Run),
		entry(lang.T("delete"), lang.T("record and file; asks first"), remove.Why, remove.Run),
	}, 0))
	return nil
}

func (o operations) codes() []model.PackageCode {
	codes := make([]model.PackageCode, len(o.packages))
	for i, pkg := range o.packages {
		codes[i] = pkg.PackageCode
	}
	return codes
}

func (o operations) sizes() string {
	return roll(o.packages, func(pkg model.Package) string { return people(pkg.PeopleNumber) })
}

func (o operations) compareInput() widget.Field {
	first := o.packages[0]
	proposed := first.KeyField
	if proposed == "" && first.Operation != nil {
		proposed = builder.Join(first.Operation.Fields)
	}
	return widget.Field{Name: compareField, Label: lang.T("Compare"), Proposed: proposed, Hint: lang.F("what identifies a person, of: %s", columnsHint(first.Columns))}
}

// ask shows a form whose call gives packages, and then says verb of them.
func (o operations) ask(spec widget.FormSpec[packageList], verb string, call func(context.Context, map[string]string) (packageList, error)) tea.Cmd {
	spec.Submit = func(values map[string]string) ui.Work[packageList] {
		// No time limit: a cut by field reads the whole file before it answers.
		return func(ctx context.Context) (packageList, error) { return call(ctx, values) }
	}
	spec.Done = func(answer packageList, stillOpen bool) tea.Cmd {
		if stillOpen && o.done != nil {
			o.done()
		}
		if stillOpen && len(answer.Items) > 0 && !slices.Contains(o.codes(), answer.Items[0].PackageCode) {
			o.made(answer.Items)
		}
		empty := slices.DeleteFunc(slices.Clone(answer.Items), func(pkg model.Package) bool { return isReady(pkg) || pkg.Remark != model.EmptyPart })
		return o.Done(verb + " " + named(answer.Items) + unless(len(empty) == 0, lang.F("; %s will be empty", named(empty))) + ".")
	}
	o.Show(widget.NewForm(o.Env, spec))
	return nil
}

func (o operations) askCut() tea.Cmd {
	var parts packageList
	cutAlready := 0 // After a refusal, a second try must not cut the earlier ones again.
	return o.ask(widget.FormSpec[packageList]{
		Title: lang.F("Cut %s", named(o.packages)), About: lang.T("Each part is a new package, and the whole stays."), Listing: o.sizes(),
		Fields: builder.CutFields(model.Cut{}, columnsHint(o.packages[0].Columns)),
	}, lang.T("Queued"), func(ctx context.Context, values map[string]string) (packageList, error) {
		cut, err := builder.ReadCut(values)
		if err != nil {
			return parts, err
		}
		for _, pkg := range o.packages[cutAlready:] {
			queued, err := o.API.Cut(ctx, model.CutRequest{PackageCode: pkg.PackageCode, Cut: cut})
			if err != nil && cutAlready > 0 {
				err = fmt.Errorf(lang.T("%w (%s left to cut, from %s on)"), err, plural(len(o.packages)-cutAlready, "package", "packages"), model.Quote(pkg.PackageName))
			}
			if err != nil {
				return parts, err
			}
			parts.Items, cutAlready = append(parts.Items, queued.Items...), cutAlready+1
		}
		return parts, nil
	})
}

func (o operations) compared(values map[string]string) model.DistinctRequest {
	return model.DistinctRequest{PackageCodes: o.codes(), Fields: builder.Split(values[compareField])}
}

func (o operations) askMerge() tea.Cmd {
	return o.ask(widget.FormSpec[packageList]{
		Title: lang.F("Merge %s", named(o.packages)), About: lang.T("A person who is in several gets the row of the earliest:"), Listing: o.sizes(),
		Fields: []widget.Field{nameInput(stamped("merged", o.Now)), o.compareInput()},
	}, lang.T("Queued"), func(ctx context.Context, values map[string]string) (packageList, error) {
		return o.API.Merge(ctx, model.MergeRequest{DistinctRequest: o.compared(values), PackageName: values[nameField]})
	})
}

func (o operations) askExclude() tea.Cmd {
	first, others := o.packages[0], o
	others.packages = o.packages[1:]
	return o.ask(widget.FormSpec[packageList]{
		Title:   lang.F("Exclude from %s", model.Quote(first.PackageName)),
		About:   lang.F("A new package of its %s, without those in:", people(first.PeopleNumber)),
		Listing: others.sizes(),
		Fields:  []widget.Field{nameInput(stamped(first.PackageName+" rest", o.Now)), o.compareInput()},
	}, lang.T("Queued"), func(ctx context.Context, values map[string]string) (packageList, error) {
		return o.API.Exclude(ctx, model.ExcludeRequest{
			PackageCode: first.PackageCode, Without: others.codes(), PackageName: values[nameField], Fields: o.compared(values).Fields,
		})
	})
}

func (o operations) askDistinct() tea.Cmd {
	return o.ask(widget.FormSpec[packageList]{
		Title: lang.F("Distinct across %s", named(o.packages)), About: lang.T("A copy of each, without the people of those above it:"), Listing: o.sizes(),
		Fields: []widget.Field{o.compareInput()},
	}, lang.T("Queued"), func(ctx context.Context, values map[string]string) (packageList, error) {
		return o.API.Distinct(ctx, o.compared(values))
	})
}

func (o operations) askTag() tea.Cmd {
	return o.ask(widget.FormSpec[packageList]{
		Title: lang.F("Tag %s", named(o.packages)), About: lang.T("The tags now:"),
		Listing: roll(o.packages, func(pkg model.Package) string { return cmp.Or(builder.Join(pkg.Tags), lang.T("none")) }),
		Fields:  []widget.Field{{Name: tagsField, Label: lang.T("Add"), Hint: lang.T(commas)}, {Name: "remove", Label: lang.T("Remove"), Hint: lang.T(commas)}},
	}, lang.T("Changed the tags of"), func(ctx context.Context, values map[string]string) (packageList, error) {
		return o.API.Tag(ctx, model.TagRequest{PackageCodes: o.codes(), Tags: builder.Split(values[tagsField]), Remove: builder.Split(values["remove"])})
	})
}

func (o operations) askTransfer() tea.Cmd {
	return o.ask(widget.FormSpec[packageList]{
		Title: lang.F("Transfer %s", named(o.packages)), About: lang.T("The operator now:"),
		Listing: roll(o.packages, func(pkg model.Package) string { return pkg.Operator }),
		Fields:  []widget.Field{{Name: "operator", Label: lang.T("To"), Hint: lang.T("the new operator's name")}},
	}, lang.T("Transferred"), func(ctx context.Context, values map[string]string) (packageList, error) {
		return o.API.Transfer(ctx, model.TransferRequest{PackageCodes: o.codes(), Operator: values["operator"]})
	})
}
