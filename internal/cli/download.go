package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

func packageDownload(r *remote) *cobra.Command {
	var output string
	var format model.FileFormat
	cmd := r.packageVerb(&cobra.Command{
		Use:     "download PACKAGE",
		Short:   "Fetch a package as CSV, checked against its checksum, or as xlsx",
		Example: "  crowdpick package download \"vip week 12\" -o vip.csv\n  crowdpick package download \"vip week 12\" -o vip.xlsx\n  crowdpick package download \"vip week 12\" | wc -l",
		Args: cobra.MatchAll(takes("PACKAGE"), func(*cobra.Command, []string) error {
			switch {
			case output == "-" && r.json:
				return misusef("--json needs standard output for itself; give -o FILE")
			case output == "-" && isTerminal(os.Stdout):
				// The rows are neither masked nor made harmless.
				return misusef("a package is not printed on a terminal; give -o FILE, or look with \"crowdpick package sample\"")
			}
			return nil
		}),
	}, func(ctx context.Context, c call, pkg model.Package) error {
		if format == "" && strings.EqualFold(filepath.Ext(output), ".xlsx") {
			format = model.FormatXLSX
		}
		if output == "-" {
			return c.download(ctx, pkg, format, os.Stdout)
		}
		ctx, stop := interruptible(ctx)
		defer stop()
		if err := saveWhole(output, func(w io.Writer) error { return c.download(ctx, pkg, format, w) }); err != nil {
			return fmt.Errorf("%s was not written: %w", output, err)
		}
		return c.print(pkg, line("Saved %s people to %s", display.Count(pkg.PeopleNumber), output))
	})
	cmd.Flags().StringVarP(&output, "output", "o", "-", "write to `FILE`, whole or not at all; - is standard output")
	cmd.Flags().Func("format", "the `FORMAT`, csv or xlsx (default: xlsx if FILE ends in .xlsx, else csv)", func(text string) error {
		if format = model.FileFormat(strings.ToLower(text)); format != model.FormatCSV && format != model.FormatXLSX {
			return errors.New("write csv or xlsx")
		}
		return nil
	})
	return cmd
}

func (c call) download(ctx context.Context, pkg model.Package, format model.FileFormat, to io.Writer) error {
	if format == model.FormatXLSX {
		return c.api.DownloadWorkbook(ctx, pkg.PackageCode, to)
	}
	return c.api.Download(ctx, pkg, to)
}

// saveWhole replaces the file at path only once write has succeeded. Only its owner may read it.
func saveWhole(path string, write func(io.Writer) error) error {
	if old, err := os.Lstat(path); err == nil && !old.Mode().IsRegular() {
		return errors.New("it is a folder, link or device; name an ordinary file, or redirect standard output")
	}
	part, err := os.CreateTemp(filepath.Dir(path), ".crowdpick-*.part")
	if err != nil {
		return err
	}
	defer os.Remove(part.Name())
	if err := errors.Join(write(part), part.Sync(), part.Close()); err != nil {
		return err
	}
	return os.Rename(part.Name(), path)
}
