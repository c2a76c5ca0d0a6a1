package intake

import (
	"context"
	"io"
	"os"
	"strconv"

	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/sheet"
)

// maxProblems is how many of a file's problems are listed.
const maxProblems = 100

// Arrival is a file that has arrived whole. Call one of its methods, once.
type Arrival struct {
	intake *Intake
	upload *upload
	name   string
}

// Arrive stores a file unread, since the options by which to read it may come after it.
func (in *Intake) Arrive(caller model.Caller, name string, content io.Reader) (*Arrival, error) {
	u, err := in.shelf.add(caller.Name, content)
	if err != nil {
		return nil, err
	}
	return &Arrival{intake: in, upload: u, name: name}, nil
}

// Discard removes the file.
func (a *Arrival) Discard() { a.intake.shelf.discard(a.upload) }

func (a *Arrival) configure(options model.UploadOptions) error {
	var hasHead *bool
	if options.HasHead != "" {
		said, err := strconv.ParseBool(options.HasHead)
		if err != nil {
			return model.Invalid("hasHead", "%s is neither true nor false", model.Quote(options.HasHead))
		}
		hasHead = &said
	}
	u := a.upload
	u.options, u.operator = a.intake.sheetOptions(options.Encoding, hasHead), options.Operator
	if options.KeyField != "" {
		u.keyField = &options.KeyField
	}
	u.options.Sheet = options.Sheet
	return nil
}

// Save makes a package of the file at once.
func (a *Arrival) Save(ctx context.Context, caller model.Caller, options model.UploadOptions) (model.Package, error) {
	defer a.Discard()
	if err := a.configure(options); err != nil {
		return model.Package{}, err
	}
	return a.intake.save(ctx, caller, a.upload, model.SaveUpload{PackageName: options.PackageName, SkipProblems: options.SkipProblems})
}

// Describe reads the whole file, and keeps it for Intake.Save.
func (a *Arrival) Describe(ctx context.Context, options model.UploadOptions) (model.Upload, error) {
	described := model.Upload{UploadID: a.upload.id, FileName: a.name, Problems: []model.Problem{}}
	err := a.configure(options)
	if err == nil {
		err = a.intake.read(ctx, a.upload, func(t *table) error {
			a.upload.keyField = new(t.keyField())
			return a.intake.withBudget(func(budget *dedup.Budget) error { return a.intake.describe(ctx, t, budget.LastSet(), &described) })
		})
	}
	if err != nil {
		a.Discard()
		return model.Upload{}, err
	}
	described.ExpiresAt = a.intake.shelf.keep(a.upload)
	return described, nil
}

func (in *Intake) describe(ctx context.Context, t *table, seen *dedup.Set, described *model.Upload) error {
	described.Columns, described.KeyField, described.HasHead = t.columns, t.keyField(), t.reader.HeaderLine > 0
	described.Sample = model.Sample{Columns: t.columns, Rows: [][]string{}}
	normalize := in.normalizing(t)
	judge, err := in.prepare(t, model.SaveUpload{})
	if err != nil {
		return err
	}
	err = t.each(ctx, func(row rows.Row) error {
		if described.Records++; described.Records <= model.SampleRows {
			described.Sample.Add(normalize(row).Strings())
		}
		if t.key == sheet.NoKey {
			return nil
		}
		verdicts, err := judge.Add(seen, []rows.Row{row})
		if err == nil && verdicts[0] == dedup.Seen {
			described.Duplicates++
		}
		return dedupFailure(err)
	}, func(problem *sheet.Problem) error {
		if described.ProblemCount++; described.ProblemCount <= maxProblems {
			described.Problems = append(described.Problems, model.Problem(*problem))
		}
		return nil
	})
	if err == nil && described.Records+described.ProblemCount == 0 {
		return errNobody
	}
	return err
}

// read hands use the table in an upload.
func (in *Intake) read(ctx context.Context, u *upload, use func(*table) error) error {
	if err := in.reading.Take(ctx); err != nil {
		return err
	}
	defer in.reading.Release()
	t, err := in.openKeyed(ctx, u.keyField != nil, func() (*table, error) {
		content, err := os.Open(u.path)
		if err != nil {
			return nil, files.LocalFailure("upload", err)
		}
		t, err := openTable(ctx, in.config.Get(), content, u.options)
		if err == nil && t.doubt != nil {
			t.close()
			return nil, t.doubt
		}
		return t, err
	})
	if err != nil {
		return refusal("file", err)
	}
	defer t.close()
	if u.keyField != nil {
		if err := t.setKey(*u.keyField); err != nil {
			return err
		}
	}
	return refusal("file", use(t))
}

// normalizing gives a function that respells the phones, emails and digests of a row. Its result is valid until its next call.
func (in *Intake) normalizing(t *table) func(rows.Row) rows.Row {
	spelt := make(rows.Row, len(t.columns))
	return func(row rows.Row) rows.Row {
		for at, value := range row {
			spelt[at] = in.normalizer.Append(spelt[at][:0], dedup.KindOf(t.columns[at]), value)
		}
		return spelt
	}
}
