package screen

import (
	"context"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// nearestShown is how many sources, and how many children, a package's detail names.
const nearestShown = 5

// relation is what one package is to another.
type relation string

const (
	parent   relation = "parent"
	excluded relation = "without"
	child    relation = "child"
)

// relative is a package in another's lineage. Of one that is deleted only the code is known.
type relative struct {
	model.Package
	relation relation
}

func (r relative) deleted() bool { return r.PullStatus == model.PullNew }

// sourcesOf lists the packages that one was made from.
func sourcesOf(pkg model.Package) []model.PackageCode {
	if pkg.Operation == nil {
		return pkg.Parents
	}
	return slices.Concat(pkg.Parents, pkg.Operation.Without)
}

func relationTo(pkg model.Package, other model.PackageCode) relation {
	switch {
	case slices.Contains(pkg.Parents, other):
		return parent
	case slices.Contains(sourcesOf(pkg), other):
		return excluded
	}
	return child
}

func (d *desk) readSources(ctx context.Context, pkg model.Package, most int) (sources []relative, err error) {
	codes := sourcesOf(pkg)
	for _, code := range codes[:min(len(codes), most)] {
		source, err := d.API.Package(ctx, code)
		if err != nil && model.CodeOf(err) != model.CodeNotFound {
			return nil, err
		}
		source.PackageCode = code
		sources = append(sources, relative{source, relationTo(pkg, code)})
	}
	return sources, nil
}

// nearest gives the first of a package's sources and children.
func (d *desk) nearest(ctx context.Context, pkg model.Package) ([]relative, error) {
	family, err := d.readSources(ctx, pkg, nearestShown)
	if err != nil {
		return nil, err
	}
	children, err := d.API.Packages(ctx, model.PackageFilter{Parent: pkg.PackageCode, Page: model.Page{Limit: nearestShown}})
	for _, made := range children.Items {
		family = append(family, relative{made, child})
	}
	return family, err
}

func (d *desk) describeLineage(doc *widget.Doc, family []relative, err error) {
	if len(family) == 0 && err == nil {
		return
	}
	doc.Heading(lang.T("Lineage"), lang.F("%s%s lists all, to open", unless(len(family) < nearestShown, lang.T("the nearest; ")), keys.Lineage.Label))
	for _, r := range family {
		name, state := r.PackageName, d.pull(r.Package)
		if r.deleted() {
			name, state = string(r.PackageCode), widget.Faint(lang.T("deleted"))
		} else if isReady(r.Package) {
			state.Text = people(r.PeopleNumber)
		}
		doc.Add(widget.Faint(widget.Fit(lang.T(string(r.relation)), 10)), widget.Plain(widget.Abridge(name, doc.Width/2)+"  "), state)
	}
	if err != nil {
		doc.Text(theme.Bad, "✗ "+err.Error())
	}
}

// openLineage lists a package's sources and then its children, with every key of Packages.
func (d *desk) openLineage(pkg model.Package) ui.Action {
	return action(keys.Lineage, unless(pkg.PackageCode != "", lang.T(noPackage)), func() tea.Cmd {
		spec := d.packageList(lang.F("Lineage of %s", model.Quote(pkg.PackageName)), model.PackageFilter{Parent: pkg.PackageCode})
		spec.Empty, spec.HasFaults = lang.T("No package is left that it was made from, and none was made from it."), false
		spec.Columns[len(spec.Columns)-1].Extra = true // The age makes room for the relation.
		spec.Columns = slices.Insert(spec.Columns, 0, packageColumn{Title: lang.T("IS"), Width: 7, Cell: func(other model.Package) widget.Span {
			return widget.Faint(lang.T(string(relationTo(pkg, other.PackageCode))))
		}})
		fetchChildren := spec.Fetch
		spec.Fetch = func(ctx context.Context, query widget.Query) (packageList, error) {
			list, err := fetchChildren(ctx, query)
			if err != nil || query.Cursor != "" {
				return list, err
			}
			sources, err := d.readSources(ctx, pkg, len(sourcesOf(pkg)))
			for _, source := range slices.Backward(sources) {
				if !source.deleted() && query.Finds(source.PackageName) {
					list.Items = slices.Insert(list.Items, 0, source.Package)
				}
			}
			return list, err
		}
		return d.Open(&packages{desk: d, List: widget.NewList(d.Env, spec)})
	})
}
