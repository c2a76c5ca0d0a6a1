package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

type packageBatch = model.List[model.Package]

// operationVerb is a verb that queues packages from those that its arguments name.
func (r *remote) operationVerb(cmd *cobra.Command, ask func(context.Context, call, []model.PackageCode, model.Queueing) (packageBatch, error)) *cobra.Command {
	var queueing model.Queueing
	var wait bool
	queueingFlags(cmd.Flags(), &queueing)
	waitFlag(cmd.Flags(), &wait)
	return r.packagesVerb(cmd, func(ctx context.Context, c call, codes []model.PackageCode) error {
		made, err := ask(ctx, c, codes, queueing)
		if err != nil {
			return err
		}
		return c.queuedAll(ctx, made, wait)
	})
}

func fieldsFlag(cmd *cobra.Command, fields *[]string) {
	cmd.Flags().StringSliceVar(fields, "fields", nil, "compare people by these `COLUMNS`, with commas between (default: the first package's key)")
}

func packageCut(r *remote) *cobra.Command {
	var cut model.Cut
	cmd := r.operationVerb(&cobra.Command{
		Use:   "cut PACKAGE",
		Short: "Divide a package by size, into equal parts, by percent or by a column",
		Long:  "The package stays as it is. Say how with one of --size, --parts, --percents and --field.",
		Example: `  crowdpick package cut "vip week 12" --size 50000 --wait
  crowdpick package cut "vip week 12" --percents 90,10
  crowdpick package cut "vip week 12" --field city`,
		Args: cobra.MatchAll(takes("PACKAGE"), func(cmd *cobra.Command, _ []string) (err error) {
			cut.By, err = cutWay(cmd.Flags().Changed)
			return err
		}),
	}, func(ctx context.Context, c call, codes []model.PackageCode, queueing model.Queueing) (packageBatch, error) {
		return c.api.Cut(ctx, model.CutRequest{PackageCode: codes[0], Cut: cut, Queueing: queueing})
	})
	flags := cmd.Flags()
	flags.Int64Var(&cut.Size, "size", 0, "parts of at most `N` people")
	flags.IntVar(&cut.Parts, "parts", 0, "`N` equal parts")
	flags.Float64SliceVar(&cut.Percents, "percents", nil, "groups of these `SHARES`, which add up to 100, by a hash of the person")
	flags.Lookup("percents").DefValue = ""
	flags.StringVar(&cut.Salt, "salt", "", "with --percents, the `TEXT` that is hashed with the person (default: the rule's code)")
	flags.StringVar(&cut.Field, "field", "", "one part for each value of this `COLUMN`; with --percents, what identifies the person")
	return cmd
}

// cutWay tells the way to cut from the flags that were given.
func cutWay(given func(flag string) bool) (model.CutBy, error) {
	var ways []model.CutBy
	for way, asked := range map[model.CutBy]bool{
		model.CutBySize: given("size"), model.CutByParts: given("parts"),
		model.CutByPercent: given("percents"), model.CutByField: given("field") && !given("percents"),
	} {
		if asked {
			ways = append(ways, way)
		}
	}
	switch {
	case len(ways) != 1:
		return "", misusef("say how to cut with one of --size, --parts, --percents and --field")
	case given("salt") && !given("percents"):
		return "", misusef("--salt is only for a cut with --percents")
	}
	return ways[0], nil
}

func packageMerge(r *remote) *cobra.Command {
	var request model.MergeRequest
	cmd := r.operationVerb(&cobra.Command{
		Use:     "merge PACKAGE PACKAGE... --name NAME",
		Short:   "Make one package of the people of several, each person once",
		Example: `  crowdpick package merge "vip week 12" "fair leads" --name "spring offer" --fields mobile --wait`,
		Args:    cobra.MatchAll(takesSeveral(2, "PACKAGE"), needsName(&request.PackageName)),
	}, func(ctx context.Context, c call, codes []model.PackageCode, queueing model.Queueing) (packageBatch, error) {
		request.PackageCodes, request.Queueing = codes, queueing
		return c.api.Merge(ctx, request)
	})
	nameFlag(cmd.Flags(), &request.PackageName)
	fieldsFlag(cmd, &request.Fields)
	return cmd
}

func packageExclude(r *remote) *cobra.Command {
	var request model.ExcludeRequest
	var without []string
	cmd := r.operationVerb(&cobra.Command{
		Use:     "exclude PACKAGE --without PACKAGE --name NAME",
		Short:   "Make a copy of a package without the people of others",
		Example: `  crowdpick package exclude "vip week 12" --without "vip week 11" --without complaints --name "new vips"`,
		Args: cobra.MatchAll(takes("PACKAGE"), needsName(&request.PackageName), func(*cobra.Command, []string) error {
			if len(without) == 0 || slices.Contains(without, "") {
				return misusef("--without is missing; name a package whose people are to be left out")
			}
			return nil
		}),
	}, func(ctx context.Context, c call, codes []model.PackageCode, queueing model.Queueing) (_ packageBatch, err error) {
		if request.Without, err = c.findCodes(ctx, without); err != nil {
			return packageBatch{}, err
		}
		request.PackageCode, request.Queueing = codes[0], queueing
		return c.api.Exclude(ctx, request)
	})
	cmd.Flags().StringArrayVar(&without, "without", nil, "leave out the people of this `PACKAGE`; may be repeated")
	nameFlag(cmd.Flags(), &request.PackageName)
	fieldsFlag(cmd, &request.Fields)
	return cmd
}

