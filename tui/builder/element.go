package builder

import (
	"context"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/draft"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// earlierPackage is the value of the choice that is no source.
const earlierPackage = ""

// askElement adds an element to list, or changes old: first how it joins, then whom it holds.
func (b *builder) askElement(list, old *draft.Node) tea.Cmd {
	if len(list.Children) == 0 {
		b.askWhom(list, nil, model.Union, nil)
		return nil
	}
	var options []widget.Option
	for _, set := range model.SetOperations {
		options = append(options, widget.Option{Value: string(set), Label: string(set), Note: lang.F("%s these people", setWords()[set])})
	}
	spec := widget.SelectSpec{Title: lang.T("How the element joins those above"), Options: fixed(options), Done: func(values []string) (tea.Cmd, error) {
		b.askWhom(list, old, model.SetOperation(values[0]), func() { b.askElement(list, old) })
		return nil, nil
	}}
	if old != nil {
		spec.Chosen = []string{string(old.Set())}
	}
	return b.ask(spec)
}

func (b *builder) askWhom(list, old *draft.Node, set model.SetOperation, back func()) {
	again := func() { b.askWhom(list, old, set, back) }
	chosen := string(b.draft.Keys.QuotaCode)
	if old != nil {
		if chosen = string(b.draft.SourceOf(old)); old.Element.PackageCode != "" {
			chosen = earlierPackage
		}
	}
	options := append(b.sourceOptions(), widget.Option{Value: earlierPackage, Label: lang.T("(a package)"), Note: lang.T("the people of an earlier package")})
	b.ask(widget.SelectSpec{Title: lang.T("People from"), Options: fixed(options), Chosen: []string{chosen}, Back: back, Done: func(values []string) (tea.Cmd, error) {
		element := model.Element{Type: set}
		if old != nil {
			element = old.Element
			element.Type = set
		}
		if values[0] == earlierPackage {
			return b.askPackage(list, old, element, again), nil
		}
		if values[0] != chosen || element.PackageCode != "" {
			element.QuotaCode, element.PackageCode, element.Field = "", "", ""
			if source := model.QuotaCode(values[0]); source != b.draft.Keys.QuotaCode {
				element.QuotaCode = source
			}
		}
		if old == nil || old.Element.PackageCode != "" {
			return b.askElementCondition(list, old, element, again), nil
		}
		return b.change(func() { old.Element = element }), nil
	}})
}

// askElementCondition puts the element into list only once it has its first condition.
func (b *builder) askElementCondition(list, old *draft.Node, element model.Element, back func()) tea.Cmd {
	holder := &draft.Node{Kind: draft.Element, Element: element}
	q := &question{builder: b, holder: holder, offersEveryone: true, back: back, done: func(condition *draft.Node) (*draft.Node, error) {
		if condition == nil {
			holder.Element.All = true
			return holder, list.Put(holder, old)
		}
		holder.Children = []*draft.Node{condition}
		return condition, list.Put(holder, old)
	}}
	return q.start()
}

func (b *builder) askPackage(list, old *draft.Node, element model.Element, back func()) tea.Cmd {
	var packages []model.Package
	var options []widget.Option
	if code := string(element.PackageCode); code != "" { // It leads, so that going through unchanged keeps it.
		options = []widget.Option{{Value: code, Label: code, Note: lang.T("as it is now")}}
	}
	b.ask(widget.SelectSpec{
		Title: lang.T("Package"), Hint: lang.T("The picked ones among the latest 1,000. For an older one, type its code."), Back: back,
		Options: func() []widget.Option { return options }, Codes: true, Typed: asTyped,
		Done: func(values []string) (tea.Cmd, error) {
			element.PackageCode, element.All = model.PackageCode(values[0]), false
			columns := b.catalog.source(b.draft.SourceOf(&draft.Node{Element: element})).Columns
			if at := slices.IndexFunc(packages, func(pkg model.Package) bool { return pkg.PackageCode == element.PackageCode }); at >= 0 {
				columns = slices.DeleteFunc(slices.Clone(columns), func(column model.SourceColumn) bool {
					return !slices.ContainsFunc(packages[at].Columns, func(held model.Column) bool { return held.Name == column.Name })
				})
			}
			b.askMatch(list, old, element, columns, back)
			return nil, nil
		},
	})
	fetch := func(ctx context.Context) (model.List[model.Package], error) {
		return b.API.Packages(ctx, model.PackageFilter{Page: model.Page{Limit: model.MaxPageSize}})
	}
	return ui.Ask(b.Env, fetch, func(found model.List[model.Package]) tea.Cmd {
		packages = slices.DeleteFunc(found.Items, func(pkg model.Package) bool { return !pkg.PullStatus.Ready() })
		for _, pkg := range packages {
			note := lang.F("%s  %s, %s ago", pkg.PackageCode, people(pkg.PeopleNumber), display.Age(b.Now.Sub(pkg.CreatedAt)))
			options = append(options, widget.Option{Value: string(pkg.PackageCode), Label: pkg.PackageName, Note: note})
		}
		return nil
	})
}

func (b *builder) askMatch(list, old *draft.Node, element model.Element, columns []model.SourceColumn, back func()) {
	options := []widget.Option{{Label: lang.T("(the key)"), Note: lang.T("the people whose keys it holds")}}
	for _, column := range columns {
		options = append(options, widget.Option{Value: column.Name, Label: column.Name, Note: lang.F("the people whose %s it holds", column.Name)})
	}
	b.ask(widget.SelectSpec{Title: lang.T("Match the package by"), Options: fixed(options), Chosen: []string{element.Field}, Back: back, Done: func(values []string) (tea.Cmd, error) {
		element.Field = values[0]
		node := &draft.Node{Kind: draft.Element, Element: element}
		return b.try(func() (*draft.Node, error) { return node, list.Put(node, old) })
	}})
}
