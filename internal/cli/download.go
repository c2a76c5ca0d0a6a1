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
	"github.com/spf13/pflag"

	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

func packageDownload(r *remote) *cobra.Command {
	var file outputFile
	cmd := r.packageVerb(&cobra.Command{
		Use:     "download PACKAGE",
		Short:   "Fetch a package as CSV, checked against its checksum, or as xlsx",
		Long:    "A workbook's cells are text. The download is audited.",
		Example: "  crowdpick package download \"vip week 12\" -o vip.csv\n  crowdpick package download \"vip week 12\" -o vip.xlsx\n  crowdpick package download \"vip week 12\" | wc -l",
		Args:    cobra.MatchAll(takes("PACKAGE"), file.check(r, "a package", "package sample")),
	}, func(ctx context.Context, c call, pkg model.Package) error {
		err := file.write(ctx, func(ctx context.Context, w io.Writer) error { return c.download(ctx, pkg, file.format, w) })
		if err != nil || file.streams() {
			return err
		}
		return c.print(pkg, line("Saved %s people to %s", display.Count(pkg.PeopleNumber), file.path))
	})
	file.addFlags(cmd.Flags())
	return cmd
}

// outputFile holds the flags of a verb that fetches rows of people.
type outputFile struct {
	path   string
	format model.FileFormat
}

func (o *outputFile) addFlags(flags *pflag.FlagSet) {
	flags.StringVarP(&o.path, "output", "o", "-", "write or replace `FILE`, whole or not at all and for its owner only; - is standard output, which must be no terminal and is whole only at exit status 0")
	flags.Func("format", "the `FORMAT`, csv or xlsx (default: xlsx if FILE ends in .xlsx, else csv)", func(text string) error {
		if o.format = model.FileFormat(strings.ToLower(text)); o.format != model.FormatCSV && o.format != model.FormatXLSX {
			return errors.New("write csv or xlsx")
		}
		return nil
	})
}

func (o *outputFile) streams() bool { return o.path == "-" }

// check settles the format, and points from a terminal to the viewer, a verb that shows the rows masked.
func (o *outputFile) check(r *remote, what, viewer string) cobra.PositionalArgs {
	return func(*cobra.Command, []string) error {
		switch {
		case o.streams() && r.json:
			return misusef("--json needs standard output for itself; give -o FILE")
		case o.streams() && isTerminal(os.Stdout):
			// The rows are neither masked nor made harmless.
			return misusef("%s is not printed on a terminal; give -o FILE, or look with \"crowdpick %s\"", what, viewer)
		case o.format == "" && strings.EqualFold(filepath.Ext(o.path), ".xlsx"):
			o.format = model.FormatXLSX
		}
		return nil
	}
}

func (o *outputFile) write(ctx context.Context, fetch func(context.Context, io.Writer) error) error {
	if o.streams() {
		return fetch(ctx, os.Stdout)
	}
	ctx, stop := interruptible(ctx)
	defer stop()
	if err := saveWhole(o.path, func(w io.Writer) error { return fetch(ctx, w) }); err != nil {
		return fmt.Errorf("%s was not written: %w", o.path, err)
	}
	return nil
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
