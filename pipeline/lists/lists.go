// Package lists reads the files that rules match against: match lists, exclusion lists and earlier packages.
package lists

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/query"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/sheet"
)

const codeRead model.FailureCode = "list.read"

// Lists reads lists. It is safe for concurrent use.
type Lists struct {
	config *config.Config
	files  files.Store
	// Package finds a package.
	Package func(model.PackageCode) (model.Package, error)
}

// New makes a Lists.
func New(cfg *config.Config, stored files.Store, packages func(model.PackageCode) (model.Package, error)) *Lists {
	return &Lists{config: cfg, files: stored, Package: packages}
}

// Each hands use a list's values. It succeeds only if they were all read.
func (l *Lists) Each(ctx context.Context, list query.List, workDir string, use func(value []byte) error) error {
	if list.Integer {
		asText := use
		use = func(value []byte) error { return asText(dedup.WholeNumber(value)) }
	}
	if pkg := list.Package; pkg != nil {
		at := slices.IndexFunc(pkg.Columns, func(column model.Column) bool { return column.Name == list.Field })
		return files.EachPerson(ctx, l.files, *pkg, func(row rows.Row) error { return use(row[at]) })
	}
	content, err := l.open(ctx, list)
	if err == nil {
		defer content.Close()
		err = sheet.EachValue(ctx, content, sheet.Field{Name: list.Field, Kind: list.Kind}, sheet.Options{Encoding: l.config.Files.Encoding, WorkDir: workDir}, use)
	}
	if _, classified := errors.AsType[*model.Failure](err); err == nil || classified || ctx.Err() != nil {
		return err
	}
	if errors.Is(err, fs.ErrNotExist) {
		return model.Lasting(codeRead, fmt.Errorf("there is no file %s; put it there, or mend its path", list.Path))
	}
	return model.Lasting(codeRead, fmt.Errorf("%s: %w", list.Path, err))
}

func (l *Lists) open(ctx context.Context, list query.List) (io.ReadCloser, error) {
	if list.Local {
		return os.Open(list.Path)
	}
	return l.files.Open(ctx, list.Path)
}
