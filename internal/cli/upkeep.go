package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"crowdpick/internal/config"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
	"crowdpick/store"
)

func checkCommand() *cobra.Command {
	return folderCommand(&cobra.Command{
		Use:     "check",
		Short:   "Check the store, the package files and the journals, while serving or stopped",
		Example: "  crowdpick check --config /etc/crowdpick/config.toml",
		Args:    takes(),
	}, func(ctx context.Context, out printer, folder dataFolder, _ []string) error {
		report, err := folder.CheckData(ctx)
		if err != nil {
			return err
		}
		var tables []table
		for _, finding := range report.Findings {
			tables = append(tables, table{{finding.Subject + ": " + finding.Problem}, {"  " + finding.Remedy}})
		}
		tables = append(tables, line("Packages: %d, files: %d, pushes: %d, problems: %d", report.Packages, report.Files, report.Pushes, report.Problems))
		if err := out.print(report, tables...); err != nil || report.Problems == 0 {
			return err
		}
		return fmt.Errorf("the check has found problems: %d", report.Problems)
	})
}

func compactCommand() *cobra.Command {
	var path string
	var out printer
	cmd := &cobra.Command{
		Use:     "compact",
		Short:   "Give the store's free space back to the disk, while the server is stopped",
		Example: "  crowdpick compact --config /etc/crowdpick/config.toml",
		Args:    takes(),
		RunE: func(*cobra.Command, []string) error {
			dir, err := config.DataDir(path)
			if err != nil {
				return err
			}
			sizes, err := store.Compact(dir)
			if errors.Is(err, store.ErrInUse) {
				return fmt.Errorf("a server is running on the data folder %s; stop it first", dir)
			} else if err != nil {
				return err
			}
			return out.print(model.List[model.Compacted]{Items: sizes}, tableOf(sizes, []string{"FILE", "BEFORE", "AFTER"}, func(size model.Compacted) []string {
				return []string{size.File, display.Bytes(size.Before), display.Bytes(size.After)}
			}))
		},
	}
	configFlag(cmd.Flags(), &path)
	cmd.Flags().BoolVar(&out.json, "json", false, "print the sizes as JSON")
	return cmd
}

func retentionCommand() *cobra.Command {
	var given model.Retention
	cmd := folderCommand(&cobra.Command{
		Use:     "retention",
		Short:   "Show what retention would remove now, and what it would keep; removes nothing",
		Example: "  crowdpick retention\n  crowdpick retention --files 90d --details 180d",
		Args: cobra.MatchAll(takes(), func(*cobra.Command, []string) error {
			return cmp.Or(given.Check("--")...)
		}),
	}, func(ctx context.Context, out printer, folder dataFolder, _ []string) error {
		report, err := folder.TryRetention(ctx, given)
		if err != nil {
			return err
		} else if report.Retention.KeepsAll() {
			return out.print(report, line("Everything is kept for ever; set [retention] in the config, or try a time with --files 90d"))
		}
		items := tableOf(report.Items, []string{"KIND", "OF", "NAME", "WOULD BE"}, func(item model.Removal) []string {
			fate := "removed"
			if item.KeptFor != "" {
				fate = "kept: " + item.KeptFor
			}
			return []string{string(item.Kind), item.Target, item.Name, fate}
		})
		if len(report.Items) == model.MaxListed {
			note("Only the first %d are listed.", model.MaxListed)
		}
		return out.print(report, items, tableOf(model.RemovalKinds, []string{"KIND", "TO REMOVE", "STILL NEEDED"}, func(kind model.RemovalKind) []string {
			return []string{string(kind), fmt.Sprint(report.Removed[kind]), fmt.Sprint(report.Kept[kind])}
		}))
	})
	for name, keep := range map[string]*model.Keep{"packages": &given.Packages, "files": &given.Files, "details": &given.Details, "history": &given.History} {
		cmd.Flags().StringVar((*string)(keep), name, "", "try this `TIME`, as 90d or forever, in place of retention."+name)
	}
	return cmd
}
