package pick

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"crowdpick/internal/model"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/selection"
)

const codeFile model.FailureCode = "cluster.file"

// returnedFile is a local copy of what an executor uploaded.
type returnedFile struct {
	*os.File
	path    string
	size    int64
	fields  []string
	hasHead bool
	// unended is true if its last line had no end, as in a file that was cut off.
	unended bool
}

func (p *Picker) fetch(ctx context.Context, dir, path string, fields []string, hasHead bool) (*returnedFile, error) {
	content, err := p.Files.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	file, err := os.CreateTemp(dir, "returned-*.csv")
	if err != nil {
		return nil, spoolFailure(err)
	}
	size, err := io.Copy(file, transform.NewReader(content, unicode.BOMOverride(transform.Nop)))
	// Another executor may leave out the last line end.
	unended := false
	if last := []byte{'\n'}; err == nil && size > 0 {
		if _, err = file.ReadAt(last, size-1); err == nil && last[0] != '\n' {
			_, err = file.WriteString("\n")
			size, unended = size+1, true
		}
	}
	if _, outside := errors.AsType[*model.Failure](err); err != nil && !outside && ctx.Err() == nil {
		err = spoolFailure(err)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &returnedFile{File: file, path: path, size: size, fields: fields, hasHead: hasHead, unended: unended}, nil
}

func (f *returnedFile) unfit(format string, args ...any) error {
	return model.Lasting(codeFile, fmt.Errorf("the executor's file %s: %s; mend the executor", f.path, fmt.Sprintf(format, args...)))
}

// each is a rows.Producer of the records, with the wanted fields in their order.
func (f *returnedFile) each(ctx context.Context, use func(rows.Row) error) error {
	reader, header := rows.NewReader(io.NewSectionReader(f, 0, f.size)), f.fields
	if f.hasHead && f.size == 0 {
		return f.unfit("it is empty, without even its header")
	} else if f.hasHead {
		first, err := reader.Read()
		if err != nil {
			return f.unfit("%v", err)
		}
		header = first.Strings()
	}
	places, wanted := make([]int, len(f.fields)), make(rows.Row, len(f.fields))
	for i, field := range f.fields {
		if places[i] = slices.IndexFunc(header, func(name string) bool { return strings.EqualFold(name, field) }); places[i] < 0 {
			return f.unfit("its header lacks %s, which the payload's selectFields has", model.Quote(field))
		}
	}
	for number := 1; ctx.Err() == nil; number++ {
		record, err := reader.Read()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return f.unfit("%v", err)
		case len(record) != len(header):
			return f.unfit("record %d has %d fields, and not %d", number, len(record), len(header))
		}
		for i, at := range places {
			wanted[i] = record[at]
		}
		if err := use(wanted); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// finish checks an executor's file, and does to it what the cluster could not.
func (p *Picker) finish(ctx context.Context, pkg model.Package, selected *selection.Selection, dir string, spool *spool) (counts model.Counts, err error) {
	execution := pkg.OpenAttempt().Execution
	file, err := p.fetch(ctx, dir, execution.FTPPath, selected.Plan.Job.Fields, pkg.HasHead)
	if err != nil {
		return counts, err
	}
	defer file.Close()
	if file.unended && execution.Report.Remark == remarkNoCallback {
		return counts, file.unfit("it ends in the middle of a line, and no callback said that it is whole")
	}
	var records int64
	if err := file.each(ctx, func(rows.Row) error { records++; return nil }); err != nil {
		return counts, err
	}
	if told := execution.Report.PeopleNumber; told != nil && *told != records {
		return counts, model.Lasting("cluster.count", fmt.Errorf("the executor reported %d people, and its file has %d; check the executor's upload", *told, records))
	}
	spool.scale = scale{expectedRows: records}
	if counts, err = selected.Finish(ctx, dir, file.each, spool); err != nil {
		return counts, err
	}
	err = p.addClusterDrops(ctx, dir, execution, spool, &counts)
	return counts, err
}

var clusterReasons = []model.DropReason{model.DropDuplicate, model.DropNoRow, model.DropExcluded, model.DropSharedContact}

// addClusterDrops adds those whom the cluster left out to the counts and the side file, if the executor told.
func (p *Picker) addClusterDrops(ctx context.Context, dir string, execution *model.Execution, spool *spool, counts *model.Counts) error {
	file, err := p.fetch(ctx, dir, returnedDrops(execution), dropsHeader, false)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	return file.each(ctx, func(row rows.Row) error {
		reason := model.DropReason(row[1])
		if !slices.Contains(clusterReasons, reason) {
			return file.unfit("a record's second field is not a reason for a drop")
		}
		counts.Read++
		counts.Dropped[reason]++
		return spool.Drop(row[0], reason, row[2])
	})
}
