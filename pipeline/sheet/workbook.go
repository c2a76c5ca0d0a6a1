package sheet

import (
	"archive/zip"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/xuri/excelize/v2"

	"crowdpick/internal/model"
)

// maxPartInMemory is the size past which excelize keeps a sheet or the shared strings on disk.
const maxPartInMemory = 32 << 20

// workbook reads one sheet of an xlsx. It goes through it twice in step, since excelize streams either
// the stored values, which keep long ids, or the shown ones, which know dates and leading zeros.
type workbook struct {
	dir           string
	file          *excelize.File
	stored, shown *excelize.Rows
	sheet         string
	// types is opened when it is first needed.
	types  *cellTypes
	record record
}

func openWorkbook(ctx context.Context, in io.Reader, options Options) (source, error) {
	dir, err := os.MkdirTemp(options.WorkDir, "xlsx-")
	if err != nil {
		return nil, err
	}
	w := &workbook{dir: dir}
	if err := w.open(ctx, in, options.Sheet); err != nil {
		_ = w.close()
		return nil, err
	}
	return w, nil
}

func (w *workbook) open(ctx context.Context, in io.Reader, sheet string) (err error) {
	path := filepath.Join(w.dir, "list.xlsx")
	if err := spool(path, in); err != nil {
		return err
	}
	if err := checkArchive(ctx, path); err != nil {
		return err
	}
	w.file, err = excelize.OpenFile(path, excelize.Options{TmpDir: w.dir, UnzipSizeLimit: MaxUnzippedBytes, UnzipXMLSizeLimit: maxPartInMemory})
	if err != nil {
		return damaged()
	}
	if sheet, err = w.chooseSheet(sheet); err != nil {
		return err
	}
	w.sheet = sheet
	if err := restyle(w.file); err != nil {
		return damaged()
	}
	if w.stored, err = w.file.Rows(sheet); err != nil {
		return damaged()
	}
	if w.shown, err = w.file.Rows(sheet); err != nil {
		return damaged()
	}
	return nil
}

func damaged() *Problem {
	return problemAt(0, "this is a zip archive but no xlsx workbook, or a damaged one; unpack it, or save it again as .xlsx or CSV")
}

func spool(path string, in io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	// Only Write is shown to Copy, since a file's ReadFrom wraps the errors of in.
	size, err := io.Copy(struct{ io.Writer }{file}, io.LimitReader(in, MaxWorkbookBytes+1))
	if err != nil {
		return err
	}
	if size > MaxWorkbookBytes {
		return problemAt(0, "the workbook is larger than %d MiB; save it as CSV", MaxWorkbookBytes>>20)
	}
	return file.Close()
}

// checkArchive verifies the checksums, since excelize takes a damaged sheet for a shorter one.
func checkArchive(ctx context.Context, path string) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return damaged()
	}
	defer archive.Close()
	var total uint64
	for _, part := range archive.File {
		if total += min(part.UncompressedSize64, MaxUnzippedBytes+1); total > MaxUnzippedBytes {
			return problemAt(0, "the workbook unpacks to more than %d GiB; save it as CSV", MaxUnzippedBytes>>30)
		}
	}
	for _, part := range archive.File {
		content, err := part.Open()
		if err == nil {
			_, err = io.Copy(io.Discard, cancellable{ctx, content})
			content.Close()
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			return damaged()
		}
	}
	return nil
}

func (w *workbook) chooseSheet(named string) (string, error) {
	sheets := w.file.GetSheetList()
	switch {
	case len(sheets) == 0:
		return "", damaged()
	case slices.Contains(sheets, named):
		return named, nil
	case named != "":
		return "", problemAt(0, "%s", model.MaskText(model.Unknown("sheet", named, sheets)))
	}
	var filled []string
	for _, sheet := range sheets {
		if has, err := w.hasValues(sheet); err != nil {
			return "", damaged()
		} else if has {
			filled = append(filled, sheet)
		}
	}
	if len(filled) > 1 {
		return "", problemAt(0, "the workbook has several sheets with values (%s); keep only one, or name it in the sheet option", listNames(filled))
	}
	return append(filled, sheets[0])[0], nil
}

func (w *workbook) hasValues(sheet string) (bool, error) {
	lines, err := w.file.Rows(sheet)
	if err != nil {
		return false, err
	}
	defer lines.Close()
	for lines.Next() {
		cells, err := lines.Columns(excelize.Options{RawCellValue: true})
		if err != nil || slices.ContainsFunc(cells, func(cell string) bool { return isFilled(trim([]byte(cell))) }) {
			return true, err
		}
	}
	return false, lines.Error()
}

func (w *workbook) next() (*record, error) {
	r := &w.record
	for w.stored.Next() && w.shown.Next() {
		stored, storedErr := w.stored.Columns(excelize.Options{RawCellValue: true})
		shown, shownErr := w.shown.Columns(excelize.Options{})
		if storedErr != nil || shownErr != nil {
			return nil, damaged()
		}
		// A sheet leaves out its empty cells, so no row of it is too short.
		r.line, r.cells, r.written = r.line+1, r.cells[:0], MaxColumns
		filled := 0
		for at, value := range stored {
			if at < len(shown) {
				value = cellValue(value, shown[at])
			}
			if mayBeRounded(value) {
				var err error
				if value, err = w.markIfNumber(value, at); err != nil {
					return nil, damaged()
				}
			}
			if r.cells = append(r.cells, trim([]byte(value))); isFilled(r.cells[at]) {
				filled = at + 1
			}
		}
		if filled > MaxColumns {
			return nil, tooWide(r.line)
		}
		if r.fault = nil; w.stored.GetRowOpts().Hidden {
			r.fault = problemAt(r.line, "the row is hidden or filtered out; show it if it is wanted, or delete it")
		}
		if r.cells = r.cells[:filled]; filled > 0 {
			return r, nil
		}
	}
	if w.stored.Error() != nil {
		return nil, damaged()
	}
	return nil, io.EOF
}

// markIfNumber leaves digits that are stored as text alone, since their zeros are real.
func (w *workbook) markIfNumber(digits string, at int) (_ string, err error) {
	if w.types == nil {
		if w.types, err = openCellTypes(w.file, w.sheet); err != nil {
			return "", err
		}
	}
	if isNumber, err := w.types.isNumber(w.record.line, at+1); !isNumber {
		return digits, err
	}
	return asRounded(digits), nil
}

func (w *workbook) close() (err error) {
	if w.types != nil {
		w.types.archive.Close()
	}
	for _, lines := range []*excelize.Rows{w.stored, w.shown} {
		if lines != nil {
			lines.Close()
		}
	}
	if w.file != nil {
		err = w.file.Close()
	}
	return errors.Join(err, os.RemoveAll(w.dir))
}
