package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"crowdpick/internal/model"
	"crowdpick/store"
)

// findRule reads the rule that has this id, or else this code, or else exactly this name.
func (c call) findRule(ctx context.Context, name string) (model.Rule, error) {
	if id, err := strconv.ParseInt(name, 10, 64); err == nil && id > 0 {
		if rule, err := c.api.Rule(ctx, model.RuleID(id), 0); model.CodeOf(err) != model.CodeNotFound {
			return rule, err
		}
	}
	found, err := c.allRules(ctx, name)
	if err != nil {
		return model.Rule{}, err
	}
	var named []model.RuleID
	for _, rule := range found {
		if string(rule.RuleCode) == name {
			return c.api.Rule(ctx, rule.RuleID, 0)
		}
		if rule.RuleName == name {
			named = append(named, rule.RuleID)
		}
	}
	switch len(named) {
	case 0:
		return model.Rule{}, fmt.Errorf("no rule has the id, code or name %s; see \"crowdpick rule list\"", model.Quote(name))
	case 1:
		return c.api.Rule(ctx, named[0], 0)
	}
	return model.Rule{}, fmt.Errorf("%d rules are named %s; give one's id: %s", len(named), model.Quote(name), strings.Trim(fmt.Sprint(named), "[]"))
}

// allRules lists every rule that a search finds, newest first.
func (c call) allRules(ctx context.Context, search string) ([]model.Rule, error) {
	return allPages(func(page model.Page) (model.List[model.Rule], error) {
		return c.api.Rules(ctx, model.RuleFilter{Search: search, Page: page})
	})
}

func allPages[T any](read func(model.Page) (model.List[T], error)) (items []T, err error) {
	page := model.Page{Limit: model.MaxPageSize}
	for more := true; more; more = page.Cursor != "" {
		list, err := read(page)
		if err != nil {
			return nil, err
		}
		items, page.Cursor = append(items, list.Items...), list.Next
	}
	return items, nil
}

// findPackage reads the package that has this code, or else exactly this name.
func (c call) findPackage(ctx context.Context, name string) (model.Package, error) {
	pkg, refusal := c.api.Package(ctx, model.PackageCode(name))
	if code := model.CodeOf(refusal); code != model.CodeNotFound && code != model.CodeInvalid {
		return pkg, refusal
	}
	page, err := c.api.Packages(ctx, model.PackageFilter{PackageName: name})
	if err != nil {
		return model.Package{}, err
	}
	for _, pkg := range page.Items {
		if pkg.PackageName == name {
			return c.api.Package(ctx, pkg.PackageCode)
		}
	}
	// The server knows whether retention has removed it.
	if name != "" && store.CodePattern.FindString(name) == name {
		return pkg, refusal
	}
	return model.Package{}, fmt.Errorf("no package has the code or name %s; see \"crowdpick package list\"", model.Quote(name))
}

// findCodes gives the codes of named packages, in order.
func (c call) findCodes(ctx context.Context, names []string) (codes []model.PackageCode, err error) {
	for _, name := range names {
		pkg, err := c.findPackage(ctx, name)
		if err != nil {
			return nil, err
		}
		codes = append(codes, pkg.PackageCode)
	}
	return codes, nil
}

// ruleIDOr gives the id of the rule that a flag names, or otherwise if it names none.
func (c call) ruleIDOr(ctx context.Context, name string, otherwise model.RuleID) (model.RuleID, error) {
	if name == "" {
		return otherwise, nil
	}
	rule, err := c.findRule(ctx, name)
	return rule.RuleID, err
}

// idOf reads an argument that can only be a number, such as "a run's id", which the command lister shows.
func idOf[ID ~int | ~int64 | ~uint64](text, what, lister string) (ID, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, misusef(`%s is not %s; "crowdpick %s" shows them`, model.Quote(text), what, lister)
	}
	return ID(id), nil
}

func (r *remote) ruleVerb(cmd *cobra.Command, run func(context.Context, call, model.Rule) error) *cobra.Command {
	return verbOn(r, cmd, call.findRule, run)
}

func (r *remote) packageVerb(cmd *cobra.Command, run func(context.Context, call, model.Package) error) *cobra.Command {
	return verbOn(r, cmd, call.findPackage, run)
}

// packagesVerb is remote.verb for a command whose arguments are all packages.
func (r *remote) packagesVerb(cmd *cobra.Command, run func(context.Context, call, []model.PackageCode) error) *cobra.Command {
	return r.verb(cmd, func(ctx context.Context, c call) error {
		codes, err := c.findCodes(ctx, c.args)
		if err != nil {
			return err
		}
		return run(ctx, c, codes)
	})
}
