package screen

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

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
	return action(keys.Operate, unless(len(s.packages) > 0, noPackage), func() tea.Cmd { return s.menu(s.deleteAction(), made) })
}

// menu lists every operation. One that does not apply says why when it is chosen.
func (s selection) menu(remove ui.Action, made func([]model.Package)) tea.Cmd {
	o := operations{s, made}
	// A package that is not ready is never just left out: an exclusion without it would keep its people.
	var unready string
	if at := slices.IndexFunc(s.packages, func(pkg model.Package) bool { return !isReady(pkg) }); at >= 0 {
		unready = model.Quote(s.packages[at].PackageName) + " has no file until it is picked"
	}
	few := cmp.Or(unless(len(s.packages) > 1, "mark two or more with "+keys.Mark.Label), unready)
	entry := func(label, note, why string, run func() tea.Cmd) widget.Choice {
		if why == "" {
			return widget.Choice{Label: label, Note: note, Run: run}
		}
		return widget.Choice{Label: label, Note: "not now: " + why, Run: func() tea.Cmd {
			s.Warn(label + " does not apply: " + why)
			return nil
		}}
	}
	csv, xlsx := s.downloadAction(model.FormatCSV), s.downloadAction(model.FormatXLSX)
	s.Show(widget.NewPicker(s.Env, "Operations on "+named(s.packages), []widget.Choice{
		entry("cut", "into parts: by size, number, percent or field", unready, o.askCut),
		entry("merge", "one package with each person once", few, o.askMerge),
		entry("exclude", "the first marked, without the others' people", few, o.askExclude),
		entry("distinct", "copies in which the earlier marked keeps a person", few, o.askDistinct),
		entry("overlap", "count the people they share; makes nothing", few, o.askOverlap),
		entry("tag", "add or remove tags", "", o.askTag),
		entry("transfer", "give to another operator", "", o.askTransfer),
		entry("download csv", "to this machine; audited", csv.Why, csv.Run),
		entry("download xlsx", "to this machine; audited", xlsx.Why, xlsx.Run),
		entry("delete", "record and file; asks first", remove.Why, remove.Run),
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
	return widget.Field{Name: compareField, Label: "Compare", Proposed: proposed, Hint: "what identifies a person, of: " + columnsHint(first.Columns)}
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
		return o.Done(verb + " " + named(answer.Items) + unless(len(empty) == 0, "; "+named(empty)+" will be empty") + ".")
	}
	o.Show(widget.NewForm(o.Env, spec))
	return nil
}

func (o operations) askCut() tea.Cmd {
	var parts packageList
	cutAlready := 0 // After a refusal, a second try must not cut the earlier ones again.
	return o.ask(widget.FormSpec[packageList]{
		Title: "Cut " + named(o.packages), About: "Each part is a new package, and the whole stays.", Listing: o.sizes(),
		Fields: builder.CutFields(model.Cut{}, columnsHint(o.packages[0].Columns)),
	}, "Queued", func(ctx context.Context, values map[string]string) (packageList, error) {
		cut, err := builder.ReadCut(values)
		if err != nil {
			return parts, err
		}
		for _, pkg := range o.packages[cutAlready:] {
			queued, err := o.API.Cut(ctx, model.CutRequest{PackageCode: pkg.PackageCode, Cut: cut})
			if err != nil && cutAlready > 0 {
				err = fmt.Errorf("%w (%s left to cut, from %s on)", err, plural(len(o.packages)-cutAlready, "package", "packages"), model.Quote(pkg.PackageName))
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
		Title: "Merge " + named(o.packages), About: "A person who is in several gets the row of the earliest:", Listing: o.sizes(),
		Fields: []widget.Field{nameInput(o.stamped("merged")), o.compareInput()},
	}, "Queued", func(ctx context.Context, values map[string]string) (packageList, error) {
		return o.API.Merge(ctx, model.MergeRequest{DistinctRequest: o.compared(values), PackageName: values[nameField]})
	})
}

func (o operations) askExclude() tea.Cmd {
	first, others := o.packages[0], o
	others.packages = o.packages[1:]
	return o.ask(widget.FormSpec[packageList]{
		Title:   "Exclude from " + model.Quote(first.PackageName),
		About:   "A new package of its " + people(first.PeopleNumber) + ", without those in:",
		Listing: others.sizes(),
		Fields:  []widget.Field{nameInput(o.stamped(first.PackageName + " rest")), o.compareInput()},
	}, "Queued", func(ctx context.Context, values map[string]string) (packageList, error) {
		return o.API.Exclude(ctx, model.ExcludeRequest{
			PackageCode: first.PackageCode, Without: others.codes(), PackageName: values[nameField], Fields: o.compared(values).Fields,
		})
	})
}

func (o operations) askDistinct() tea.Cmd {
	return o.ask(widget.FormSpec[packageList]{
		Title: "Distinct across " + named(o.packages), About: "A copy of each, without the people of those above it:", Listing: o.sizes(),
		Fields: []widget.Field{o.compareInput()},
	}, "Queued", func(ctx context.Context, values map[string]string) (packageList, error) {
		return o.API.Distinct(ctx, o.compared(values))
	})
}

func (o operations) askTag() tea.Cmd {
	return o.ask(widget.FormSpec[packageList]{
		Title: "Tag " + named(o.packages), About: "The tags now:",
		Listing: roll(o.packages, func(pkg model.Package) string { return cmp.Or(builder.Join(pkg.Tags), "none") }),
		Fields:  []widget.Field{{Name: tagsField, Label: "Add", Hint: commas}, {Name: "remove", Label: "Remove", Hint: commas}},
	}, "Changed the tags of", func(ctx context.Context, values map[string]string) (packageList, error) {
		return o.API.Tag(ctx, model.TagRequest{PackageCodes: o.codes(), Tags: builder.Split(values[tagsField]), Remove: builder.Split(values["remove"])})
	})
}

func (o operations) askTransfer() tea.Cmd {
	return o.ask(widget.FormSpec[packageList]{
		Title: "Transfer " + named(o.packages), About: "The operator now:",
		Listing: roll(o.packages, func(pkg model.Package) string { return pkg.Operator }),
		Fields:  []widget.Field{{Name: "operator", Label: "To", Hint: "the new operator's name"}},
	}, "Transferred", func(ctx context.Context, values map[string]string) (packageList, error) {
		return o.API.Transfer(ctx, model.TransferRequest{PackageCodes: o.codes(), Operator: values["operator"]})
	})
}
