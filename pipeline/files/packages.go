package files

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"

	"crowdpick/internal/model"
	"crowdpick/pipeline/rows"
)

// OpenPackage opens a package's file. Reading ends in an error, and not in io.EOF, unless the file
// is the one that was stored.
func OpenPackage(ctx context.Context, s Store, pkg model.Package) (io.ReadCloser, error) {
	if !pkg.PullStatus.Ready() {
		return nil, NotReady(pkg)
	} else if err := pkg.CheckFileKept(); err != nil {
		return nil, err
	}
	content, err := s.Open(ctx, pkg.FTPPath)
	if err != nil {
		return nil, err
	}
	return &verified{ReadCloser: content, pkg: pkg, sum: sha256.New()}, nil
}

// NotReady refuses a package that has no file yet.
func NotReady(pkg model.Package) error {
	return model.Errorf(model.CodeConflict, "package %s is at status %d (%s) and has no file; it gets one at status 3 or 6",
		model.Quote(pkg.PackageName), pkg.PullStatus, pkg.PullStatus)
}

type verified struct {
	io.ReadCloser
	pkg model.Package
	sum hash.Hash
}

func (v *verified) Read(into []byte) (int, error) {
	n, err := v.ReadCloser.Read(into)
	v.sum.Write(into[:n])
	if errors.Is(err, io.EOF) && hex.EncodeToString(v.sum.Sum(nil)) != v.pkg.SHA256 {
		return 0, changed(v.pkg)
	}
	return n, err
}

func changed(pkg model.Package) error {
	return model.Lasting("file.changed", fmt.Errorf("%s is no longer the file that was picked; generate the package again", pkg.FTPPath))
}

// EachPerson hands use the records of a package, without its header. It succeeds only if they were all, unaltered.
func EachPerson(ctx context.Context, s Store, pkg model.Package, use func(rows.Row) error) error {
	content, err := OpenPackage(ctx, s, pkg)
	if err != nil {
		return err
	}
	defer content.Close()
	reader := rows.NewReader(content)
	for header := pkg.HasHead; ; header = false {
		row, err := reader.Read()
		if failure, ours := errors.AsType[*model.Failure](err); ours {
			return failure
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil || len(row) != len(pkg.Columns):
			return changed(pkg)
		case header:
			continue
		}
		if err := use(row); err != nil {
			return err
		}
	}
}

// EachRun is EachPerson for work that copies records whole, and needs only their first so many fields.
func EachRun(ctx context.Context, s Store, pkg model.Package, fields int, use func(people []rows.Row, lines [][]byte) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	content, err := OpenPackage(ctx, s, pkg)
	if err != nil {
		return err
	}
	defer content.Close()
	header := pkg.HasHead
	err = rows.InRecords(ctx, content, fields, func(run *rows.Records) (err error) {
		people, lines := run.Rows, run.Lines
		if header && len(people) > 0 {
			people, lines, header = people[1:], lines[1:], false
		}
		if err = use(people, lines); err != nil {
			stop() // The reader may be waiting for the server.
		}
		return err
	})
	if errors.Is(err, rows.ErrMalformed) {
		return changed(pkg)
	}
	return err
}
