package unsubscribe

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"crowdpick/internal/model"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/sheet"
)

const (
	// maxLists bounds what a row is looked up in.
	maxLists                = 100
	valueColumn, typeColumn = "value", "type"
)

// Upload stores a list. One line that cannot be read refuses it all, since that person would go on being contacted.
func (u *Unsubscribes) Upload(ctx context.Context, caller model.Caller, options model.UnsubscribeUpload, content io.Reader) (list model.UnsubscribeSource, err error) {
	defer func() {
		if problem, ok := errors.AsType[*sheet.Problem](err); ok {
			err = model.Invalid("file", "%v; nobody was unsubscribed", problem)
		}
	}()
	if list.Name, err = model.CleanName("name", options.Name); err != nil {
		return list, err
	}
	if _, err = cleanTypes(options.Type); err != nil {
		return list, err
	}
	if err := u.uploading.Take(ctx); err != nil {
		return list, err
	}
	defer u.uploading.Release()
	if lists, err := u.Store.UnsubscribeLists(); err != nil {
		return list, err
	} else if len(lists) >= maxLists {
		return list, model.Errorf(model.CodeConflict, "there are %d lists, which is the limit; upload several as one, and delete those", maxLists)
	}
	file, err := u.open(ctx, options, content)
	if err != nil {
		return list, err
	}
	defer file.Close()
	for _, at := range file.values {
		list.Columns = append(list.Columns, file.Columns[at].Name)
	}
	return u.Store.AddUnsubscribeList(caller.Name, list, func(use func([]byte, model.MessageType) error) error {
		return file.each(ctx, options.Type, use)
	})
}

var errNobody = model.Invalid("file", "lists nobody; write one key, phone or email a line")

// listFile is a file with the places of its values, and that of their type or -1.
type listFile struct {
	*sheet.Reader
	values []int
	typeAt int
}

func (u *Unsubscribes) open(ctx context.Context, options model.UnsubscribeUpload, content io.Reader) (*listFile, error) {
	cfg := u.Config.Get()
	reading := sheet.Options{Encoding: cmp.Or(options.Encoding, cfg.Files.Encoding), WorkDir: cfg.Server.WorkDir(), Sheet: options.Sheet}
	if options.HasHead != nil {
		reading.Header = map[bool]sheet.HeaderMode{true: sheet.HeaderYes, false: sheet.HeaderNo}[*options.HasHead]
	}
	reader, err := sheet.Open(ctx, content, reading)
	if err != nil {
		return nil, err
	}
	file := &listFile{Reader: reader}
	if err := file.choose(options.Columns); err != nil {
		return nil, errors.Join(err, reader.Close())
	}
	return file, nil
}

func (f *listFile) place(name string) int {
	return slices.IndexFunc(f.Columns, func(column model.Column) bool { return sheet.SameName(column.Name, name) })
}

func (f *listFile) names() (names []string) {
	for _, column := range f.Columns {
		names = append(names, model.MaskText(column.Name))
	}
	return names
}

// choose takes the named columns, or else value, or the only one, or else every phone and email.
// A key is never guessed among several columns, as it may be a line's number.
func (f *listFile) choose(named string) error {
	if len(f.Columns) == 0 {
		return errNobody
	} else if f.Doubt != nil {
		return f.Doubt
	}
	f.typeAt, f.Key = f.place(typeColumn), sheet.NoKey
	if named == "" && f.place(valueColumn) >= 0 {
		named = valueColumn
	}
	for name := range strings.FieldsFuncSeq(named, func(letter rune) bool { return letter == ',' }) {
		at := f.place(strings.TrimSpace(name))
		if at < 0 {
			return model.Invalid("columns", "the file has an %s", model.Unknown("column", name, f.names()))
		}
		f.values = append(f.values, at)
	}
	for at, column := range f.Columns {
		lone := at != f.typeAt && len(f.Columns) == 1+min(f.typeAt+1, 1)
		if named == "" && (lone || column.Kind == model.KindPhone || column.Kind == model.KindEmail) {
			f.values = append(f.values, at)
		}
		// Such a column may mix keys, phones and emails.
		if !slices.Contains(f.values, at) || sheet.SameName(column.Name, valueColumn) || lone && f.HeaderLine == 0 {
			f.Columns[at].Kind = model.KindPlain
		}
		if slices.Contains(f.values, at) && f.Columns[at].Kind == model.KindPlain {
			f.Key = at
		}
	}
	if len(f.values) == 0 {
		return model.Invalid("columns", "is needed, as none of the file's %d columns holds phones or emails; name the one that holds keys", len(f.Columns))
	}
	return nil
}

func (f *listFile) each(ctx context.Context, fallback model.MessageType, use func([]byte, model.MessageType) error) error {
	anybody := false
	err := f.Each(ctx, func(line int, row rows.Row) error {
		var written model.MessageType
		if f.typeAt >= 0 {
			written = model.MessageType(row[f.typeAt])
		}
		if f.losesSomebody(row) {
			return &sheet.Problem{Line: line, Message: "it has no value in the columns that are taken; fill one in, delete the line, or name the column of its key among the columns too"}
		}
		for _, at := range f.values {
			if len(row[at]) == 0 {
				continue
			}
			wanted, err := understand(string(row[at]), written, fallback)
			if err != nil {
				return &sheet.Problem{Line: line, Message: err.Error()}
			}
			anybody = true
			if err := wanted.each(use); err != nil {
				return err
			}
		}
		return nil
	}, func(problem *sheet.Problem) error { return problem })
	if err == nil && !anybody {
		return errNobody
	}
	return err
}

// losesSomebody reports whether a row says something, and nothing by which its person would be stopped.
func (f *listFile) losesSomebody(row rows.Row) bool {
	return !slices.ContainsFunc(f.values, func(at int) bool { return len(row[at]) > 0 }) &&
		slices.ContainsFunc(row, func(cell []byte) bool { return len(cell) > 0 && !sheet.IsPlaceholder(string(cell)) })
}

// DeleteList removes an uploaded list, whose people may then be contacted again.
func (u *Unsubscribes) DeleteList(ctx context.Context, caller model.Caller, ref model.UnsubscribeListRef) (model.UnsubscribeSource, error) {
	if _, err := model.CleanName("name", ref.Name); err != nil {
		return model.UnsubscribeSource{}, err
	}
	if err := u.loading.Take(ctx); err != nil {
		return model.UnsubscribeSource{}, err
	}
	defer u.loading.Release()
	delete(u.lists, ref.Name)
	return u.Store.DeleteUnsubscribeList(caller.Name, ref.Name)
}

// Sources lists the uploaded lists and the tables, and reads those tables that are due.
func (u *Unsubscribes) Sources(ctx context.Context, _ model.Caller, _ struct{}) (list model.List[model.UnsubscribeSource], _ error) {
	if err := u.loading.Take(ctx); err != nil {
		return list, err
	}
	defer u.loading.Release()
	lists, err := u.Store.UnsubscribeLists()
	list.Items = append([]model.UnsubscribeSource{}, lists...)
	cfg := u.Config.Get()
	for _, name := range cfg.UnsubscribeNames() {
		if table, err := u.currentTable(ctx, cfg, name); err != nil {
			list.Items = append(list.Items, model.UnsubscribeSource{Origin: model.ViaTable, Name: name, Problem: err.Error()})
		} else {
			list.Items = append(list.Items, table.UnsubscribeSource)
		}
	}
	return list, err
}