func packageDistinct(r *remote) *cobra.Command {
	var fields []string
	cmd := r.operationVerb(&cobra.Command{
		Use:     "distinct PACKAGE...",
		Short:   "Copy packages so that each person is only in the first that has them",
		Example: `  crowdpick package distinct calls sms mail --fields mobile --wait`,
		Args:    takesSeveral(1, "PACKAGE"),
	}, func(ctx context.Context, c call, codes []model.PackageCode, queueing model.Queueing) (packageBatch, error) {
		return c.api.Distinct(ctx, model.DistinctRequest{PackageCodes: codes, Fields: fields, Queueing: queueing})
	})
	fieldsFlag(cmd, &fields)
	return cmd
}

func packageOverlap(r *remote) *cobra.Command {
	var fields []string
	cmd := r.packagesVerb(&cobra.Command{
		Use:     "overlap PACKAGE PACKAGE...",
		Short:   "Count the people that packages share, and make nothing",
		Long:    "It counts those in each, in only that one, in any and in all.",
		Example: `  crowdpick package overlap "vip week 11" "vip week 12"`,
		Args:    takesSeveral(2, "PACKAGE"),
	}, func(ctx context.Context, c call, codes []model.PackageCode) error {
		overlap, err := c.api.Overlap(ctx, model.OverlapRequest{PackageCodes: codes, Fields: fields})
		if err != nil {
			return err
		}
		var totals table
		totals.fact("Compared by", strings.Join(overlap.Fields, ", "))
		totals.fact("In any", display.Count(overlap.Union))
		totals.fact("In all", display.Count(overlap.Intersection))
		return c.print(overlap, tableOf(overlap.Items, []string{"CODE", "NAME", "PEOPLE", "ONLY HERE"}, func(count model.OverlapCount) []string {
			return []string{string(count.PackageCode), count.PackageName, display.Count(count.People), display.Count(count.Only)}
		}), totals)
	})
	fieldsFlag(cmd, &fields)
	return cmd
}

func packageTag(r *remote) *cobra.Command {
	var request model.TagRequest
	cmd := r.packagesVerb(&cobra.Command{
		Use:     "tag PACKAGE... --add TAG",
		Short:   "Add tags to packages or take them off, for all or none",
		Example: `  crowdpick package tag "vip week 11" "vip week 12" --add called --remove planned`,
		Args: cobra.MatchAll(takesSeveral(1, "PACKAGE"), func(*cobra.Command, []string) error {
			if len(request.Tags)+len(request.Remove) == 0 {
				return misusef("no tag is named; give --add TAG or --remove TAG")
			}
			return nil
		}),
	}, func(ctx context.Context, c call, codes []model.PackageCode) error {
		request.PackageCodes = codes
		tagged, err := c.api.Tag(ctx, request)
		if err != nil {
			return err
		}
		return printList(c.printer, tagged, []string{"CODE", "NAME", "TAGS"}, func(pkg model.Package) []string {
			return []string{string(pkg.PackageCode), pkg.PackageName, strings.Join(pkg.Tags, ", ")}
		})
	})
	cmd.Flags().StringSliceVar(&request.Tags, "add", nil, "add these `TAGS`, with commas between")
	cmd.Flags().StringSliceVar(&request.Remove, "remove", nil, "take off these `TAGS`")
	return cmd
}

func packageTransfer(r *remote) *cobra.Command {
	var operator string
	cmd := r.packagesVerb(&cobra.Command{
		Use:     "transfer PACKAGE... --to OPERATOR",
		Short:   "Give packages to another operator, all or none",
		Example: `  crowdpick package transfer "vip week 11" "vip week 12" --to retention`,
		Args:    cobra.MatchAll(takesSeveral(1, "PACKAGE"), needs("to", &operator, "name the operator who is to own them")),
	}, func(ctx context.Context, c call, codes []model.PackageCode) error {
		moved, err := c.api.Transfer(ctx, model.TransferRequest{PackageCodes: codes, Operator: operator})
		if err != nil {
			return err
		}
		var text table
		for _, pkg := range moved.Items {
			text = append(text, []string{fmt.Sprintf("%s belongs to %s", packageTitle(pkg), pkg.Operator)})
		}
		return c.print(moved, text)
	})
	cmd.Flags().StringVar(&operator, "to", "", "the `OPERATOR` who is to own them")
	return cmd
}
