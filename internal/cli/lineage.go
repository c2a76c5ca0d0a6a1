package cli

import (
	"context"

	"crowdpick/internal/model"
)

// shownChildren keeps the parts of a large cut from filling the screen.
const shownChildren = 20

// lineage lists the packages that pkg was made from, and those that were made from it.
func (c call) lineage(ctx context.Context, pkg model.Package) (t table, err error) {
	if err := c.addRelatives(ctx, &t, "Made from", pkg.Parents); err != nil {
		return nil, err
	}
	if pkg.Operation != nil {
		if err := c.addRelatives(ctx, &t, "Without", pkg.Operation.Without); err != nil {
			return nil, err
		}
	}
	children, err := c.api.Packages(ctx, model.PackageFilter{Parent: pkg.PackageCode, Page: model.Page{Limit: shownChildren}})
	label := "Made into"
	for _, child := range children.Items {
		t.fact(label, packageTitle(child))
		label = ""
	}
	if children.Next != "" {
		t.fact(label, "for any more, see \"crowdpick package list --parent "+string(pkg.PackageCode)+"\"")
	}
	return t, err
}

func (c call) addRelatives(ctx context.Context, t *table, label string, codes []model.PackageCode) error {
	for _, code := range codes {
		switch relative, err := c.api.Package(ctx, code); {
		case model.CodeOf(err) == model.CodeNotFound:
			t.fact(label, string(code)+", since deleted")
		case err != nil:
			return err
		default:
			t.fact(label, packageTitle(relative))
		}
		label = ""
	}
	return nil
}
