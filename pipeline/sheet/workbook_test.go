package sheet

import (
	"archive/zip"
	"bytes"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func saved(t *testing.T, file *excelize.File) string {
	t.Helper()
	content, err := file.WriteToBuffer()
	must(t, err)
	return content.String()
}

func TestWorkbook(t *testing.T) {
	file := excelize.NewFile()
	must(t, file.SetCellValue("Sheet1", "A1", "Customers"))
	must(t, file.SetSheetRow("Sheet1", "B3", &[]string{"user_id", "mobile", "joined", "zip", "sum"}))
	must(t, file.SetSheetRow("Sheet1", "B4", &[]any{"007", 13800000001, time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC), 123, 1234.567}))
	must(t, file.SetSheetRow("Sheet1", "B6", &[]any{int64(110101199003071234), nil, time.Date(2026, 2, 1, 9, 30, 5, 0, time.UTC)}))
	must(t, file.SetCellDefault("Sheet1", "C6", "1.3800000002E10"))
	must(t, file.SetSheetRow("Sheet1", "B7", &[]any{"9", "1.38E+10"}))
	must(t, file.SetCellDefault("Sheet1", "B8", "1.10101199003071E+17"))
	for cell, format := range map[string]string{"C4": "0.00E+00", "D4": "d/m/yy", "E4": "000000", "F4": `#,##0.0 "days"`} {
		style, err := file.NewStyle(&excelize.Style{CustomNumFmt: &format})
		must(t, err)
		must(t, file.SetCellStyle("Sheet1", cell, cell, style))
	}
	options := Options{WorkDir: t.TempDir()}
	got, err := readTable(saved(t, file), options)
	must(t, err)
	want := [][]string{
		{"007", "13800000001", "2026-02-01", "000123", "1234.567"},
		{"110101199003071234", "13800000002", "2026-02-01 09:30:05", "", ""},
	}
	if !slices.EqualFunc(got.rows, want, slices.Equal) || !slices.Equal(got.lines, []int{4, 6}) || !slices.Equal(got.skipped, []int{7, 8}) {
		t.Errorf("got %+v", got)
	}
	if left, err := os.ReadDir(options.WorkDir); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestChoosingASheet(t *testing.T) {
	file := excelize.NewFile()
	if got, err := valuesOf(saved(t, file), userID, Options{}); got != "" || err != nil {
		t.Errorf("an empty workbook: got %q, %v", got, err)
	}
	_, err := file.NewSheet("March")
	must(t, err)
	must(t, file.SetCellValue("March", "A1", 3))
	if got, err := valuesOf(saved(t, file), userID, Options{}); got != "3" || err != nil {
		t.Errorf("one filled sheet: got %q, %v", got, err)
	}
	must(t, file.SetCellValue("Sheet1", "A1", 1))
	_, err = valuesOf(saved(t, file), userID, Options{})
	wantProblem(t, err, 0, `"Sheet1", "March"`)
	_, err = valuesOf(saved(t, file), userID, Options{Sheet: "Marc"})
	wantProblem(t, err, 0, `did you mean "March"`)
	if got, err := valuesOf(saved(t, file), userID, Options{Sheet: "March"}); got != "3" || err != nil {
		t.Errorf("a named sheet: got %q, %v", got, err)
	}
}

func TestArchivesThatAreRefused(t *testing.T) {
	for words, header := range map[string]zip.FileHeader{
		"no xlsx workbook": {Name: "list.csv"},
		"damaged":          {Name: "xl/worksheets/sheet1.xml", UncompressedSize64: 9},
		"unpacks to more":  {Name: "xl/worksheets/sheet1.xml", UncompressedSize64: MaxUnzippedBytes + 1},
	} {
		var content bytes.Buffer
		archive := zip.NewWriter(&content)
		_, err := archive.CreateRaw(&header)
		must(t, err)
		must(t, archive.Close())
		_, err = valuesOf(content.String(), userID, Options{})
		wantProblem(t, err, 0, words)
	}
}
