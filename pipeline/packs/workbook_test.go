package packs

import (
	"bytes"
	"errors"
	"fmt"
	"testing"

	"github.com/xuri/excelize/v2"

	"crowdpick/internal/model"
	"crowdpick/pipeline/rows"
)

func TestWorkbookGoesOnInFurtherSheets(t *testing.T) {
	book := workbook{layout: model.PackageFile{HasHead: true, Columns: []model.Column{{Name: "id"}}}, sheetRows: 3}
	var content bytes.Buffer
	err := book.write(&content, t.TempDir(), func(use func(rows.Row) error) (err error) {
		for id := range 6 {
			err = errors.Join(err, use(rows.Row{fmt.Append(nil, id)}))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	read, err := excelize.OpenReader(&content)
	if err != nil {
		t.Fatal(err)
	}
	var sheets [][][]string
	for _, sheet := range read.GetSheetList() {
		lines, _ := read.GetRows(sheet)
		sheets = append(sheets, lines)
	}
	if got, want := fmt.Sprint(sheets), "[[[id] [0] [1]] [[id] [2] [3]] [[id] [4] [5]]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
