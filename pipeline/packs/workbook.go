package packs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"

	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/rows"
)

// The limits of a download as xlsx, whose zip excelize puts together in memory.
const (
	MaxWorkbookPeople = 3_000_000
	MaxWorkbookBytes  = 128 << 20
)

// textFormat is Excel's "@", under which even a cell that is edited stays text.
const textFormat = 49

// Workbook makes an xlsx of a package and audits that. It calls begin, for where to write, only
// once the package has been read whole and verified.
func (p *Packs) Workbook(ctx context.Context, caller model.Caller, code model.PackageCode, begin func() io.Writer) error {
	pkg, err := p.store.Package(code)
	if err != nil {
		return err
	}
	people := func(use func(rows.Row) error) error { return files.EachPerson(ctx, p.files, pkg, use) }
	audit := func() error { return p.audit(caller, model.AuditDownloaded, pkg) }
	return p.WriteWorkbook(ctx, "package "+model.Quote(pkg.PackageName), pkg.PackageFile, people, audit, begin)
}

// WriteWorkbook is Workbook for any people, whom what names in a refusal.
func (p *Packs) WriteWorkbook(ctx context.Context, what string, layout model.PackageFile, people func(use func(rows.Row) error) error, audit func() error, begin func() io.Writer) error {
	if layout.PeopleNumber > MaxWorkbookPeople || layout.Bytes > MaxWorkbookBytes {
		return model.Errorf(model.CodeTooLarge, "%s is over the limit for xlsx of %d people or %d MiB; download it as CSV, or cut it first",
			what, MaxWorkbookPeople, MaxWorkbookBytes>>20)
	}
	made, err := p.spoolWorkbook(ctx, layout, people)
	if err != nil {
		return err
	}
	defer os.Remove(made.Name())
	defer made.Close()
	if err := audit(); err != nil {
		return err
	}
	_, err = io.Copy(begin(), io.NewSectionReader(made, 0, 1<<62))
	return err
}

// spoolWorkbook makes one at a time, and on disk, so that a slow caller holds neither memory nor the turn.
func (p *Packs) spoolWorkbook(ctx context.Context, layout model.PackageFile, people func(use func(rows.Row) error) error) (*os.File, error) {
	if err := p.zipping.Take(ctx); err != nil {
		return nil, err
	}
	defer p.zipping.Release()
	dir := p.config.Get().Server.WorkDir()
	made, err := os.CreateTemp(dir, "download-*.xlsx")
	if err != nil {
		return nil, files.LocalFailure("xlsx", err)
	}
	book := workbook{layout: layout, sheetRows: excelize.TotalRows}
	if err := book.write(made, dir, people); err != nil {
		return nil, errors.Join(err, made.Close(), os.Remove(made.Name()))
	}
	return made, nil
}

// workbook writes rows as text cells, on as many sheets as they need.
type workbook struct {
	layout    model.PackageFile
	sheetRows int

	file   *excelize.File
	style  int
	sheet  *excelize.StreamWriter
	sheets int
	// row is the last one written on the sheet.
	row    int
	people int64
}

func (w *workbook) write(to io.Writer, workDir string, each func(use func(rows.Row) error) error) (err error) {
	w.file = excelize.NewFile(excelize.Options{TmpDir: workDir})
	defer w.file.Close()
	if w.style, err = w.file.NewStyle(&excelize.Style{NumFmt: textFormat}); err != nil {
		return err
	}
	if err := w.nextSheet(); err != nil {
		return err
	}
	if err := each(w.add); err != nil {
		return err
	}
	if err := w.sheet.Flush(); err != nil {
		return err
	}
	return w.file.Write(to)
}

func (w *workbook) nextSheet() (err error) {
	if w.sheet != nil {
		if err := w.sheet.Flush(); err != nil {
			return err
		}
	}
	w.sheets, w.row = w.sheets+1, 0
	name := fmt.Sprint("Sheet", w.sheets)
	if _, err := w.file.NewSheet(name); err != nil {
		return err
	}
	if w.sheet, err = w.file.NewStreamWriter(name); err != nil || !w.layout.HasHead {
		return err
	}
	return w.setRow(w.layout.ColumnNames())
}

func (w *workbook) add(row rows.Row) error {
	if w.people++; w.row == w.sheetRows {
		if err := w.nextSheet(); err != nil {
			return err
		}
	}
	return w.setRow(row.Strings())
}

func (w *workbook) setRow(values []string) error {
	cells := make([]any, len(values))
	for at, value := range values {
		if !fitsCell(value) {
			return model.Errorf(model.CodeConflict, "in record %d, column %s has a control character, bytes that are no text or over %d letters, which no cell can hold; download the package as CSV",
				w.people, model.Quote(w.layout.Columns[at].Name), excelize.TotalCellChars)
		}
		cells[at] = excelize.Cell{StyleID: w.style, Value: value}
	}
	w.row++
	return w.sheet.SetRow(fmt.Sprint("A", w.row), cells)
}

// fitsCell is false for what excelize would silently cut or replace.
func fitsCell(value string) bool {
	return utf8.ValidString(value) &&
		(len(value) <= excelize.TotalCellChars || len(utf16.Encode([]rune(value))) <= excelize.TotalCellChars) &&
		!strings.ContainsFunc(value, func(letter rune) bool {
			return letter < ' ' && letter != '\t' && letter != '\n' && letter != '\r' || letter == 0xfffe || letter == 0xffff
		})
}
