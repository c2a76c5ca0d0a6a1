package cli

import (
	"context"

	"github.com/spf13/cobra"

	"crowdpick/internal/client"
	"crowdpick/internal/model"
)

func packageCommand() *cobra.Command {
	r := &remote{}
	return r.group(&cobra.Command{
		Use:     "package",
		Short:   "Make, follow, combine and download packages",
		Example: "  crowdpick package generate vip --name \"vip week 12\" --wait\n  crowdpick package download \"vip week 12\" -o vip.csv",
	},
		generateCommand(r, "package"), packageBatchCommand(r), packageUpload(r), packageReceive(r),
		packageList(r), packageDetail(r), packageSample(r), packageLog(r), packageDownload(r), packageWait(r),
		packageChange(r, "cancel", "Stop a queued or running pick, or call off its retry", (*client.Client).Cancel),
		packageChange(r, "retry", "Queue a failed pick again", (*client.Client).Retry),
		packageCut(r), packageMerge(r), packageExclude(r), packageDistinct(r), packageOverlap(r),
		packageTag(r), packageTransfer(r), packagePriority(r), packageDelete(r),
	)
}

func packageList(r *remote) *cobra.Command {
	var filter model.PackageFilter
	var ruleName, parentName string
	cmd := r.verb(&cobra.Command{
		Use:     "list",
		Short:   "List packages, newest first",
		Example: "  crowdpick package list --rule vip --status 3\n  crowdpick package list --faults --json",
		Args:    takes(),
	}, func(ctx context.Context, c call) (err error) {
		if filter.RuleID, err = c.ruleIDOr(ctx, ruleName, 0); err != nil {
			return err
		}
		if parentName != "" {
			parent, err := c.findPackage(ctx, parentName)
			if err != nil {
				return err
			}
			filter.Parent = parent.PackageCode
		}
		list, err := c.api.Packages(ctx, filter)
		if err != nil {
			return err
		}
		return printList(c.printer, list, packageHeader, packageCells)
	})
	flags := cmd.Flags()
	flags.StringVar(&filter.Search, "search", "", "only packages with this `TEXT` in their name, code, rule, operator or tags")
	flags.StringVar(&ruleName, "rule", "", "only packages of this `RULE`")
	flags.Func("status", "only packages at this `STATUS`, by number or word: 1 queued, 2 pulling, 3 picked, 4 failed, 5 and 6 for tag dedup", func(text string) (err error) {
		filter.PullStatus, err = statusOf(text, model.PullQueueing, model.PullDistinctFinish)
		return err
	})
	flags.StringVar(&filter.Operator, "operator", "", "only packages of this `OPERATOR`")
	flags.StringVar(&filter.Tag, "tag", "", "only packages with this `TAG`")
	flags.StringVar(&parentName, "parent", "", "only packages that were made directly from this `PACKAGE`")
	flags.StringVar((*string)(&filter.ScheduleID), "schedule", "", "only packages of the `SCHEDULE` with this id")
	flags.BoolVar(&filter.Faults, "faults", false, "only packages whose pick failed other than by a cancel, or with a push that has failed or is held")
	flags.BoolVar(&filter.Runs, "runs", false, "only packages that a rule picked as it is written, without parts and copies")
	sortFlag(flags, &filter.Sort, model.PackageSorts)
	pageFlags(flags, &filter.Page)
	return cmd
}

func packageDetail(r *remote) *cobra.Command {
	return r.packageVerb(&cobra.Command{
		Use:   "detail PACKAGE",
		Short: "Show a package with its origin, counts and history",
		Long: `It also shows its pushes, tags, file and SQL, what it was made from and into, and each attempt's project and
execution on the cluster.`,
		Example: `  crowdpick package detail "vip week 12"`,
		Args:    takes("PACKAGE"),
	}, func(ctx context.Context, c call, pkg model.Package) error {
		if c.json {
			return c.print(pkg)
		}
		lineage, err := c.lineage(ctx, pkg)
		if err != nil {
			return err
		}
		return c.print(pkg, packageFacts(pkg), lineage, packageHistory(pkg))
	})
}

func packageSample(r *remote) *cobra.Command {
	var reveal bool
	cmd := r.packageVerb(&cobra.Command{
		Use:     "sample PACKAGE",
		Short:   "Show a package's first rows, with phones and emails masked",
		Example: `  crowdpick package sample "vip week 12"`,
		Args:    takes("PACKAGE"),
	}, func(ctx context.Context, c call, pkg model.Package) error {
		sample, err := c.api.Sample(ctx, pkg.PackageCode, reveal)
		if err != nil {
			return err
		}
		return c.print(sample, sampleTable(sample))
	})
	revealFlag(cmd.Flags(), &reveal)
	return cmd
}

// packageChange is a verb that takes nothing but the package.
func packageChange(r *remote, verb, short string, change func(*client.Client, context.Context, model.PackageCode) (model.Package, error)) *cobra.Command {
	return r.packageVerb(&cobra.Command{
		Use:     verb + " PACKAGE",
		Short:   short,
		Example: "  crowdpick package " + verb + ` "vip week 12"`,
		Args:    takes("PACKAGE"),
	}, func(ctx context.Context, c call, pkg model.Package) error {
		pkg, err := change(c.api, ctx, pkg.PackageCode)
		if err != nil {
			return err
		}
		return c.print(pkg, packageSummary(pkg))
	})
}

func packagePriority(r *remote) *cobra.Command {
	var priority priorityValue
	return r.packageVerb(&cobra.Command{
		Use:     "priority PACKAGE PRIORITY",
		Short:   "Give a queued or failed package another priority, from 0 (last) to 9 (first)",
		Example: `  crowdpick package priority "vip week 12" 9`,
		Args: cobra.MatchAll(takes("PACKAGE", "PRIORITY"), func(_ *cobra.Command, args []string) error {
			return priority.Set(args[1])
		}),
	}, func(ctx context.Context, c call, pkg model.Package) error {
		pkg, err := c.api.SetPriority(ctx, pkg.PackageCode, model.Priority(priority))
		if err != nil {
			return err
		}
		return c.print(pkg, line("%s has priority %d", packageTitle(pkg), pkg.Priority))
	})
}

func packageDelete(r *remote) *cobra.Command {
	return r.packageVerb(&cobra.Command{
		Use:     "delete PACKAGE",
		Short:   "Delete a picked or failed package and its file, without asking",
		Example: `  crowdpick package delete "vip week 12"`,
		Args:    takes("PACKAGE"),
	}, func(ctx context.Context, c call, pkg model.Package) error {
		pkg, err := c.api.DeletePackage(ctx, pkg.PackageCode)
		if err != nil {
			return err
		}
		return c.print(pkg, line("Deleted %s", packageTitle(pkg)))
	})
}
