package intake

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/selection"
	"crowdpick/pipeline/sheet"
)

// Receive makes a package of a copy of a file on the FTP server, with its rows and values as they are.
func (in *Intake) Receive(ctx context.Context, caller model.Caller, request model.Receive) (model.Package, error) {
	draft, err := newDraft(caller, model.OriginReceived, request.PackageName, request.Operator, request.Tags)
	if err != nil {
		return model.Package{}, err
	}
	if unusable, ok := errors.AsType[*model.Failure](files.CheckPath(request.FTPPath)); ok {
		return model.Package{}, model.Invalid("ftpPath", "%v", unusable.Cause)
	}
	if request.PeopleNumber == nil || *request.PeopleNumber < 1 {
		return model.Package{}, model.Invalid("peopleNumber", "must say how many people the file holds, 1 or more, so that one cut short is noticed")
	}
	if err := in.reading.Take(ctx); err != nil {
		return model.Package{}, err
	}
	defer in.reading.Release()
	// A doubt about the header needs no asking here: peopleNumber settles it.
	t, err := in.openKeyed(ctx, request.KeyField != "", func() (*table, error) {
		content, err := in.picker.Files.Open(ctx, request.FTPPath)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, model.Invalid("ftpPath", "there is no file %s; put it there first, or mend its path", model.Quote(request.FTPPath))
		} else if err != nil {
			return nil, err
		}
		return openTable(ctx, in.config.Get(), content, in.sheetOptions(request.Encoding, request.HasHead))
	})
	if errors.Is(err, errNobody) {
		return model.Package{}, miscounted(*request.PeopleNumber, 0)
	} else if err != nil {
		return model.Package{}, refusal("ftpPath", err)
	}
	defer t.close()
	made, err := in.copyTable(ctx, caller, draft, t, request)
	return made, refusal("ftpPath", err)
}

func (in *Intake) copyTable(ctx context.Context, caller model.Caller, draft model.Package, t *table, request model.Receive) (model.Package, error) {
	// Nobody has seen the proposed kinds here, so a column that is only named keeps its own.
	given := slices.Clone(request.Columns)
	for at := range min(len(given), len(t.columns)) {
		given[at].Kind = cmp.Or(given[at].Kind, in.config.Get().FieldKind(given[at].Name), t.columns[at].Kind)
	}
	if err := t.setColumns(given); err != nil {
		return model.Package{}, err
	}
	if err := t.setKey(cmp.Or(request.KeyField, t.keyField())); err != nil {
		return model.Package{}, err
	}
	t.reader.Verbatim = true
	draft.Columns, draft.KeyField, draft.HasHead = t.columns, t.keyField(), t.reader.HeaderLine > 0
	return in.picker.Receive(ctx, caller.Name, draft, func(_ string, sink selection.Sink) (model.Counts, error) {
		var records int64
		err := t.each(ctx, func(row rows.Row) error {
			records++
			return sink.Keep(row)
		}, func(problem *sheet.Problem) error { return problem })
		if err == nil && records != *request.PeopleNumber {
			err = miscounted(*request.PeopleNumber, records)
		}
		return model.Counts{Read: records, Written: records}, err
	})
}

func miscounted(said, found int64) error {
	return model.Invalid("peopleNumber", "is %d, but the file holds %d; send it again once the file is whole, and say by hasHead whether its first line is a header", said, found)
}
