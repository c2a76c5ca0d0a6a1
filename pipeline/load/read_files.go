package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/sheet"
)

const codeFile model.FailureCode = "load.file"

var userColumn = regexp.MustCompile(`(?i)^(user[ _-]?id|uid)$`)

// input is a file that is read, and how far.
type input struct {
	io.ReadCloser
	replay
	name       config.LoadFile
	size, done int64
}

func (in *input) Read(into []byte) (int, error) {
	n, err := in.ReadCloser.Read(into)
	in.done += int64(n)
	return n, err
}

func (in *input) position() (string, float64) { return in.cursor(), share(in.done, in.size) }

func (in *input) close() { _ = in.Close() }

// failure names the file in an error that is about it.
func (in *input) failure(err error) error {
	if _, ofContent := errors.AsType[*sheet.Problem](err); ofContent {
		return model.Lasting(codeFile, fmt.Errorf("%s: %w", in.name, err))
	} else if errors.Is(err, fs.ErrNotExist) {
		return model.Lasting(codeFile, fmt.Errorf("there is no file %s; put it there, or mend its path", in.name))
	}
	return err
}

func (in *input) open(ctx context.Context, stored files.Store) (err error) {
	if path, onFTP := in.name.FTPPath(); onFTP {
		if in.size, err = stored.Size(ctx, path); err == nil {
			in.ReadCloser, err = stored.Open(ctx, path)
		}
		return err
	}
	info, err := os.Stat(string(in.name))
	if err == nil && !info.Mode().IsRegular() {
		return model.Lasting(codeFile, fmt.Errorf("%s is not a plain file; name one", in.name))
	} else if err == nil {
		in.size = info.Size()
		in.ReadCloser, err = os.Open(string(in.name))
	}
	return err
}

func (a *attempt) openFile(ctx context.Context) (reader, error) {
	from := a.spec.From
	in := &input{name: from.File}
	if err := in.open(ctx, a.Files); err != nil {
		return nil, in.failure(err)
	}
	if from.Format == config.FormatJSONLines {
		return &linesReader{in, newExtractor(a.spec.Fields)}, nil
	}
	table, err := sheet.Open(ctx, in, sheet.Options{
		Encoding: cmp.Or(from.Encoding, a.config.Files.Encoding), WorkDir: a.config.Server.WorkDir(), Sheet: from.Sheet, Header: sheet.HeaderYes,
	})
	if err == nil && len(table.Columns) == 0 {
		_ = table.Close()
		err = &sheet.Problem{Message: "it is empty; it needs at least a header"}
	}
	if err != nil {
		in.close()
		return nil, in.failure(err)
	}
	return &sheetReader{in, table}, nil
}

// sheetReader reads separated text and workbooks.
type sheetReader struct {
	*input
	table *sheet.Reader
}

func (r *sheetReader) close() {
	_ = r.table.Close()
	r.input.close()
}

func (r *sheetReader) layout() (read layout) {
	for _, column := range r.table.Columns {
		if read.fields = append(read.fields, field{Column: column}); read.key == "" && userColumn.MatchString(column.Name) {
			read.key = column.Name
		}
	}
	return read
}

func (r *sheetReader) read(ctx context.Context, to *pipe) error {
	// No line is refused for a value that is not loaded.
	for at := range r.table.Columns {
		if !slices.Contains(to.from, at) {
			r.table.Columns[at] = model.Column{}
		}
	}
	if r.table.Key = sheet.NoKey; to.written.key != "" {
		r.table.Key = to.from[to.written.at(to.written.key)]
	}
	return r.failure(r.through(ctx, to, func(lines lines) error {
		return r.table.Each(ctx,
			func(line int, row rows.Row) error { return lines.row(int64(line), row) },
			func(problem *sheet.Problem) error { return lines.bad(int64(problem.Line), problem.Message) })
	}))
}

type packageReader struct {
	replay
	files files.Store
	pkg   model.Package
}

func (a *attempt) openPackage() (reader, error) {
	pkg, err := a.Store.Package(a.spec.From.Package)
	return &packageReader{files: a.Files, pkg: pkg}, err
}

func (*packageReader) close() {}

func (r *packageReader) position() (string, float64) {
	return r.cursor(), share(r.records, r.pkg.PeopleNumber)
}

func (r *packageReader) layout() layout {
	read := layout{key: r.pkg.KeyField}
	for _, column := range r.pkg.Columns {
		read.fields = append(read.fields, field{Column: column})
	}
	return read
}

func (r *packageReader) read(ctx context.Context, to *pipe) error {
	// A file is known to be unaltered only at its end, and nothing written can be taken back.
	if err := files.EachPerson(ctx, r.files, r.pkg, func(rows.Row) error { return nil }); err != nil {
		return err
	}
	return r.through(ctx, to, func(lines lines) error {
		return files.EachPerson(ctx, r.files, r.pkg, func(row rows.Row) error {
			for i, value := range row {
				if len(value) == 0 {
					row[i] = nil
				}
			}
			return lines.row(r.records+1, row)
		})
	})
}
